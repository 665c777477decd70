package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/extract"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/thumbnail"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

const linkKind = "mail"

// Fetch asks for one attachment.
type Fetch struct {
	MessageID    string
	AttachmentID string
	MaxBytes     int
	Cursor       string
	Account      string
}

// Attachment is a file's bytes or, if they are too many, its text or a smaller picture.
type Attachment struct {
	Origin

	Name       string    `json:"filename"`
	Type       string    `json:"mime_type"`
	Size       int       `json:"size"`
	URL        string    `json:"url"`
	URLExpires time.Time `json:"url_expires_at"`
	Data       []byte    `json:"data_base64,omitzero"`
	Text       string    `json:"text,omitzero"`
	// Picture is of thumbnail.Type.
	Picture []byte `json:"-"`
	Note    string `json:"note,omitzero"`

	Rest
}

// Attachment returns one attachment, with a link that p's credential or its member's browser can follow.
func (s *Service) Attachment(ctx context.Context, p access.Principal, ask Fetch) (Attachment, error) {
	request := []string{ask.MessageID, ask.AttachmentID}
	offset, err := cursor.Decode[int](request, ask.Cursor)
	if err != nil {
		return Attachment{}, err
	}
	box, file, err := s.find(ctx, p, ask)
	if err != nil {
		return Attachment{}, err
	}
	bareType, _, _ := strings.Cut(file.Type, ";")
	a := Attachment{Origin: itemOrigin(box), Name: shortName(file.Name), Type: cursor.Shorten(bareType, 100), Size: len(file.Data)}
	a.URL, a.URLExpires = s.link(p, box, ask.MessageID, ask.AttachmentID)
	if a.Size <= min(ask.MaxBytes, blob.MaxSize) {
		a.Data = file.Data
		return a, nil
	}
	standIn, err := s.standIn(pdfengine.For(ctx, p.Member.ID), &a, file, request, offset)
	a.Note = "The file is over max_bytes. " + standIn + " The url has its bytes, and any tool that takes a file takes its message_id and attachment_id."
	return a, err
}

// standIn gives a what can be shown of a file in place of its bytes, and says what that is.
func (s *Service) standIn(ctx context.Context, a *Attachment, file document.Outside, request any, offset int) (_ string, err error) {
	switch a.Picture, err = thumbnail.Of(ctx, file.Data); {
	case err == nil:
		return "A scaled picture stands in for it.", nil
	case errors.Is(err, thumbnail.ErrTooLarge):
		return "It has too many pixels to be scaled.", nil
	case !errors.Is(err, thumbnail.ErrNotAPicture):
		return "", err
	}
	read, err := extract.Text(ctx, s.pdfs, extract.File(file))
	if err != nil {
		return "", fmt.Errorf("read an attachment's text: %w", err)
	}
	if read.Reason != "" {
		return fmt.Sprintf("No text could be read from it (%s).", read.Reason), nil
	}
	offset = clamp(offset, len(read.Text))
	a.Text = cursor.Head(read.Text[offset:], cursor.Budget)
	switch end := offset + len(a.Text); {
	case end < len(read.Text):
		return "Its text stands in for it, and goes on at next_cursor.", a.Continue(request, end)
	case read.Cut:
		return "Its text stands in for it, but the rest of that could not be read.", nil
	}
	return "Its text stands in for it.", nil
}

var errNoAttachment = fault.New(fault.NotFound, "The message has no such attachment.").Then("gmail_get_thread")

func (s *Service) find(ctx context.Context, p access.Principal, ask Fetch) (box *mailbox.Mailbox, _ document.Outside, err error) {
	m, err := mailbox.Find(ctx, s.mailboxes, p, access.GmailRead, ask.Account, func(candidate *mailbox.Mailbox) (backend.Message, error) {
		box = candidate
		return getMessage(ctx, box, ask.MessageID)
	})
	if err != nil {
		return nil, document.Outside{}, err
	}
	file, err := fileOf(ctx, box, m, ask.AttachmentID)
	return box, file, err
}

func getMessage(ctx context.Context, box *mailbox.Mailbox, id string) (backend.Message, error) {
	if err := CheckID("message", id); err != nil {
		return backend.Message{}, err
	}
	return box.GetMessage(ctx, id, backend.Full)
}

func fileOf(ctx context.Context, box *mailbox.Mailbox, m backend.Message, id string) (document.Outside, error) {
	files := letter.Files(m.Payload)
	named := slices.IndexFunc(files, func(f letter.File) bool { return f.ID == id })
	switch {
	case named >= 0:
		files = files[named : named+1]
	case !m.Has(backend.LabelDraft): // whose files also go by their content
		return document.Outside{}, errNoAttachment
	}
	for _, f := range files {
		data, err := dataOf(ctx, box, m.ID, f.Part)
		if err != nil || named >= 0 || letter.ContentID(f.Name, data) == id {
			return document.Outside{Name: f.Name, Type: letter.WithCharset(f), Data: data}, err
		}
	}
	return document.Outside{}, errNoAttachment
}

// dataOf returns a part's bytes, which are never nil.
func dataOf(ctx context.Context, box *mailbox.Mailbox, messageID string, part backend.Part) (data []byte, err error) {
	if data = part.Data; part.AttachmentID != "" {
		data, err = box.GetAttachment(ctx, messageID, part.AttachmentID)
	}
	if data == nil {
		data = []byte{}
	}
	return data, err
}

func (s *Service) asSource(ctx context.Context, p access.Principal, messageID, attachmentID string) (document.Outside, uuid.UUID, error) {
	box, file, err := s.find(ctx, p, Fetch{MessageID: messageID, AttachmentID: attachmentID})
	if err != nil {
		return file, uuid.Nil, err
	}
	return file, box.ID, nil
}

// link names the mailbox by its id, so that it leads nowhere once that is disconnected.
func (s *Service) link(p access.Principal, box *mailbox.Mailbox, messageID, attachmentID string) (string, time.Time) {
	return s.documents.LinkOutside(p, linkKind, string(box.ID[:])+messageID+" "+attachmentID)
}

func (s *Service) download(ctx context.Context, p access.Principal, key string) (document.Outside, error) {
	var id uuid.UUID
	messageID, attachmentID, _ := strings.Cut(key[copy(id[:], key):], " ")
	box, err := s.mailboxes.OpenID(ctx, p, access.GmailRead, id)
	if err != nil {
		return document.Outside{}, err
	}
	m, err := getMessage(ctx, box, messageID)
	if err != nil {
		return document.Outside{}, err
	}
	file, err := fileOf(ctx, box, m, attachmentID)
	if err != nil {
		return document.Outside{}, err
	}
	return file, s.db.Tenant(ctx, box.Workspace, func(tx *db.Tx) error {
		return audit.Append(tx, p, audit.Change{Action: "mail.download", Targets: []string{mailbox.Ref(box.ID)}})
	})
}
