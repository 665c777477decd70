package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/mcp/tool"
)

var (
	makesDraft   = tool.Hints{ReadOnly: false, Destructive: false, Idempotent: false, OpenWorld: true}
	changesDraft = tool.Hints{ReadOnly: false, Destructive: true, Idempotent: true, OpenWorld: true}
)

func draftTools(drafts *draft.Service) []tool.Tool {
	return []tool.Tool{
		composeTool(drafts), replyTool(drafts), updateDraftTool(drafts), getDraftTool(drafts), listDraftsTool(drafts),
		discardDraftTool(drafts), sendTool(drafts), addAttachmentTool(drafts), removeAttachmentTool(drafts),
	}
}

// draftArgs name a draft.
type draftArgs struct {
	ID      string `json:"draft_id"`
	Account string `json:"account,omitzero"`
}

// newDraftArgs are those that every way to make a draft shares.
type newDraftArgs struct {
	Cc             string     `json:"cc,omitzero"`
	Bcc            string     `json:"bcc,omitzero"`
	From           string     `json:"from,omitzero" doc:"A send-as alias."`
	Signature      bool       `json:"signature,omitzero"`
	Attachments    []fileArgs `json:"attachments,omitzero"`
	Account        string     `json:"account,omitzero"`
	IdempotencyKey string     `json:"idempotency_key,omitzero"`
}

func (in newDraftArgs) content(to, subject, body string) draft.Content {
	return draft.Content{
		To: to, Cc: in.Cc, Bcc: in.Bcc, Subject: subject, Body: body, From: in.From, Signature: in.Signature,
		Attachments: sourcesOf(in.Attachments), Account: in.Account, IdempotencyKey: in.IdempotencyKey,
	}
}

func sourcesOf(files []fileArgs) []document.Source {
	sources := make([]document.Source, len(files))
	for i, file := range files {
		sources[i] = document.Source(file)
	}
	return sources
}

type composeArgs struct {
	To        string `json:"to" doc:"Comma-separated."`
	Subject   string `json:"subject"`
	Body      string `json:"body" doc:"Plain text."`
	ThreadID  string `json:"in_reply_to_thread_id,omitzero"`
	ForwardID string `json:"forward_message_id,omitzero"`
	newDraftArgs
}

func composeTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[composeArgs, draft.Draft]{
		Name:        "gmail_compose",
		Title:       "Write a draft",
		Description: "Saves a new draft, or a forward with its files. Sends nothing.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailWrite,
		Hints:       makesDraft,
		Uploads:     true,
		Meta:        tool.ShownIn(tool.ComposerView),
		Example:     `{"to":"ida@example.net","subject":"A trial","body":"Hello."}`,
		Run: func(ctx context.Context, p access.Principal, in composeArgs) (draft.Draft, error) {
			return drafts.Compose(ctx, p, draft.Composition{Content: in.content(in.To, in.Subject, in.Body), ThreadID: in.ThreadID, ForwardID: in.ForwardID})
		},
	})
}

type composeDraftArgs struct {
	To        string `json:"to" doc:"Comma-separated."`
	Subject   string `json:"subject"`
	Body      string `json:"body" doc:"Plain text."`
	ThreadID  string `json:"inReplyToThreadId,omitzero"`
	ForwardID string `json:"forwardMessageId,omitzero"`
	newDraftArgs
}

func composeDraftTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[composeDraftArgs, draft.Draft]{
		Name:        "mail.compose-draft",
		Title:       "Write a mail draft",
		Description: "Saves a draft in the member's Gmail, for them to send. Joining a thread or forwarding needs mail:read too.",
		Toolset:     access.MailTools,
		Scope:       access.MailWrite,
		Hints:       makesDraft,
		Uploads:     true,
		Example:     `{"to":"ida@example.net","subject":"A trial","body":"Hello."}`,
		Run: func(ctx context.Context, p access.Principal, in composeDraftArgs) (draft.Draft, error) {
			return drafts.Compose(ctx, p, draft.Composition{Content: in.content(in.To, in.Subject, in.Body), ThreadID: in.ThreadID, ForwardID: in.ForwardID})
		},
	})
}

type replyArgs struct {
	ThreadID string `json:"thread_id"`
	Body     string `json:"body,omitzero"`
	All      bool   `json:"reply_all,omitzero"`
	To       string `json:"to,omitzero"`
	Subject  string `json:"subject,omitzero"`
	newDraftArgs
}

func replyTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[replyArgs, draft.Draft]{
		Name:        "gmail_reply_to_thread",
		Title:       "Draft a reply",
		Description: "Saves a reply that quotes the last message. to and subject default to the thread's. Sends nothing.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailWrite,
		Hints:       makesDraft,
		Uploads:     true,
		Meta:        tool.ShownIn(tool.ComposerView),
		Run: func(ctx context.Context, p access.Principal, in replyArgs) (draft.Draft, error) {
			return drafts.Reply(ctx, p, draft.Reply{Content: in.content(in.To, in.Subject, in.Body), ThreadID: in.ThreadID, All: in.All})
		},
	})
}

