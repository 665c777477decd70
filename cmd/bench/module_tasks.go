package main

import (
	"context"
	"errors"

	"github.com/postern-mcp/postern/internal/suite/task"
)

// The first 20 tasks are alone in the last project, are the last member's only ones and hold a rare word.
// They are completed and old, so a scan in the order of any list would read every other task first.
var generateTasks = `
WITH projects AS (
    INSERT INTO task_projects SELECT $1, ` + serialID("n") + `, 'Project ' || n, 'project ' || n FROM generate_series(0, 20) n
), made AS (
    INSERT INTO tasks (workspace_id, id, project_id, assignee_id, creator_id, title, description, priority, due_at, due_timed, completed_at, comments, version, created_at, updated_at)
    SELECT $1, ` + serialID("n") + `,
           CASE WHEN n <= 20 THEN ` + serialID("20") + ` WHEN n % 23 > 0 THEN ` + serialID("n % 20") + ` END,
           CASE WHEN n <= 20 THEN ($3::uuid[])[200] WHEN n % 29 > 0 THEN ($3::uuid[])[1 + n / 3 % 7 + CASE WHEN n % 3 = 0 THEN 0 ELSE n % 190 END] END,
           ($3::uuid[])[1], CASE WHEN n <= 20 THEN 'Walrus ' ELSE 'Task ' END || n, 'What there is to do, in a sentence.', n % 4,
           CASE WHEN n % 7 > 0 THEN timestamptz '2030-01-01 00:00Z' + n * 7919 % 365 * interval '24 hours' END, false,
           CASE WHEN n <= 20 OR n % 11 > 2 THEN timestamptz '2020-01-01 00:00Z' + n * interval '1 minute' END,
           (n % 5 = 0)::int, 1, now(), now()
    FROM generate_series(1, $2::bigint) n RETURNING id, creator_id, comments
)
INSERT INTO task_entries (workspace_id, task_id, id, at, member_id, comment) SELECT $1, id, id, now(), creator_id, 'A remark.' FROM made WHERE comments > 0`

// cloneWords indexes other rows as a sample entry is: $2 is the sample, whose title is the one word "sample".
func cloneWords(rows string) string {
	return `
INSERT INTO search_entries (workspace_id, id, container_id, title, words)
SELECT $1, r.id, s.container_id, r.title, setweight(replace(s.words::text, 'sample', lower(split_part(r.title, ' ', 1)))::tsvector, 'A')
FROM search_entries s, (` + rows + `) r (id, title) WHERE s.workspace_id = $1 AND s.id = $2`
}

var tasksModule = module{
	name: "Tasks",
	note: "A row is a task, in one of 21 projects and with one of 200 people. A quarter are open, and a fifth have a comment. A page has 50.",
	seed: func(ctx context.Context, f *filled) error {
		sample, err := f.Tasks.Create(ctx, f.owner, task.Patch{Title: new("sample")}, "")
		if err != nil {
			return err
		}
		return errors.Join(
			f.exec(ctx, generateTasks, f.rows, f.members),
			f.exec(ctx, cloneWords(`SELECT id, title FROM tasks WHERE id <> $2`), sample.ID),
		)
	},
	calls: []moduleCall{
		taskCall("no filter", `{}`, `true`),
		taskCall("completed", `{"status":"COMPLETED"}`, `completed_at IS NOT NULL`),
		taskCall("a project", `{"projectId":"Project 3"}`, `project_id = `+serialID("3")),
		taskCall("a project long finished", `{"projectId":"Project 20"}`, `project_id = `+serialID("20")),
		taskCall("no project", `{"projectId":"none"}`, `project_id IS NULL`),
		taskCall("a person long idle", `{"assigneeId":"Member 199"}`, `assignee_id = (SELECT id FROM members WHERE name = 'Member 199')`),
		taskCall("a project and a person", `{"projectId":"Project 4","assigneeId":"Member 1"}`,
			`project_id = `+serialID("4")+` AND assignee_id = (SELECT id FROM members WHERE name = 'Member 1')`),
		taskCall("due by a date", `{"dueBy":"2030-06-30"}`, `completed_at IS NULL AND due_at <= '2030-06-30'`),
		taskCall("a word in 20 tasks", `{"query":"walrus"}`, `title LIKE 'Walrus %'`),
		taskCall("a word in nearly every task", `{"query":"task"}`, `title LIKE 'Task %'`),
		{name: "no filter", tool: "tasks_get_my_tasks", arguments: always(`{}`), field: "tasks", ids: firstTasks(`assignee_id = (SELECT id FROM members WHERE name = 'Owner')`)},
	},
}

func taskCall(name, arguments, condition string) moduleCall {
	return moduleCall{name: name, tool: "tasks_list_tasks", arguments: always(arguments), field: "tasks", ids: firstTasks(condition)}
}

// firstTasks spells out the order that Postern keeps in one number.
func firstTasks(condition string) string {
	return `SELECT id FROM tasks WHERE workspace_id = $1 AND ` + condition + ` ORDER BY completed_at DESC NULLS FIRST, due_at, priority DESC, id LIMIT 50`
}
