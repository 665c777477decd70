package event

import (
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
)

const sealPurpose = "mail event"

// Mailbox is where a mail event comes from. Its events are sealed, go to its
// member's webhooks alone, and are erased with it.
type Mailbox struct {
	Workspace, Member, ID uuid.UUID
	Address               string
}

// Message is what an event tells of a mail. It never holds the body.
type Message struct {
	// Untrusted warns a model that is handed the event.
	Untrusted string `json:"untrusted,omitzero"`

	ID       string   `json:"message_id"`
	ThreadID string   `json:"thread_id"`
	LabelIDs []string `json:"label_ids"`
	From     string   `json:"from"`
	Subject  string   `json:"subject"`
	Snippet  string   `json:"snippet"`
	// Date is in RFC 3339.
	Date string `json:"date"`
}

type mailData struct {
	*Message `json:",embed"`

	Account string `json:"account"`
}

// Received returns the event of a new message.
func (m Mailbox) Received(ring secret.Ring, message Message) Event {
	return m.event(ring, MailReceived, &message)
}

// Gap returns the event which says that some of the mailbox's new messages may have had none.
func (m Mailbox) Gap(ring secret.Ring) Event { return m.event(ring, MailGap, nil) }

func (m Mailbox) event(ring secret.Ring, kind Type, message *Message) Event {
	id := db.NewID()
	data := ring.Seal(sealPurpose, id.String(), encode(mailData{message, m.Address}))
	return Event{id: id, kind: kind, workspace: m.Workspace, member: m.Member, mailbox: m.ID, data: data}
}

// IsMail reports whether events of type t come from a mailbox.
func (t Type) IsMail() bool { return t == MailReceived || t == MailGap }

// OpenMail returns the data of a mail event, as JSON.
func OpenMail(ring secret.Ring, id uuid.UUID, sealed []byte) ([]byte, error) {
	return ring.Open(sealPurpose, id.String(), sealed)
}
