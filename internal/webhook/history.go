package webhook

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const historyPage = 25

// Delivery is one event on its way to one webhook.
type Delivery struct {
	ID        uuid.UUID
	Type      event.Type
	At        time.Time
	Delivered bool
	// Due is when it is next tried. It is nil once it is delivered or given up.
	Due *time.Time
	// Attempts are the latest, oldest first.
	Attempts []Attempt
	// Body is empty if it can no longer be decrypted.
	Body []byte
}

// HistoryQuery asks for a page of deliveries, newest first.
type HistoryQuery struct {
	Undelivered bool
	// Before, unless nil, is the Next of the previous page.
	Before uuid.UUID
}

// History is a webhook with a page of its deliveries.
type History struct {
	Listed

	// Linked are its member's mailboxes, whether it covers them or not.
	Linked     []Mailbox
	Deliveries []Delivery
	// Next is nil on the last page.
	Next uuid.UUID
}

// History returns a webhook that p runs, with those of its events that p may read.
func (s *Service) History(ctx context.Context, p access.Principal, id uuid.UUID, q HistoryQuery) (history History, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		w, err := own(r.Tx, r.Actor, id)
		if err != nil {
			return err
		}
		listed, err := withCredentials(r, []Webhook{w})
		if len(listed) == 0 {
			return cmp.Or[error](err, errNoWebhook)
		}
		if err := countBacklogs(r, listed); err != nil {
			return err
		}
		history.Listed = listed[0]
		if history.Linked, err = s.config.Mailboxes(r.Tx, w.MemberID); err != nil {
			return err
		}
		return s.readDeliveries(r, q, &history)
	})
	return history, err
}

func (s *Service) readDeliveries(r *roster.Roster, q HistoryQuery, history *History) error {
	condition := `true`
	if q.Undelivered {
		condition = `due_at IS NOT NULL`
	}
	err := r.Tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT id, type, object, data, due_at IS NULL, nullif(due_at, 'infinity'), attempts FROM webhook_deliveries
			WHERE webhook_id = $1 AND id < $2 AND `+condition+` ORDER BY id DESC LIMIT $3`, history.ID, cmp.Or(q.Before, uuid.Max), historyPage+1,
		).Query(func(rows pgx.Rows) error {
			var e stored
			for n := 0; rows.Next(); n++ {
				if n == historyPage {
					history.Next = e.id
					break
				}
				var d Delivery
				if err := rows.Scan(&e.id, &e.kind, &e.object, &e.data, &d.Delivered, &d.Due, &d.Attempts); err != nil {
					return err
				}
				if mayRead(r.Actor, e.kind, e.object) {
					d.ID, d.Type, d.At = e.id, e.kind, e.at()
					d.Body, _ = s.body(r.Actor, e)
					history.Deliveries = append(history.Deliveries, d)
				}
			}
			return rows.Err()
		})
	})
	if err != nil {
		return fmt.Errorf("read deliveries: %w", err)
	}
	return nil
}
