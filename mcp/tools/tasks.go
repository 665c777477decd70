package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

// Clients were written against these tools' descriptions and first properties, which mcp/testdata/exchanges
// holds word for word. Whatever else a model should know is told by the optional properties that follow them.
func taskTools(tasks *task.Service) []tool.Tool {
	return []tool.Tool{createTaskTool(tasks), listTasksTool(tasks), updateTaskTool(tasks), completeTaskTool(tasks), myTasksTool(tasks), addCommentTool(tasks)}
}

type createTaskArgs struct {
	Title          string        `json:"title" doc:"Task title"`
	ProjectID      string        `json:"projectId,omitzero" doc:"Project to create the task in"`
	Description    string        `json:"description,omitzero" doc:"Task description"`
	AssigneeID     string        `json:"assigneeId,omitzero" doc:"User ID to assign the task to"`
	Priority       task.Priority `json:"priority,omitzero" enum:"LOW,MEDIUM,HIGH,URGENT"`
	DueDate        string        `json:"dueDate,omitzero" doc:"Due date in ISO 8601 format"`
	CreateProject  bool          `json:"createProject,omitzero" doc:"Make the project if it is new. projectId may be a name, and assigneeId a name, an address or me."`
	IdempotencyKey string        `json:"idempotency_key,omitzero" max:"255"`
}

func createTaskTool(tasks *task.Service) tool.Tool {
	return tool.New(tool.Spec[createTaskArgs, task.Task]{
		Name:        "tasks.create-task",
		Title:       "Create a task",
		Description: "Create a new task in a project",
		Toolset:     access.TasksTools,
		Scope:       access.TasksWrite,
		Example:     `{"title":"A trial task","assigneeId":"me"}`,
		Run: func(ctx context.Context, p access.Principal, in createTaskArgs) (task.Task, error) {
			return tasks.Create(ctx, p, task.Patch{
				Title: &in.Title, Description: &in.Description, Project: &in.ProjectID, Assignee: &in.AssigneeID, Due: &in.DueDate,
				Priority: in.Priority, CreateProject: in.CreateProject,
			}, in.IdempotencyKey)
		},
	})
}

type taskPageArgs struct {
	Status task.Status `json:"status,omitzero" enum:"OPEN,COMPLETED"`
	DueBy  string      `json:"dueBy,omitzero" doc:"Only open tasks due on or before this date."`
	Limit  int         `json:"limit,omitzero" min:"1" max:"100" default:"50" doc:"Open tasks come first, soonest due first."`
	Cursor string      `json:"cursor,omitzero"`
}

type listTasksArgs struct {
	ProjectID  string `json:"projectId,omitzero"`
	AssigneeID string `json:"assigneeId,omitzero"`
	taskPageArgs

	Query  string `json:"query,omitzero" doc:"Words in the title or description."`
	TaskID string `json:"taskId,omitzero" doc:"Instead of filters: this task uncut, with its comments."`
}

func listTasksTool(tasks *task.Service) tool.Tool {
	return tool.New(tool.Spec[listTasksArgs, task.List]{
		Name:        "tasks.list-tasks",
		Title:       "List tasks",
		Description: "List tasks, optionally filtered by project or assignee",
		Toolset:     access.TasksTools,
		Scope:       access.TasksRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in listTasksArgs) (task.List, error) {
			if in.TaskID == "" {
				return tasks.List(ctx, p, task.Query{
					Project: in.ProjectID, Assignee: in.AssigneeID, Status: in.Status, Words: in.Query, DueBy: in.DueBy, Limit: in.Limit, Cursor: in.Cursor,
				})
			}
			id, err := task.ParseID(in.TaskID)
			if err != nil {
				return task.List{}, err
			}
			return tasks.Get(ctx, p, id, in.Limit, in.Cursor)
		},
	})
}

