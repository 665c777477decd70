package google

import (
	"encoding/base64"
	"html"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

func decode(data string) ([]byte, error) {
	if data == "" {
		return nil, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(data, "="))
	if err != nil {
		return nil, &backend.Error{Kind: backend.ErrUnavailable, Detail: "the reply is not base64url"}
	}
	return decoded, nil
}

func each[From, To any](items []*From, convert func(*From) (To, error)) (converted []To, err error) {
	for _, item := range items {
		if item == nil {
			continue
		}
		to, err := convert(item)
		if err != nil {
			return nil, err
		}
		converted = append(converted, to)
	}
	return converted, nil
}

func toPage[From, To any](items []*From, convert func(*From) (To, error), next string) (backend.Page[To], error) {
	converted, err := each(items, convert)
	return backend.Page[To]{Items: converted, NextPageToken: next}, err
}

func toMessage(m *gmail.Message) (message backend.Message, err error) {
	if m == nil {
		return message, nil
	}
	message = toStub(m)
	message.Snippet, message.HistoryID = html.UnescapeString(m.Snippet), m.HistoryId
	if m.InternalDate != 0 {
		message.Received = time.UnixMilli(m.InternalDate).UTC()
	}
	if m.Payload != nil {
		if message.Payload, err = toPart(m.Payload); err != nil {
			return backend.Message{}, err
		}
	}
	message.Raw, err = decode(m.Raw)
	return message, err
}

func toStub(m *gmail.Message) backend.Message {
	if m == nil {
		return backend.Message{}
	}
	return backend.Message{ID: m.Id, ThreadID: m.ThreadId, LabelIDs: m.LabelIds}
}

func toPart(p *gmail.MessagePart) (part backend.Part, err error) {
	part = backend.Part{ID: p.PartId, MIMEType: p.MimeType, Filename: p.Filename}
	for _, header := range p.Headers {
		part.Headers = append(part.Headers, backend.Header{Name: header.Name, Value: header.Value})
	}
	if p.Body != nil {
		part.Size, part.AttachmentID = p.Body.Size, p.Body.AttachmentId
		if part.Data, err = decode(p.Body.Data); err != nil {
			return backend.Part{}, err
		}
	}
	part.Parts, err = each(p.Parts, toPart)
	return part, err
}

func toThread(t *gmail.Thread) (backend.Thread, error) {
	messages, err := each(t.Messages, toMessage)
	return backend.Thread{ID: t.Id, HistoryID: t.HistoryId, Messages: messages}, err
}

func toDraft(d *gmail.Draft) (backend.Draft, error) {
	message, err := toMessage(d.Message)
	return backend.Draft{ID: d.Id, Message: message}, err
}

func toLabel(l *gmail.Label) (backend.Label, error) {
	return backend.Label{ID: l.Id, Name: l.Name}, nil
}

func toSendAs(s *gmail.SendAs) (backend.SendAs, error) {
	return backend.SendAs{
		Address: s.SendAsEmail, Name: s.DisplayName, ReplyTo: s.ReplyToAddress, Signature: s.Signature,
		Default: s.IsDefault, Pending: s.VerificationStatus == "pending",
	}, nil
}

func toChange(h *gmail.History) (backend.Change, error) {
	var change backend.Change
	for _, added := range h.MessagesAdded {
		change.Added = append(change.Added, toStub(added.Message))
	}
	for _, added := range h.LabelsAdded {
		change.LabelsAdded = append(change.LabelsAdded, backend.Relabelling{Message: toStub(added.Message), LabelIDs: added.LabelIds})
	}
	return change, nil
}
