package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

const (
	// batchSize is how many messages are fetched together, and announced in one transaction.
	batchSize = 25
	// resyncLimit is how many of the newest messages are announced after a gap.
	resyncLimit = 100
	// resyncSlack allows for mail that Gmail dated before it reached the history.
	resyncSlack = time.Hour
)

// run is one sync of one mailbox.
type run struct {
	*Service
	lease

	box *mailbox.Mailbox
	// missed is why a message could not be fetched. The rest go on, but the history id stays before it.
	missed error
}

func (r *run) catchUp(ctx context.Context) error {
	if r.historyID == nil {
		return r.resync(ctx)
	}
	began := r.now()
	query := backend.HistoryQuery{After: *r.historyID, OnlyAdded: true, Limit: backend.MaxPage}
	for {
		history, err := r.box.ListHistory(ctx, query)
		if errors.Is(err, backend.ErrHistoryExpired) {
			return r.resync(ctx)
		} else if err != nil {
			return err
		}
		ids, arrived := arrivals(history)
		if err := r.announce(ctx, ids, arrived); err != nil {
			return err
		}
		if query.PageToken = history.NextPageToken; query.PageToken == "" {
			return r.advance(ctx, history.HistoryID, began)
		}
	}
}

// arrivals returns the messages that may have come to the inbox, and so not the owner's drafts and sends.
// History need not give a message's labels, so arrived decides once it has been fetched.
func arrivals(history backend.History) (ids []string, arrived func(backend.Message) bool) {
	certain := map[string]bool{}
	for _, change := range history.Changes {
		for _, m := range change.Added {
			if m.Has(backend.LabelInbox) {
				certain[m.ID] = true
			}
			if certain[m.ID] || len(m.LabelIDs) == 0 {
				ids = append(ids, m.ID)
			}
		}
	}
	return ids, func(m backend.Message) bool { return certain[m.ID] || m.Has(backend.LabelInbox) }
}

// resync announces the newest of what arrived while there was no history to follow, and then the gap.
func (r *run) resync(ctx context.Context) error {
	// Whatever arrives after this history id is found from it, whether or not the list has it too.
	began := r.now()
	profile, err := r.box.Profile(ctx)
	if err != nil {
		return err
	}
	since := r.syncedAt.Add(-resyncSlack)
	page, err := r.box.ListMessages(ctx, backend.Query{
		LabelIDs: []string{backend.LabelInbox}, Search: fmt.Sprintf("after:%d", since.Unix()), Limit: resyncLimit,
	})
	if err != nil {
		return err
	}
	var ids []string
	for _, m := range slices.Backward(page.Items) {
		ids = append(ids, m.ID)
	}
	// Gmail's dates are in milliseconds.
	isNew := func(m backend.Message) bool { return !m.Received.Before(r.startedAt.Truncate(time.Millisecond)) }
	if err := r.announce(ctx, ids, isNew); err != nil {
		return err
	}
	return r.advance(ctx, profile.HistoryID, began, sourceOf(r.box).Gap(r.config.Secret))
}

func sourceOf(box *mailbox.Mailbox) event.Mailbox {
	return event.Mailbox{Workspace: box.Workspace, Member: box.Member, ID: box.ID, Address: box.Address}
}

// advance stores a history id up to which every message has been announced.
func (r *run) advance(ctx context.Context, historyID uint64, at time.Time, events ...event.Event) error {
	if r.missed != nil {
		return r.missed
	}
	return r.commit(ctx, func(tx *db.Tx) error {
		return event.EmitWith(tx, func(batch *pgx.Batch) {
			batch.Queue(`UPDATE watches SET history_id = $2, synced_at = $3 WHERE mailbox_id = $1`, r.Mailbox, historyID, at)
		}, events...)
	})
}

// announce emits an event for each of the messages that has had none, in order, as far as the quota goes.
func (r *run) announce(ctx context.Context, ids []string, isNew func(backend.Message) bool) error {
	ids, err := r.unseen(ctx, ids)
	if err != nil {
		return err
	}
	for len(ids) > 0 {
		fit, err := r.box.Spares(ctx, mailbox.CostOfMessage(backend.Metadata))
		if err != nil {
			return err
		}
		if fit == 0 {
			return r.box.Exhausted()
		}
		n := min(len(ids), fit, batchSize)
		if err := r.announceBatch(ctx, ids[:n], isNew); err != nil {
			return err
		}
		ids = ids[n:]
	}
	return nil
}

// unseen also drops repeats, which history may hold.
func (r *run) unseen(ctx context.Context, ids []string) (unseen []string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = r.db.TenantBatch(ctx, r.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT id FROM unnest($2::text[]) WITH ORDINALITY listed (id, place)
			WHERE NOT EXISTS (SELECT FROM watched_messages WHERE mailbox_id = $1 AND message_id = id)
			GROUP BY id ORDER BY min(place)`, r.Mailbox, ids,
		).Query(func(rows pgx.Rows) (err error) {
			unseen, err = pgx.CollectRows(rows, pgx.RowTo[string])
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("look up watched messages: %w", err)
	}
	return unseen, nil
}

func (r *run) announceBatch(ctx context.Context, ids []string, isNew func(backend.Message) bool) error {
	var (
		seen    []string
		arrived []backend.Message
		missed  error
	)
	fetch := func(id string) (backend.Message, error) {
		return r.box.GetMessage(ctx, id, backend.Metadata, inbox.SummaryHeaders()...)
	}
	for i, got := range inbox.Together(ids, fetch) {
		switch {
		case got.Gone(): // deleted since, so there is nothing to tell
		case got.Err != nil:
			missed = cmp.Or(missed, got.Err)
			continue
		case isNew(got.Value):
			arrived = append(arrived, got.Value)
		}
		seen = append(seen, ids[i])
	}
	if len(seen) == 0 && len(ids) == batchSize {
		return missed // it is not one bad message: Gmail is down
	}
	r.missed = cmp.Or(r.missed, missed)

	events := make([]event.Event, len(arrived))
	for i, m := range r.config.Inbox.Warm(ctx, r.box, arrived...) {
		events[i] = sourceOf(r.box).Received(r.config.Secret, event.Message{
			Untrusted: inbox.UntrustedSnippets,

			ID: m.ID, ThreadID: m.ThreadID, LabelIDs: arrived[i].LabelIDs, From: m.From, Subject: m.Subject, Snippet: m.Snippet, Date: m.Date.Format(time.RFC3339),
		})
	}
	return r.commit(ctx, func(tx *db.Tx) error {
		return event.EmitWith(tx, func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO watched_messages SELECT $1, $2, unnest($3::text[]), $4`, r.Workspace, r.Mailbox, seen, r.now())
		}, events...)
	})
}