func myTasksTool(tasks *task.Service) tool.Tool {
	return tool.New(tool.Spec[taskPageArgs, task.List]{
		Name:        "tasks.get-my-tasks",
		Title:       "Get my tasks",
		Description: "Get tasks assigned to the current user",
		Toolset:     access.TasksTools,
		Scope:       access.TasksRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in taskPageArgs) (task.List, error) {
			list, err := tasks.List(ctx, p, task.Query{Assignee: people.Me, Status: in.Status, DueBy: in.DueBy, Limit: in.Limit, Cursor: in.Cursor})
			list.Projects = nil
			return list, err
		},
	})
}

type updateTaskArgs struct {
	TaskID        string        `json:"taskId"`
	Title         string        `json:"title,omitzero"`
	Description   *string       `json:"description,omitzero" clears:"true"`
	Priority      task.Priority `json:"priority,omitzero"`
	DueDate       *string       `json:"dueDate,omitzero" clears:"true"`
	AssigneeID    *string       `json:"assigneeId,omitzero" clears:"true"`
	ProjectID     *string       `json:"projectId,omitzero" clears:"true"`
	CreateProject bool          `json:"createProject,omitzero" doc:"Make the project if it is new."`
	Status        task.Status   `json:"status,omitzero" enum:"OPEN,COMPLETED" doc:"OPEN reopens it."`
	tool.Patching
}

func updateTaskTool(tasks *task.Service) tool.Tool {
	return tool.New(tool.Spec[updateTaskArgs, task.Task]{
		Name:        "tasks.update-task",
		Title:       "Update a task",
		Description: "Update an existing task",
		Toolset:     access.TasksTools,
		Scope:       access.TasksWrite,
		Hints:       tool.Hints{Destructive: true, Idempotent: true},
		Run: func(ctx context.Context, p access.Principal, in updateTaskArgs) (task.Task, error) {
			patch := task.Patch{
				Description: in.Description, Project: in.ProjectID, Assignee: in.AssigneeID, Due: in.DueDate,
				Priority: in.Priority, Status: in.Status, CreateProject: in.CreateProject,
			}
			if in.Title != "" {
				patch.Title = &in.Title
			}
			return updateTask(ctx, tasks, p, in.TaskID, patch)
		},
	})
}

func updateTask(ctx context.Context, tasks *task.Service, p access.Principal, taskID string, patch task.Patch) (task.Task, error) {
	id, err := task.ParseID(taskID)
	if err != nil {
		return task.Task{}, err
	}
	return tasks.Update(ctx, p, id, patch)
}

type completeTaskArgs struct {
	TaskID string `json:"taskId"`
}

func completeTaskTool(tasks *task.Service) tool.Tool {
	return tool.New(tool.Spec[completeTaskArgs, task.Task]{
		Name:        "tasks.complete-task",
		Title:       "Complete a task",
		Description: "Mark a task as completed",
		Toolset:     access.TasksTools,
		Scope:       access.TasksWrite,
		Hints:       tool.Hints{Idempotent: true},
		Run: func(ctx context.Context, p access.Principal, in completeTaskArgs) (task.Task, error) {
			return updateTask(ctx, tasks, p, in.TaskID, task.Patch{Status: task.Completed})
		},
	})
}

type addCommentArgs struct {
	TaskID         string `json:"taskId"`
	Content        string `json:"content"`
	IdempotencyKey string `json:"idempotency_key,omitzero" max:"255"`
}

func addCommentTool(tasks *task.Service) tool.Tool {
	return tool.New(tool.Spec[addCommentArgs, task.Comment]{
		Name:        "tasks.add-comment",
		Title:       "Comment on a task",
		Description: "Add a comment to a task",
		Toolset:     access.TasksTools,
		Scope:       access.TasksWrite,
		Run: func(ctx context.Context, p access.Principal, in addCommentArgs) (task.Comment, error) {
			id, err := task.ParseID(in.TaskID)
			if err != nil {
				return task.Comment{}, err
			}
			return tasks.AddComment(ctx, p, id, in.Content, in.IdempotencyKey)
		},
	})
}
