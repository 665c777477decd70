package inbox

import (
	"context"
	"regexp"
	"slices"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Reading asks for a thread, or for one message.
type Reading struct {
	ID          string
	WithData    bool
	StripQuotes bool
	Cursor      string
	Account     string
}

// Thread is the newest messages of a thread that one answer holds, oldest first.
type Thread struct {
	Origin

	ID string `json:"thread_id"`
	// LastMessageID is that of the newest message, whichever page this is.
	LastMessageID string    `json:"last_message_id,omitzero"`
	Messages      []Message `json:"messages"`
	// Earlier counts the messages that the cursor has yet to reach.
	Earlier int    `json:"earlier_messages,omitzero"`
	Draft   *Draft `json:"draft,omitzero"`
	Note    string `json:"note,omitzero"`

	Rest
}

// Email is one message.
type Email struct {
	Origin
	Message

	ThreadID string `json:"thread_id"`
	Note     string `json:"note,omitzero"`

	Rest
}

// Draft is enough of a thread's unsent message to know it by.
type Draft struct {
	ID        string `json:"draft_id,omitzero"`
	To        string `json:"to"`
	Cc        string `json:"cc,omitzero"`
	Subject   string `json:"subject"`
	Body      string `json:"body"`
	Truncated bool   `json:"truncated,omitzero"`
}

var idShape = regexp.MustCompile(`^[\w-]{1,64}$`)

// CheckID refuses what cannot be the id of a thread or a message, without asking Gmail.
func CheckID(noun, id string) error {
	if idShape.MatchString(id) {
		return nil
	}
	return fault.New(fault.NotFound, "There is no such %s.", noun).Then("gmail_list_inbox")
}

// Thread returns a thread with its bodies. What does not fit is cut from the oldest end.
func (s *Service) Thread(ctx context.Context, p access.Principal, ask Reading) (Thread, error) {
	return mailbox.Find(ctx, s.mailboxes, p, access.GmailRead, ask.Account, func(box *mailbox.Mailbox) (Thread, error) {
		r, err := s.newReader(p, box, "thread", ask)
		if err != nil {
			return Thread{}, err
		}
		whole, err := box.GetThread(ctx, ask.ID, backend.Full)
		if refusal, ok := fault.As(err); ok && refusal.Code == fault.NotFound {
			return Thread{}, refusal.Expecting("a thread_id, and not the message_id beside it")
		} else if err != nil {
			return Thread{}, err
		}
		fresh := parcel{}
		fresh.addThread(whole)
		s.store(ctx, box, fresh)

		thread := Thread{Origin: itemOrigin(box), ID: whole.ID}
		var draft *backend.Message
		for _, m := range whole.Messages {
			if m.Has(backend.LabelDraft) {
				draft = &m
			} else {
				r.messages, thread.LastMessageID = append(r.messages, m), m.ID
			}
		}
		if draft != nil && ask.Cursor == "" {
			if thread.Draft, err = describeDraft(ctx, box, *draft); err != nil {
				return Thread{}, err
			}
			r.room.Take(thread.Draft)
		}
		thread.Messages, thread.Earlier, err = r.page(ctx)
		thread.Rest, thread.Note = r.rest, r.note()
		return thread, err
	})
}

// Email returns one message, from any folder.
func (s *Service) Email(ctx context.Context, p access.Principal, ask Reading) (Email, error) {
	return mailbox.Find(ctx, s.mailboxes, p, access.GmailRead, ask.Account, func(box *mailbox.Mailbox) (Email, error) {
		r, err := s.newReader(p, box, "message", ask)
		if err != nil {
			return Email{}, err
		}
		m, err := box.GetMessage(ctx, ask.ID, backend.Full)
		if err != nil {
			return Email{}, err
		}
		r.messages = []backend.Message{m}
		shown, _, err := r.page(ctx)
		if err != nil {
			return Email{}, err
		}
		return Email{Origin: itemOrigin(box), Message: shown[0], ThreadID: m.ThreadID, Note: r.note(), Rest: r.rest}, nil
	})
}

func (s *Service) newReader(p access.Principal, box *mailbox.Mailbox, noun string, ask Reading) (*reader, error) {
	if err := CheckID(noun, ask.ID); err != nil {
		return nil, err
	}
	r := &reader{
		box: box, ask: ask, request: []any{noun, ask.ID, ask.StripQuotes}, room: NewRoom(), inline: map[string]letter.Body{},
		link: func(messageID, attachmentID string) string {
			url, _ := s.link(p, box, messageID, attachmentID)
			return url
		},
	}
	var err error
	r.from, err = cursor.Decode[spot](r.request, ask.Cursor)
	return r, err
}

func describeDraft(ctx context.Context, box *mailbox.Mailbox, m backend.Message) (*Draft, error) {
	const longestBody = 2000
	drafts, err := box.ListDrafts(ctx, backend.Query{Limit: backend.MaxPage})
	if err != nil {
		return nil, err
	}
	body := letter.Read(m.Payload)
	text := letter.StripQuotes(body.Text)
	draft := &Draft{To: recipients(m, "To"), Cc: recipients(m, "Cc"), Subject: summarise(m).Subject, Body: cursor.Head(text, longestBody)}
	draft.Truncated = body.Partial || draft.Body != text
	// An edit since the thread was read has given the draft another message.
	if i := slices.IndexFunc(drafts.Items, func(d backend.Draft) bool { return d.Message.ID == m.ID }); i >= 0 {
		draft.ID = drafts.Items[i].ID
	}
	return draft, nil
}
