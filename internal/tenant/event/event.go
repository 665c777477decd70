// Package event announces changes to the webhooks that asked for them. An event is
// written in the transaction of its change, so neither exists without the other.
package event

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Type is what happened. Receivers branch on it, so the values are stable.
type Type string

// The types.
const (
	RecordCreated     Type = "record.created"
	RecordUpdated     Type = "record.updated"
	RecordDeleted     Type = "record.deleted"
	ImportCompleted   Type = "import.completed"
	TaskCreated       Type = "task.created"
	TaskCompleted     Type = "task.completed"
	MailReceived      Type = "gmail.message.new"
	MailGap           Type = "gmail.sync.gap"
	PDFSigned         Type = "pdf.signed"
	ApprovalRequested Type = "approval.requested"
)

// Types returns every type, in the order that lists and pages use.
func Types() []Type {
	return []Type{RecordCreated, RecordUpdated, RecordDeleted, ImportCompleted, TaskCreated, TaskCompleted, MailReceived, MailGap, PDFSigned, ApprovalRequested}
}

// Event is one thing that happened.
type Event struct {
	id        uuid.UUID
	kind      Type
	workspace uuid.UUID
	// member and mailbox, unless nil, keep the event to the webhooks of that member and mailbox.
	member, mailbox uuid.UUID
	object          string
	data            []byte
}

// Change is the data of every event that does not come from a mailbox. It holds ids and names, never values.
type Change struct {
	// Ref names what changed, as in "task:<id>".
	Ref     string   `json:"ref"`
	Object  string   `json:"object,omitempty"`
	Version int      `json:"version,omitzero"`
	Changed []string `json:"changed,omitzero"`
	// Targets gives the object behind each relation in Changed. It is not sent:
	// it hides that attribute from a webhook that may not know the object.
	Targets map[string]string `json:"targets,omitempty"`
	// Restored marks a record that is back from the trash.
	Restored bool `json:"restored,omitzero"`
	// Rows is set for an import.
	Rows *Rows `json:"rows,omitzero"`
	// Asks is the kind of call that awaits approval.
	Asks string `json:"asks,omitempty"`

	// New sets these. The operator is no actor, and a browser has no credential.
	Actor      *string    `json:"actor"`
	Credential *uuid.UUID `json:"credential_id"`
}

// Rows counts what an import did.
type Rows struct {
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
}

// New returns the event of a change that p made.
func New(p access.Principal, kind Type, change Change) Event {
	if p.Member.ID != uuid.Nil {
		change.Actor = new("user:" + p.Member.ID.String())
	}
	if p.Credential != nil {
		change.Credential = &p.Credential.ID
	}
	return Event{id: db.NewID(), kind: kind, workspace: p.Workspace.ID, object: change.Object, data: encode(change)}
}

// For keeps e to one member's webhooks.
func (e Event) For(member uuid.UUID) Event {
	e.member = member
	return e
}

func encode(data any) []byte {
	encoded, _ := json.Marshal(data, jsontext.AllowInvalidUTF8(true)) // this package's types cannot fail otherwise
	return encoded
}
