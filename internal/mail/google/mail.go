package google

import (
	"context"

	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

const (
	stubFields  = "id,threadId,labelIds"
	pageFields  = ",nextPageToken"
	labelFields = "id,name"
)

// messageFields names the payload whole, because a mask on its parts would not reach the nested ones.
func messageFields(format backend.Format) googleapi.Field {
	const minimal = stubFields + ",snippet,historyId,internalDate"
	switch format {
	case backend.Metadata, backend.Full:
		return minimal + ",payload"
	case backend.Raw:
		return minimal + ",raw"
	default:
		return minimal
	}
}

func mannerOf(format backend.Format) manner {
	if format == backend.Full || format == backend.Raw {
		return download
	}
	return brief
}

// list is what the requests for messages, threads and drafts have in common.
type list[Self any] interface {
	Q(search string) Self
	IncludeSpamTrash(include bool) Self
	MaxResults(limit int64) Self
	PageToken(token string) Self
}

func narrow[L list[L]](l L, q backend.Query) L {
	if q.Search != "" {
		l = l.Q(q.Search)
	}
	if q.IncludeSpamTrash {
		l = l.IncludeSpamTrash(true)
	}
	if q.Limit > 0 {
		l = l.MaxResults(int64(min(q.Limit, backend.MaxPage)))
	}
	if q.PageToken != "" {
		l = l.PageToken(q.PageToken)
	}
	return l
}

// Profile is users.getProfile.
func (a *Account) Profile(ctx context.Context) (backend.Profile, error) {
	return call(ctx, a, brief, a.client.users.GetProfile(me), "emailAddress,historyId", func(p *gmail.Profile) (backend.Profile, error) {
		return backend.Profile{Address: p.EmailAddress, HistoryID: p.HistoryId}, nil
	})
}

// ListSendAs is settings.sendAs.list.
func (a *Account) ListSendAs(ctx context.Context) ([]backend.SendAs, error) {
	const fields = "sendAs(sendAsEmail,displayName,replyToAddress,signature,isDefault,verificationStatus)"
	return call(ctx, a, brief, a.client.users.Settings.SendAs.List(me), fields, func(r *gmail.ListSendAsResponse) ([]backend.SendAs, error) {
		return each(r.SendAs, toSendAs)
	})
}

// ListLabels is labels.list.
func (a *Account) ListLabels(ctx context.Context) ([]backend.Label, error) {
	return call(ctx, a, brief, a.client.users.Labels.List(me), "labels("+labelFields+")", func(r *gmail.ListLabelsResponse) ([]backend.Label, error) {
		return each(r.Labels, toLabel)
	})
}

// CreateLabel is labels.create.
func (a *Account) CreateLabel(ctx context.Context, name string) (backend.Label, error) {
	label := &gmail.Label{Name: name, LabelListVisibility: "labelShow", MessageListVisibility: "show"}
	return call(ctx, a, brief, a.client.users.Labels.Create(me, label), labelFields, toLabel)
}

// ListMessages is messages.list.
func (a *Account) ListMessages(ctx context.Context, q backend.Query) (backend.Page[backend.Message], error) {
	r := narrow(a.client.users.Messages.List(me), q).LabelIds(q.LabelIDs...)
	return call(ctx, a, brief, r, "messages(id,threadId)"+pageFields, func(r *gmail.ListMessagesResponse) (backend.Page[backend.Message], error) {
		return toPage(r.Messages, toMessage, r.NextPageToken)
	})
}

// GetMessage is messages.get.
func (a *Account) GetMessage(ctx context.Context, id string, format backend.Format, headers ...string) (backend.Message, error) {
	if err := checkIDs(id); err != nil {
		return backend.Message{}, err
	}
	r := a.client.users.Messages.Get(me, id).Format(string(format)).MetadataHeaders(headers...)
	return call(ctx, a, mannerOf(format), r, messageFields(format), toMessage)
}

// GetAttachment is messages.attachments.get.
func (a *Account) GetAttachment(ctx context.Context, messageID, attachmentID string) ([]byte, error) {
	if err := checkIDs(messageID, attachmentID); err != nil {
		return nil, err
	}
	r := a.client.users.Messages.Attachments.Get(me, messageID, attachmentID)
	return call(ctx, a, download, r, "data", func(body *gmail.MessagePartBody) ([]byte, error) { return decode(body.Data) })
}

// ListThreads is threads.list.
func (a *Account) ListThreads(ctx context.Context, q backend.Query) (backend.Page[backend.Thread], error) {
	r := narrow(a.client.users.Threads.List(me), q).LabelIds(q.LabelIDs...)
	return call(ctx, a, brief, r, "threads(id,historyId)"+pageFields, func(r *gmail.ListThreadsResponse) (backend.Page[backend.Thread], error) {
		return toPage(r.Threads, toThread, r.NextPageToken)
	})
}

// GetThread is threads.get.
func (a *Account) GetThread(ctx context.Context, id string, format backend.Format, headers ...string) (backend.Thread, error) {
	if err := checkIDs(id); err != nil {
		return backend.Thread{}, err
	}
	r := a.client.users.Threads.Get(me, id).Format(string(format)).MetadataHeaders(headers...)
	return call(ctx, a, mannerOf(format), r, "id,historyId,messages("+messageFields(format)+")", toThread)
}

// ModifyThread is threads.modify.
func (a *Account) ModifyThread(ctx context.Context, id string, add, remove []string) error {
	if err := checkIDs(id); err != nil {
		return err
	}
	r := a.client.users.Threads.Modify(me, id, &gmail.ModifyThreadRequest{AddLabelIds: add, RemoveLabelIds: remove})
	_, err := call(ctx, a, brief, r, "id", toThread)
	return err
}
