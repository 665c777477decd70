package google

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"

	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

const (
	draftFields = "id,message(" + stubFields + ")"
	// uploadFrom is the size from which a message goes as an upload, and not inside JSON.
	uploadFrom = 3 << 20
)

type upload[Self any] interface {
	Media(r io.Reader, options ...googleapi.MediaOption) Self
}

// carrying returns the request that begin makes of a draft with the given content.
func carrying[R upload[R]](id string, content backend.Outgoing, begin func(*gmail.Draft) R) R {
	draft := &gmail.Draft{Id: id, Message: &gmail.Message{ThreadId: content.ThreadID}}
	if len(content.Raw) < uploadFrom {
		draft.Message.Raw = base64.URLEncoding.EncodeToString(content.Raw)
		return begin(draft)
	}
	// Without chunks it is one request. With them, the library would retry.
	return begin(draft).Media(bytes.NewReader(content.Raw), googleapi.ContentType("message/rfc822"), googleapi.ChunkSize(0))
}

// ListDrafts is drafts.list.
func (a *Account) ListDrafts(ctx context.Context, q backend.Query) (backend.Page[backend.Draft], error) {
	r := narrow(a.client.users.Drafts.List(me), q)
	return call(ctx, a, brief, r, "drafts(id,message(id,threadId))"+pageFields, func(r *gmail.ListDraftsResponse) (backend.Page[backend.Draft], error) {
		return toPage(r.Drafts, toDraft, r.NextPageToken)
	})
}

// GetDraft is drafts.get.
func (a *Account) GetDraft(ctx context.Context, id string, format backend.Format) (backend.Draft, error) {
	if err := checkIDs(id); err != nil {
		return backend.Draft{}, err
	}
	r := a.client.users.Drafts.Get(me, id).Format(string(format))
	return call(ctx, a, mannerOf(format), r, "id,message("+messageFields(format)+")", toDraft)
}

// CreateDraft is drafts.create.
func (a *Account) CreateDraft(ctx context.Context, content backend.Outgoing) (backend.Draft, error) {
	r := carrying("", content, func(d *gmail.Draft) *gmail.UsersDraftsCreateCall { return a.client.users.Drafts.Create(me, d) })
	return call(ctx, a, change, r, draftFields, toDraft)
}

// UpdateDraft is drafts.update.
func (a *Account) UpdateDraft(ctx context.Context, id string, content backend.Outgoing) (backend.Draft, error) {
	if err := checkIDs(id); err != nil {
		return backend.Draft{}, err
	}
	r := carrying(id, content, func(d *gmail.Draft) *gmail.UsersDraftsUpdateCall { return a.client.users.Drafts.Update(me, id, d) })
	return call(ctx, a, change, r, draftFields, toDraft)
}

// DeleteDraft is drafts.delete.
func (a *Account) DeleteDraft(ctx context.Context, id string) error {
	if err := checkIDs(id); err != nil {
		return err
	}
	return a.do(ctx, change, func(ctx context.Context) error { return a.client.users.Drafts.Delete(me, id).Context(ctx).Do() })
}

// SendDraft is drafts.send.
func (a *Account) SendDraft(ctx context.Context, id string, content backend.Outgoing) (backend.Message, error) {
	if err := checkIDs(id); err != nil {
		return backend.Message{}, err
	}
	r := carrying(id, content, func(d *gmail.Draft) *gmail.UsersDraftsSendCall { return a.client.users.Drafts.Send(me, d) })
	return call(ctx, a, change, r, stubFields, func(m *gmail.Message) (backend.Message, error) { return toStub(m), nil })
}
