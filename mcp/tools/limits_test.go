package tools_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/suite/drive"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

// quotes is the text that takes the most room as JSON.
func quotes(n int) string { return strings.Repeat(`"`, n) }

func TestModulesAtTheirLimitsKeepToTheSizeOfAResult(t *testing.T) {
	t.Parallel()
	w := setup(t)
	small := func(format string, args ...any) mcptest.Response {
		t.Helper()
		response := w.call(format, args...)
		if size := utf8.RuneCountInString(response.OK()); size > 30_000 {
			t.Errorf("%.50s gives %d characters", format, size)
		}
		return response
	}
	w.exec(fmt.Sprintf(`
		WITH made AS (INSERT INTO users (id, email, name, password_hash) SELECT gen_random_uuid(), n || '@acme.example', '', '' FROM generate_series(1, %d) n RETURNING *)
		INSERT INTO members (workspace_id, id, user_id, name, email, role_id) SELECT workspace_id, made.id, made.id, '', made.email, role_id FROM made, members;
		UPDATE members SET name = '%s';
		INSERT INTO task_projects (workspace_id, id, name, folded_name) SELECT workspace_id, id, name, id FROM members LIMIT %d`,
		calendar.MaxAttendees, quotes(label.MaxLength), task.MaxProjects))
	addresses := make([]string, calendar.MaxAttendees)
	for i := range addresses {
		addresses[i] = fmt.Sprintf(`"%d@acme.example"`, i+1)
	}
	everyone, title, agenda := strings.Join(addresses, ","), quotes(calendar.MaxTitle), quotes(calendar.MaxDescription)
	link := "https://meet.example/" + quotes(calendar.MaxJoinURL-len("https://meet.example/"))

	var event calendar.Outcome
	for _, recurrence := range []string{"FREQ=DAILY", ""} { // the second clashes for everyone
		small(`calendar_create_event {"title":%q,"start":"2047-03-01T10:00","recurrence":%q,"description":%q,"location":%q,"joinUrl":%q,"attendeeIds":[%s]}`,
			title, recurrence, agenda, quotes(calendar.MaxLocation), link, everyone).Into(&event)
	}
	same(t, "what a new event leaves out", fmt.Sprint(event.DescriptionCut, event.NamesOmitted, len(event.Attendees), len(event.Conflicts)), "true true 100 101")
	small(`calendar_update_event {"eventId":%q,"busy":true}`, event.ID)
	small(`calendar_list_events {"from":"2047-03-01"}`)
	small(`calendar_check_availability {"from":"2047-03-01","to":"2047-05-30","userIds":[%s]}`, strings.Join(addresses[:calendar.MaxAsked], ","))
	var list calendar.List
	small(`calendar_list_events {"eventId":%q}`, event.ID).Into(&list)
	same(t, "one event's description is whole", list.Events[0].Description == agenda, true)

	var c call.Call
	notes := strings.Repeat(`"é`, call.MaxNotes/2)
	small(`call_schedule_call {"title":%q,"start":"2047-03-01T10:00","agenda":%q,"joinUrl":%q,"participantIds":[%s]}`, title, agenda, link, everyone).Into(&c)
	small(`call_log_call {"callId":%q,"notes":%q,"outcome":%q}`, c.ID, notes, quotes(call.MaxOutcome)).Into(&c)
	same(t, "a logged call says that it left its text out", c.TextOmitted, true)
	small(`call_list_calls {}`)
	var read, last string
	for next := ""; ; last = next {
		var part call.Part
		small(`call_get_call {"callId":%q,"cursor":%q}`, c.ID, next).Into(&part)
		if read, next = read+part.Agenda+part.Notes, part.NextCursor; next == "" {
			break
		}
	}
	same(t, "the agenda and the notes are whole", read == agenda+notes, true)
	small(`call_log_call {"callId":%q,"outcome":"Agreed"}`, c.ID)
	w.refuses(fault.StaleVersion, `call_get_call {"callId":%q,"cursor":%q}`, c.ID, last)

	var made task.Task
	small(`tasks_create_task {"title":%q,"description":%q,"assigneeId":"me"}`, quotes(task.MaxTitle), quotes(task.MaxDescription)).Into(&made)
	for range 3 {
		small(`tasks_add_comment {"taskId":%q,"content":%q}`, made.ID, quotes(task.MaxComment))
	}
	small(`tasks_list_tasks {}`)
	small(`tasks_list_tasks {"taskId":%q}`, made.ID)

	var sent [7]chat.Sent
	for i := range sent {
		small(`messages_send_message {"channelId":"general","content":%q}`, quotes(chat.MaxText)).Into(&sent[i])
	}
	small(`chat_get_thread_context {"messageId":%q}`, sent[3].ID)

	var crowd team.Team
	small(`teams_create_team {"name":%q,"description":%q}`, quotes(label.MaxLength), quotes(team.MaxDescription)).Into(&crowd)
	w.exec(`INSERT INTO team_members (workspace_id, team_id, member_id) SELECT t.workspace_id, t.id, m.id FROM teams t, members m ON CONFLICT DO NOTHING`)
	small(`teams_list_members {"teamId":%q,"limit":100}`, crowd.ID)
	small(`users_search_users {"query":"acme.example","limit":100}`)

	var file drive.Uploaded
	small(`drive_upload_file {"recordId":%q,"folderPath":%q,"file":{"filename":%q,"text":%q}}`, w.create("deals", `{"name":"Pilot"}`)[0],
		strings.Repeat("/"+strings.Repeat("f", label.MaxLength), 10), strings.Repeat("n", 251)+".txt", quotes(20_000)).Into(&file)
	same(t, "extraction", w.server.Documents.Extract(t.Context(), document.ExtractJob{Workspace: w.owner.Workspace.ID, File: file.ID.ID}, false), nil)
	small(`drive_get_file_info {"fileId":%q}`, file.ID)
}
