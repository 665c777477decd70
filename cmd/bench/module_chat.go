package main

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	index "github.com/postern-mcp/postern/internal/workspace/search"
)

var chatModule = module{
	name: "Chat",
	note: "A row is a message. Half are in one of 20 channels, a fifth are replies, and 20 members write. " +
		"A common word is in one message in three, an uncommon one in one in 500, and a rare one in ten messages in all.",
	seed: seedChat,
	calls: []moduleCall{
		{
			name: "all", tool: "chat_list_channels", arguments: always(`{}`),
			field: "channels", ids: `SELECT id FROM chat_channels WHERE workspace_id = $1 ORDER BY name`,
		},
		newestMessages("the busiest channel", "messages_list_messages", `{"channelId":"channel-0"}`, inChannel(0)+` AND thread_id IS NULL`, 50),
		newestMessages("a quiet channel, with replies", "messages_list_messages", `{"channelId":"channel-7","includeReplies":true}`, inChannel(7), 50),
		newestMessages("a common word", "chat_search_messages", `{"query":"renewal"}`, `text LIKE '%renewal%'`, 20),
		newestMessages("a common word in one channel", "chat_search_messages", `{"query":"renewal","channelId":"channel-7"}`, `text LIKE '%renewal%' AND `+inChannel(7), 20),
		newestMessages("an uncommon word", "chat_search_messages", `{"query":"escrow"}`, `text LIKE '%escrow%'`, 20),
		newestMessages("a rare word", "chat_search_messages", `{"query":"walrus"}`, `text LIKE '%Walrus%'`, 20),
		{
			name: "an old thread", tool: "chat_get_thread_context", arguments: always(fmt.Sprintf(`{"messageId":%q}`, messageID(4))),
			field: "messages", ids: fmt.Sprintf(`SELECT id FROM chat_messages WHERE workspace_id = $1 AND '%s' IN (id, thread_id) ORDER BY id`, messageID(4)),
		},
	},
}

func newestMessages(name, tool, arguments, condition string, limit int) moduleCall {
	return moduleCall{
		name: name, tool: tool, arguments: always(arguments),
		field: "messages", ids: fmt.Sprintf(`SELECT id FROM chat_messages WHERE workspace_id = $1 AND %s ORDER BY id DESC LIMIT %d`, condition, limit),
	}
}

func inChannel(n int) string { return fmt.Sprintf(`channel_id = '%s'`, channelID(n)) }

func channelID(n int) uuid.UUID { return uuid.MustParse(fmt.Sprintf("c%031d", n)) }

// messageID is a UUIDv7 of the nth minute of 2024, as a message's id holds its time.
func messageID(n int) (id uuid.UUID) {
	const start = 1_704_067_200_000
	binary.BigEndian.PutUint64(id[:], uint64(max(start+int64(n)*60_000, 0))<<16|0x7000)
	id[8] = 0x80
	return id
}

func seedChat(ctx context.Context, f *filled) error {
	const channels, writers, atOnce = 20, 20, 20_000
	for n := range channels {
		if err := f.exec(ctx, `INSERT INTO chat_channels (workspace_id, id, name) VALUES ($1, $2, $3)`, channelID(n), fmt.Sprint("channel-", n)); err != nil {
			return err
		}
	}
	workspace := f.owner.Workspace.ID
	_, pool := f.DB.Drivers()
	for first := 1; first <= f.rows; first += atOnce {
		var posts []index.Post
		var rows [][]any
		for n := first; n < first+atOnce && n <= f.rows; n++ {
			var thread *uuid.UUID
			top, replies := n, 0
			switch n % 5 {
			case 0:
				top, thread = n-1, new(messageID(n-1))
			case 4:
				replies = 1
			}
			post := index.Post{ID: messageID(n), Container: channelID(top % 2 * (top % 41 % channels)), Author: f.members[n%writers], Text: messageText(n, f.rows)}
			posts, rows = append(posts, post), append(rows, []any{workspace, post.ID, post.Container, thread, post.Author, post.Text, replies})
		}
		columns := []string{"workspace_id", "id", "channel_id", "thread_id", "author_id", "text", "replies"}
		if _, err := pool.CopyFrom(ctx, pgx.Identifier{"chat_messages"}, columns, pgx.CopyFromRows(rows)); err != nil {
			return err
		}
		if err := f.DB.TenantBatch(ctx, workspace, func(batch *pgx.Batch) { index.PutPosts(batch, workspace, posts...) }); err != nil {
			return err
		}
	}
	return nil
}

func messageText(n, rows int) string {
	subject := []string{"renewal", "invoice", "meeting"}[n%3]
	if n%500 == 7 {
		subject += " in escrow"
	}
	if n%max(rows/10, 1) == 1 {
		subject += " at Walrus"
	}
	return fmt.Sprintf("About the %s of account %d", subject, n%5000)
}
