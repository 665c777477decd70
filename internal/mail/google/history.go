package google

import (
	"context"
	"errors"
	"time"

	"google.golang.org/api/gmail/v1"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// ListHistory is history.list.
func (a *Account) ListHistory(ctx context.Context, q backend.HistoryQuery) (backend.History, error) {
	r := a.client.users.History.List(me).StartHistoryId(q.After)
	if q.OnlyAdded {
		r = r.HistoryTypes("messageAdded")
	}
	if q.Limit > 0 {
		r = r.MaxResults(int64(min(q.Limit, backend.MaxPage)))
	}
	if q.PageToken != "" {
		r = r.PageToken(q.PageToken)
	}
	const fields = "history(id,messagesAdded,labelsAdded),nextPageToken,historyId"
	history, err := call(ctx, a, brief, r, fields, func(r *gmail.ListHistoryResponse) (backend.History, error) {
		changes, err := each(r.History, toChange)
		return backend.History{Changes: changes, NextPageToken: r.NextPageToken, HistoryID: r.HistoryId}, err
	})
	if errors.Is(err, backend.ErrNotFound) {
		err = &backend.Error{Kind: backend.ErrHistoryExpired, Detail: "404"}
	}
	return history, err
}

// Watch is users.watch.
func (a *Account) Watch(ctx context.Context, topic string) (backend.Watch, error) {
	r := a.client.users.Watch(me, &gmail.WatchRequest{TopicName: topic, LabelIds: []string{backend.LabelInbox}, LabelFilterBehavior: "include"})
	return call(ctx, a, brief, r, "historyId,expiration", func(w *gmail.WatchResponse) (backend.Watch, error) {
		return backend.Watch{HistoryID: w.HistoryId, ExpiresAt: time.UnixMilli(w.Expiration).UTC()}, nil
	})
}

// StopWatch is users.stop.
func (a *Account) StopWatch(ctx context.Context) error {
	return a.do(ctx, brief, func(ctx context.Context) error { return a.client.users.Stop(me).Context(ctx).Do() })
}
