// Package task keeps a workspace's tasks, their projects, and the story of each:
// who made it, changed it and commented on it, and through which assistant.
//
// Every member reads every task. Changing one needs a role that may create or update something.
package task

import (
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// The most characters in each text.
const (
	MaxTitle       = 200
	MaxDescription = 10_000
	MaxComment     = 4000
)

// The fields that refusals blame. Tools and forms use the same names.
const (
	FieldTitle       = "title"
	FieldDescription = "description"
	FieldProject     = "projectId"
	FieldAssignee    = "assigneeId"
	FieldPriority    = "priority"
	FieldDue         = "dueDate"
	FieldStatus      = "status"
	FieldComment     = "content"
	FieldName        = "name"
)

// Status says whether a task is done.
type Status string

// The statuses.
const (
	Open      Status = "OPEN"
	Completed Status = "COMPLETED"
)

// Priority orders the tasks that are due at the same time.
type Priority string

// The priorities.
const (
	Low    Priority = "LOW"
	Medium Priority = "MEDIUM"
	High   Priority = "HIGH"
	Urgent Priority = "URGENT"
)

// Priorities returns them from the lowest. A priority is stored as its index here.
func Priorities() []Priority { return []Priority{Low, Medium, High, Urgent} }

// Fields are what a person decides about a task, as its reader sees them.
type Fields struct {
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description,omitzero"`
	Status      Status         `json:"status,omitzero"`
	Priority    Priority       `json:"priority,omitzero"`
	Due         Due            `json:"dueDate,omitzero"`
	Project     Project        `json:"project,omitzero"`
	Assignee    people.Mention `json:"assignee,omitzero"`
}

// Task is a task as one caller sees it, with its times in their zone.
type Task struct {
	ID uuid.UUID `json:"id"`

	Fields

	Overdue     bool           `json:"overdue,omitzero"`
	CreatedBy   people.Mention `json:"createdBy,omitzero"`
	CreatedAt   time.Time      `json:"createdAt,omitzero"`
	CompletedAt time.Time      `json:"completedAt,omitzero"`
	// Comments are the latest of CommentCount, newest first.
	CommentCount int       `json:"commentCount,omitzero"`
	Comments     []Comment `json:"comments,omitempty"`
	// Truncated is set in a list that cut a text short or left comments out.
	Truncated bool `json:"truncated,omitzero"`
	Version   int  `json:"-"`
}

// Service reads and changes tasks. Every method authorises its principal.
type Service struct{ db *db.DB }

// New returns a Service on database.
func New(database *db.DB) *Service { return &Service{db: database} }

// MayWrite reports whether p may make, change and comment on tasks, and manage projects.
func MayWrite(p access.Principal) bool { return p.Opens(access.TasksWrite) }

// MayDelete reports whether p may delete a task or a comment of author's: their own,
// or anyone's if their role deletes records. No tool deletes either.
func MayDelete(p access.Principal, author uuid.UUID) bool {
	return p.Credential == nil && MayWrite(p) && (author == p.Member.ID || p.Opens(access.WorkspaceDelete))
}

func mayRead(p access.Principal) bool { return p.Opens(access.TasksRead) }

func denied(action access.Action) error { return access.Denied(action, "tasks") }

var errNoTask = fault.New(fault.NotFound, "There is no such task.").Then("tasks_list_tasks")

// ParseID reads a task's id, alone or as the reference that a webhook gives.
func ParseID(text string) (uuid.UUID, error) {
	return ref.ParseID("taskId", kind, text, "tasks_list_tasks")
}

const kind ref.Kind = "task"

func refOf(id uuid.UUID) string { return ref.Ref{Kind: kind, ID: id}.String() }
