// Package backend is all that Postern asks of a mail provider, in Postern's own types.
package backend

import (
	"context"
	"time"
)

// Backend is one mailbox at its provider. Each method is one call there, and
// any number may run at once. A failure matches one of this package's errors.
type Backend interface {
	Profile(ctx context.Context) (Profile, error)
	ListSendAs(ctx context.Context) ([]SendAs, error)

	ListLabels(ctx context.Context) ([]Label, error)
	// CreateLabel gives ErrExists if the name is taken.
	CreateLabel(ctx context.Context, name string) (Label, error)

	// ListMessages gives each message's ID and ThreadID only, newest first.
	ListMessages(ctx context.Context, q Query) (Page[Message], error)
	// GetMessage narrows Metadata to the named headers, if there are any.
	GetMessage(ctx context.Context, id string, format Format, headers ...string) (Message, error)
	// GetAttachment takes a Part's AttachmentID.
	GetAttachment(ctx context.Context, messageID, attachmentID string) ([]byte, error)

	// ListThreads gives each thread without its messages, newest first.
	ListThreads(ctx context.Context, q Query) (Page[Thread], error)
	// GetThread is GetMessage for a thread, drafts included. It has no Raw format.
	GetThread(ctx context.Context, id string, format Format, headers ...string) (Thread, error)
	// ModifyThread adds and removes label ids.
	ModifyThread(ctx context.Context, id string, add, remove []string) error

	// ListDrafts gives each draft's ID, and its message's ID and ThreadID. It ignores q.LabelIDs.
	ListDrafts(ctx context.Context, q Query) (Page[Draft], error)
	GetDraft(ctx context.Context, id string, format Format) (Draft, error)
	// CreateDraft returns ids only. It may give ErrOutcomeUnknown.
	CreateDraft(ctx context.Context, content Outgoing) (Draft, error)
	// UpdateDraft replaces the whole message, which gets a new id. It returns ids only, and may give ErrOutcomeUnknown.
	UpdateDraft(ctx context.Context, id string, content Outgoing) (Draft, error)
	// DeleteDraft may give ErrOutcomeUnknown.
	DeleteDraft(ctx context.Context, id string) error
	// SendDraft sends content in place of whatever the draft holds by now, and returns the
	// sent message's ids. After any error but ErrOutcomeUnknown, nothing was sent.
	SendDraft(ctx context.Context, id string, content Outgoing) (Message, error)

	// ListHistory gives ErrHistoryExpired once the provider has forgotten q.After.
	ListHistory(ctx context.Context, q HistoryQuery) (History, error)
	// Watch starts or renews notices of changes to the inbox, on a Pub/Sub topic.
	Watch(ctx context.Context, topic string) (Watch, error)
	StopWatch(ctx context.Context) error
}

// Profile says whose mailbox it is, and where its history stands.
type Profile struct {
	Address   string
	HistoryID uint64
}

// SendAs is an address that the owner sends from.
type SendAs struct {
	Address, Name, ReplyTo string
	// Signature is HTML.
	Signature string
	Default   bool
	// Pending marks an alias that cannot send until it is verified.
	Pending bool
}

// Query chooses one page of a list.
type Query struct {
	// Search is in Gmail's search syntax.
	Search string
	// LabelIDs must all be present.
	LabelIDs         []string
	IncludeSpamTrash bool
	// Limit is at most MaxPage. Zero leaves it to the provider.
	Limit     int
	PageToken string
}

// MaxPage is the most that one page of a list holds.
const MaxPage = 500

// Page is part of a list.
type Page[T any] struct {
	Items []T
	// NextPageToken is empty on the last page.
	NextPageToken string
}

// HistoryQuery chooses one page of the changes after a history id.
type HistoryQuery struct {
	After uint64
	// OnlyAdded keeps only the arrival of messages.
	OnlyAdded bool
	Limit     int
	PageToken string
}

// History is one page of changes, oldest first.
type History struct {
	Changes       []Change
	NextPageToken string
	// HistoryID is the mailbox's present one. It is a cursor only after the last page.
	HistoryID uint64
}

// Change is one record of history. Its messages have ID, ThreadID and, mostly, LabelIDs.
type Change struct {
	Added       []Message
	LabelsAdded []Relabelling
}

// Relabelling is the labels that one message gained.
type Relabelling struct {
	Message  Message
	LabelIDs []string
}

// Watch is a running subscription to a mailbox's changes.
type Watch struct {
	HistoryID uint64
	ExpiresAt time.Time
}
