package backend

import (
	"slices"
	"strings"
	"time"
)

// Format is how much of a message to fetch.
type Format string

// The formats.
const (
	Minimal  Format = "minimal"  // ids, labels, snippet and date
	Metadata Format = "metadata" // adds the headers and type of Payload, without its parts
	Full     Format = "full"     // adds the whole tree of parts
	Raw      Format = "raw"      // Minimal, and the message's bytes
)

// The ids of the system labels.
const (
	LabelInbox      = "INBOX"
	LabelUnread     = "UNREAD"
	LabelStarred    = "STARRED"
	LabelImportant  = "IMPORTANT"
	LabelSent       = "SENT"
	LabelDraft      = "DRAFT"
	LabelSpam       = "SPAM"
	LabelTrash      = "TRASH"
	LabelPromotions = "CATEGORY_PROMOTIONS"
	LabelSocial     = "CATEGORY_SOCIAL"
	LabelUpdates    = "CATEGORY_UPDATES"
	LabelForums     = "CATEGORY_FORUMS"
)

// Label is a system label, or one of the owner's.
type Label struct{ ID, Name string }

// Message is one mail. Its content never changes; its labels and HistoryID do.
type Message struct {
	ID, ThreadID string
	LabelIDs     []string
	// Snippet is plain text: the provider's HTML escapes are undone.
	Snippet   string
	HistoryID uint64
	// Received is the provider's own date, by which mail is ordered.
	Received time.Time
	Payload  Part
	Raw      []byte
}

// Has reports whether m carries a label.
func (m Message) Has(labelID string) bool { return slices.Contains(m.LabelIDs, labelID) }

// Part is a node of a message's MIME tree.
type Part struct {
	// ID never changes within a message.
	ID       string
	MIMEType string
	Filename string
	Headers  Headers
	Size     int64
	// Data has its transfer encoding undone. Text is often UTF-8, whatever charset Headers name.
	Data []byte
	// AttachmentID is set in place of Data for a part that is stored apart. It differs on each fetch.
	AttachmentID string
	Parts        []Part
}

// Header is one field. Its encoded words may or may not be decoded already.
type Header struct{ Name, Value string }

// Headers are a part's fields, in order.
type Headers []Header

// Get returns the first value of the named field, or "".
func (h Headers) Get(name string) string {
	for _, header := range h {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}

// Thread is a conversation, oldest message first.
type Thread struct {
	ID string
	// HistoryID moves with every change to the thread, labels included.
	HistoryID uint64
	Messages  []Message
}

// Draft is an unsent message. Its ID outlasts edits; that of its Message does not.
type Draft struct {
	ID      string
	Message Message
}

// Outgoing is the content of a draft.
type Outgoing struct {
	// Raw is the whole message, of at most MaxRawBytes.
	Raw      []byte
	ThreadID string
}

// MaxRawBytes is the largest message that the provider takes.
const MaxRawBytes = 35 << 20