type updateDraftArgs struct {
	draftArgs
	To          *string     `json:"to,omitzero" clears:"true"`
	Cc          *string     `json:"cc,omitzero" clears:"true"`
	Bcc         *string     `json:"bcc,omitzero" clears:"true"`
	Subject     *string     `json:"subject,omitzero" clears:"true"`
	Body        *string     `json:"body,omitzero" clears:"true"`
	Attachments *[]fileArgs `json:"attachments,omitzero" clears:"true" doc:"The whole list: {attachment_id} keeps one."`
	Revision    string      `json:"revision,omitzero" doc:"Refuse if edited since."`
	tool.Patching
}

func updateDraftTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[updateDraftArgs, draft.Draft]{
		Name:        "gmail_update_draft",
		Title:       "Edit a draft",
		Description: "Omitted fields are kept; null clears. A new body keeps the signature and quotation.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailWrite,
		Hints:       changesDraft,
		Uploads:     true,
		Meta:        tool.ShownIn(tool.ComposerView),
		Run: func(ctx context.Context, p access.Principal, in updateDraftArgs) (draft.Draft, error) {
			patch := draft.Patch{Fields: draft.Fields{To: in.To, Cc: in.Cc, Bcc: in.Bcc, Subject: in.Subject, Body: in.Body}, Revision: in.Revision}
			if in.Attachments != nil {
				patch.Attachments = new(sourcesOf(*in.Attachments))
			}
			return drafts.Update(ctx, p, draft.Ref(in.draftArgs), patch)
		},
	})
}

type getDraftArgs struct {
	draftArgs
	Offset int `json:"offset,omitzero" min:"0"`
}

func getDraftTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[getDraftArgs, draft.Draft]{
		Name:        "gmail_get_draft",
		Title:       "Read a draft",
		Description: "Returns a draft, or says that it was sent or discarded.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		FeedsView:   true,
		Run: func(ctx context.Context, p access.Principal, in getDraftArgs) (draft.Draft, error) {
			return drafts.Get(ctx, p, draft.Ref(in.draftArgs), in.Offset)
		},
	})
}

type listDraftsArgs struct {
	Query   string `json:"query,omitzero"`
	Limit   int    `json:"limit,omitzero" min:"1" max:"500" default:"20"`
	Cursor  string `json:"cursor,omitzero"`
	Account string `json:"account,omitzero"`
}

func listDraftsTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[listDraftsArgs, draft.Listing]{
		Name:        "gmail_list_drafts",
		Title:       "List drafts",
		Description: "Lists drafts, newest first.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       readsMail,
		Run: func(ctx context.Context, p access.Principal, in listDraftsArgs) (draft.Listing, error) {
			return drafts.List(ctx, p, inbox.Search(in))
		},
	})
}

type discardResult struct {
	Discarded bool `json:"discarded"`
}

func discardDraftTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[draftArgs, discardResult]{
		Name:        "gmail_discard_draft",
		Title:       "Discard a draft",
		Description: "Deletes a draft for good.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailDelete,
		Hints:       changesDraft,
		Run: func(ctx context.Context, p access.Principal, in draftArgs) (discardResult, error) {
			return discardResult{Discarded: true}, drafts.Discard(ctx, p, draft.Ref(in))
		},
	})
}

type sendArgs struct {
	draftArgs
	Revision string `json:"revision,omitzero"`
}

func sendTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[sendArgs, draft.Outcome]{
		Name:        "gmail_send",
		Title:       "Send a draft",
		Description: "Sends a draft, or gives an approval_url for the member to open. Repeat it to learn the outcome: it never sends twice.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailSend,
		Hints:       changesDraft,
		Run: func(ctx context.Context, p access.Principal, in sendArgs) (draft.Outcome, error) {
			return drafts.Send(ctx, p, draft.Ref(in.draftArgs), in.Revision)
		},
	})
}

type addAttachmentArgs struct {
	draftArgs
	Attachment fileArgs `json:"attachment"`
}

func addAttachmentTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[addAttachmentArgs, draft.Files]{
		Name:        "gmail_add_attachment",
		Title:       "Attach a file",
		Description: "Adds a file to a draft, to 25 MB in all.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailWrite,
		Hints:       tool.Hints{ReadOnly: false, Destructive: false, Idempotent: true, OpenWorld: true},
		Uploads:     true,
		Run: func(ctx context.Context, p access.Principal, in addAttachmentArgs) (draft.Files, error) {
			return drafts.AddAttachment(ctx, p, draft.Ref(in.draftArgs), document.Source(in.Attachment))
		},
	})
}

type removeAttachmentArgs struct {
	draftArgs
	AttachmentID string `json:"attachment_id"`
}

func removeAttachmentTool(drafts *draft.Service) tool.Tool {
	return tool.New(tool.Spec[removeAttachmentArgs, draft.Files]{
		Name:        "gmail_remove_attachment",
		Title:       "Remove a file",
		Description: "Takes one file off a draft.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailWrite,
		Hints:       changesDraft,
		Run: func(ctx context.Context, p access.Principal, in removeAttachmentArgs) (draft.Files, error) {
			return drafts.RemoveAttachment(ctx, p, draft.Ref(in.draftArgs), in.AttachmentID)
		},
	})
}
