package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/base/thumbnail"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

var readsMail = tool.Hints{ReadOnly: true, Destructive: false, Idempotent: true, OpenWorld: true}

func inboxTools(mail *inbox.Service) []tool.Tool {
	return []tool.Tool{listInboxTool(mail), getThreadTool(mail), getAttachmentTool(mail)}
}

func mailTools(mail *inbox.Service) []tool.Tool {
	return []tool.Tool{searchMailTool(mail), readEmailTool(mail)}
}

type listMailArgs struct {
	Query   string `json:"query,omitzero" max:"2000"`
	Limit   int    `json:"limit,omitzero" min:"1" max:"500" default:"25"`
	Cursor  string `json:"cursor,omitzero"`
	Account string `json:"account,omitzero"`
}

func listInboxTool(mail *inbox.Service) tool.Tool {
	return tool.New(tool.Spec[listMailArgs, inbox.Listing]{
		Name:        "gmail_list_inbox",
		Title:       "List the inbox",
		Description: "Lists messages, newest first. query is a Gmail search; an in: term (in:anywhere) replaces the inbox.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Example:     `{"query":"is:unread"}`,
		Run: func(ctx context.Context, p access.Principal, in listMailArgs) (inbox.Listing, error) {
			return mail.List(ctx, p, inbox.Search(in))
		},
	})
}

type getThreadArgs struct {
	ID          string `json:"thread_id"`
	WithData    bool   `json:"include_attachment_data,omitzero"`
	StripQuotes bool   `json:"strip_quoted_replies,omitzero"`
	Cursor      string `json:"cursor,omitzero"`
	Account     string `json:"account,omitzero"`
}

func getThreadTool(mail *inbox.Service) tool.Tool {
	return tool.New(tool.Spec[getThreadArgs, inbox.Thread]{
		Name:        "gmail_get_thread",
		Title:       "Read a thread",
		Description: "Returns a thread's messages as text, with their attachments' ids and any draft.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Meta:        tool.ShownIn(tool.InboxView),
		Run: func(ctx context.Context, p access.Principal, in getThreadArgs) (inbox.Thread, error) {
			return mail.Thread(ctx, p, inbox.Reading(in))
		},
	})
}

type getAttachmentArgs struct {
	MessageID    string `json:"message_id"`
	AttachmentID string `json:"attachment_id"`
	MaxBytes     int    `json:"max_bytes,omitzero" min:"0" default:"20000"`
	Cursor       string `json:"cursor,omitzero"`
	Account      string `json:"account,omitzero"`
}

func getAttachmentTool(mail *inbox.Service) tool.Tool {
	return tool.New(tool.Spec[getAttachmentArgs, inbox.Attachment]{
		Name:        "gmail_get_attachment",
		Title:       "Get an attachment",
		Description: "Returns a file's bytes and a download url. Past max_bytes, its text or a scaled image stands in.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Run: func(ctx context.Context, p access.Principal, in getAttachmentArgs) (inbox.Attachment, error) {
			return mail.Attachment(ctx, p, inbox.Fetch(in))
		},
		Images: func(a inbox.Attachment) []tool.Image {
			if a.Picture == nil {
				return nil
			}
			return []tool.Image{{Type: thumbnail.Type, Data: a.Picture}}
		},
	})
}

func searchMailTool(mail *inbox.Service) tool.Tool {
	return tool.New(tool.Spec[listMailArgs, inbox.Listing]{
		Name:        "mail.search-mail",
		Title:       "Search mail",
		Description: "Finds the member's mail in any folder, newest first. query is a Gmail search, such as from:ida is:unread.",
		Toolset:     access.MailTools,
		Scope:       access.MailRead,
		Hints:       readsMail,
		Example:     `{"query":"has:attachment"}`,
		Run: func(ctx context.Context, p access.Principal, in listMailArgs) (inbox.Listing, error) {
			return mail.Find(ctx, p, inbox.Search(in))
		},
	})
}

type readEmailArgs struct {
	ID          string `json:"messageId"`
	StripQuotes bool   `json:"stripQuotedReplies,omitzero"`
	Cursor      string `json:"cursor,omitzero"`
	Account     string `json:"account,omitzero"`
}

func readEmailTool(mail *inbox.Service) tool.Tool {
	return tool.New(tool.Spec[readEmailArgs, inbox.Email]{
		Name:        "mail.read-email",
		Title:       "Read an email",
		Description: "Returns one message as text, with its attachments' names and ids.",
		Toolset:     access.MailTools,
		Scope:       access.MailRead,
		Hints:       readsMail,
		Run: func(ctx context.Context, p access.Principal, in readEmailArgs) (inbox.Email, error) {
			return mail.Email(ctx, p, inbox.Reading{ID: in.ID, StripQuotes: in.StripQuotes, Cursor: in.Cursor, Account: in.Account})
		},
	})
}
