package tools

import (
	"context"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/mcp/tool"
)

const threadPage = 200

func chatTools(talk *chat.Service) []tool.Tool {
	return []tool.Tool{listChannelsTool(talk), searchMessagesTool(talk), threadContextTool(talk), listMessagesTool(talk), sendMessageTool(talk)}
}

type listChannelsArgs struct {
	IncludeArchived bool   `json:"includeArchived,omitzero"`
	Cursor          string `json:"cursor,omitzero"`
}

func listChannelsTool(talk *chat.Service) tool.Tool {
	return tool.New(tool.Spec[listChannelsArgs, chat.ChannelPage]{
		Name:        "chat.list-channels",
		Title:       "List channels",
		Description: "Lists the public channels, and the private ones that the user is in.",
		Toolset:     access.ChatTools,
		Scope:       access.MessagesRead,
		Hints:       readOnly,
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in listChannelsArgs) (chat.ChannelPage, error) {
			return talk.ListChannels(ctx, p, chat.ChannelQuery(in))
		},
	})
}

type searchMessagesArgs struct {
	Query   string `json:"query" min:"1" doc:"Words, or their starts. All must occur."`
	Channel string `json:"channelId,omitzero" doc:"An id or a name."`
	Author  string `json:"authorId,omitzero" doc:"An id, address or name, or me."`
	From    string `json:"from,omitzero" doc:"ISO 8601 date or time."`
	To      string `json:"to,omitzero"`
	Limit   int    `json:"limit,omitzero" min:"1" max:"100" default:"20"`
	Cursor  string `json:"cursor,omitzero"`
}

func searchMessagesTool(talk *chat.Service) tool.Tool {
	return tool.New(tool.Spec[searchMessagesArgs, chat.Page]{
		Name:        "chat.search-messages",
		Title:       "Search messages",
		Description: "Finds messages and replies, newest first, ignoring case and accents.",
		Toolset:     access.ChatTools,
		Scope:       access.MessagesRead,
		Hints:       readOnly,
		Example:     `{"query":"renewal"}`,
		Run: func(ctx context.Context, p access.Principal, in searchMessagesArgs) (chat.Page, error) {
			q := chat.Search{Text: in.Query, Channel: in.Channel, Author: in.Author, Span: chat.Span{From: in.From, To: in.To}}
			return talk.Search(ctx, p, q, chat.Paging{Limit: in.Limit, Cursor: in.Cursor})
		},
	})
}

type threadContextArgs struct {
	Message string `json:"messageId" doc:"Any message of the thread."`
	Cursor  string `json:"cursor,omitzero"`
}

func threadContextTool(talk *chat.Service) tool.Tool {
	return tool.New(tool.Spec[threadContextArgs, chat.Thread]{
		Name:        "chat.get-thread-context",
		Title:       "Read a thread",
		Description: "Gives a message and its replies, oldest first, and the messages around it in its channel.",
		Toolset:     access.ChatTools,
		Scope:       access.MessagesRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in threadContextArgs) (chat.Thread, error) {
			id, err := messageID("messageId", in.Message)
			if err != nil {
				return chat.Thread{}, err
			}
			return talk.Thread(ctx, p, id, chat.Paging{Limit: threadPage, Cursor: in.Cursor})
		},
	})
}

type listMessagesArgs struct {
	Channel        string `json:"channelId" doc:"An id or a name."`
	From           string `json:"from,omitzero" doc:"ISO 8601 date or time."`
	To             string `json:"to,omitzero"`
	IncludeReplies bool   `json:"includeReplies,omitzero" doc:"Replies in threads too, as for catching up."`
	Limit          int    `json:"limit,omitzero" min:"1" max:"200" default:"50"`
	Cursor         string `json:"cursor,omitzero"`
}

func listMessagesTool(talk *chat.Service) tool.Tool {
	return tool.New(tool.Spec[listMessagesArgs, chat.Page]{
		Name:        "messages.list-messages",
		Title:       "List messages",
		Description: "Lists a channel's messages, newest first.",
		Toolset:     access.MessagesTools,
		Scope:       access.MessagesRead,
		Hints:       readOnly,
		Example:     `{"channelId":"general"}`,
		Run: func(ctx context.Context, p access.Principal, in listMessagesArgs) (chat.Page, error) {
			q := chat.Query{Channel: in.Channel, IncludeReplies: in.IncludeReplies, Span: chat.Span{From: in.From, To: in.To}}
			return talk.List(ctx, p, q, chat.Paging{Limit: in.Limit, Cursor: in.Cursor})
		},
	})
}

type sendMessageArgs struct {
	Channel        string `json:"channelId,omitzero" doc:"An id or a name, such as general. Needed unless replying."`
	Content        string `json:"content" min:"1" max:"10000" doc:"Markdown."`
	Thread         string `json:"threadId,omitzero" doc:"A message to reply under."`
	IdempotencyKey string `json:"idempotency_key,omitzero" max:"255"`
}

func sendMessageTool(talk *chat.Service) tool.Tool {
	return tool.New(tool.Spec[sendMessageArgs, chat.Sent]{
		Name:        "messages.send-message",
		Title:       "Send a message",
		Description: "Posts to a channel or a thread in the user's name, marked as via this client.",
		Toolset:     access.MessagesTools,
		Scope:       access.MessagesWrite,
		Example:     `{"channelId":"general","content":"The renewal is signed."}`,
		Run: func(ctx context.Context, p access.Principal, in sendMessageArgs) (_ chat.Sent, err error) {
			draft := chat.Draft{Channel: in.Channel, Text: in.Content, IdempotencyKey: in.IdempotencyKey}
			if in.Thread != "" {
				if draft.Thread, err = messageID("threadId", in.Thread); err != nil {
					return chat.Sent{}, err
				}
			}
			return talk.Send(ctx, p, draft)
		},
	})
}

func messageID(field, text string) (uuid.UUID, error) {
	return ref.ParseID(field, "message", text, "messages_list_messages")
}
