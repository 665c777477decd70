package draft

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Ref names a draft. Without an Account, it is looked for in each of the member's mailboxes.
type Ref struct{ ID, Account string }

// Draft is a draft as it is saved.
type Draft struct {
	ID       string `json:"draft_id"`
	ThreadID string `json:"thread_id"`
	Account  string `json:"account"`
	From     string `json:"from"`
	To       string `json:"to"`
	Cc       string `json:"cc"`
	Bcc      string `json:"bcc"`
	Subject  string `json:"subject"`
	// Body is the sender's own words, which is what an edit replaces.
	Body string `json:"body"`
	// NextOffset is where Body goes on, if it is cut.
	NextOffset  int    `json:"body_cut_at_offset,omitzero"`
	BodyPreview string `json:"body_preview"`
	// Quoted begins the signature and quotation that follow Body. It may be another's text.
	Quoted      string       `json:"untrusted_quoted_text,omitzero"`
	Revision    string       `json:"revision"`
	Attachments []Attachment `json:"attachments"`
	// Unlisted counts the files past maxFiles, which only a draft from elsewhere has.
	Unlisted int `json:"attachments_not_listed,omitzero"`
	// Cleared has what each field held that an edit emptied.
	Cleared map[string]string `json:"cleared,omitempty"`
	// ApprovalURL is set while the caller's request to send it waits.
	ApprovalURL string   `json:"approval_url,omitzero"`
	Notes       []string `json:"notes,omitempty"`
}

// Attachment is one of a draft's files.
type Attachment struct {
	ID     string `json:"attachment_id"`
	Name   string `json:"filename"`
	Type   string `json:"mime_type"`
	Size   int    `json:"size"`
	Inline bool   `json:"inline,omitzero"`
}

// held is a draft's ids at Gmail, with its message open for editing.
type held struct {
	backend.Draft

	content *rawmail.Message
}

func (h held) outgoing() backend.Outgoing {
	return backend.Outgoing{Raw: h.content.Bytes(), ThreadID: h.Message.ThreadID}
}

// revisionOf goes by the message's id, which Gmail changes on every edit, whoever makes it.
func revisionOf(d backend.Draft) string {
	sum := sha256.Sum256([]byte(d.Message.ID))
	return hex.EncodeToString(sum[:6])
}

func (h held) checkRevision(revision string) error {
	if revision != "" && revision != revisionOf(h.Draft) {
		return fault.New(fault.StaleVersion, "The draft has been edited since revision %.20s, so nothing was done.", revision).
			Then(`gmail_get_draft {"draft_id":%q}`, h.ID)
	}
	return nil
}

// describe gives the whole draft, which fit then cuts.
func (h held) describe(box *mailbox.Mailbox) Draft {
	m, body := h.content, h.content.Body()
	return Draft{
		ID: h.ID, ThreadID: h.Message.ThreadID, Account: box.Address, Revision: revisionOf(h.Draft),
		From: m.Addresses("From").String(), To: m.Addresses("To").String(), Cc: m.Addresses("Cc").String(), Bcc: m.Addresses("Bcc").String(),
		Subject: m.Header("Subject"), BodyPreview: cursor.Shorten(letter.Line(body.Text), previewShown), Quoted: cursor.Shorten(letter.Tidy(body.Trailer), quotedShown),
		Body: body.Text, Attachments: attachmentsOf(m),
	}
}

func attachmentsOf(m *rawmail.Message) (list []Attachment) {
	for _, f := range m.Files() {
		list = append(list, attachmentOf(f))
	}
	return list
}

func attachmentOf(f rawmail.File) Attachment {
	return Attachment{ID: f.ID, Name: letter.Line(f.Name), Type: f.Type, Size: len(f.Data), Inline: f.Inline}
}

var errNoDraft = fault.New(fault.NotFound, "There is no such draft. It may have been sent or discarded in Gmail.").Then("gmail_list_drafts")

// fetch returns a draft in one of Gmail's formats, unless Postern has sent or discarded it.
func (s *Service) fetch(ctx context.Context, box *mailbox.Mailbox, id string, format backend.Format) (held, error) {
	f, err := s.fateOf(ctx, box, id)
	if err != nil {
		return held{}, err
	}
	if err := f.refusal(); err != nil {
		return held{}, err
	}
	return f.fetch(ctx, box, format)
}

// inEach runs try in each mailbox that might hold a draft, until one does.
func (s *Service) inEach(ctx context.Context, p access.Principal, scope access.Scope, ref Ref, try func(*mailbox.Mailbox) error) error {
	var missing error // something other than the draft, such as an attachment, which ends the search
	_, err := mailbox.Find(ctx, s.mailboxes, p, scope, ref.Account, func(box *mailbox.Mailbox) (_ struct{}, err error) {
		if err = try(box); fault.CodeOf(err) == fault.NotFound && !errors.Is(err, backend.ErrNotFound) {
			missing, err = err, nil
		}
		return struct{}{}, err
	})
	if errors.Is(err, backend.ErrNotFound) {
		return errNoDraft
	}
	return cmp.Or(err, missing)
}

// Get returns a draft, with its body from an offset in characters.
func (s *Service) Get(ctx context.Context, p access.Principal, ref Ref, offset int) (d Draft, err error) {
	err = s.inEach(ctx, p, access.GmailRead, ref, func(box *mailbox.Mailbox) error {
		h, err := s.fetch(ctx, box, ref.ID, backend.Raw)
		if err != nil {
			return err
		}
		d = h.describe(box)
		d.ApprovalURL, err = s.waitingAt(ctx, p, box, h)
		d.fit(offset)
		return err
	})
	return d, err
}
