package triage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const verdictPurpose = "mail verdict"

// Status says whether a thread has a verdict that still holds.
type Status string

// The statuses.
const (
	Uncurated Status = "uncurated"
	Fresh     Status = "curated"
	Stale     Status = "stale" // someone has written since
)

func statusIf(stale bool) Status {
	if stale {
		return Stale
	}
	return Fresh
}

// State says what has been done about a verdict.
type State string

// The states.
const (
	Curated   State = "curated"
	Acted     State = "acted"     // a reply is drafted or sent
	Dismissed State = "dismissed" // the thread is archived or done
)

// Opinion is what an assistant makes of a thread.
type Opinion struct {
	Bucket     string   `json:"bucket"`
	Importance float64  `json:"importance"`
	Summary    string   `json:"summary,omitzero"`
	Reasoning  string   `json:"reasoning,omitzero"`
	Action     string   `json:"suggested_action,omitzero"`
	Confidence *float64 `json:"confidence,omitzero"`
}

// verdict is a row of the ledger. Its JSON is what is sealed.
type verdict struct {
	Heading
	Opinion

	// Seen are the ids of the messages that the thread had, up to the one judged.
	Seen []string  `json:"seen"`
	At   time.Time `json:"at"`

	inInbox, archived, done, replied bool
	draftID                          string
}

func (v *verdict) covers(messageID string) bool { return slices.Contains(v.Seen, messageID) }

func sealedUnder(mailboxID uuid.UUID, threadID string) string { return mailboxID.String() + threadID }

// verdicts returns those on the given threads, or all of a mailbox's if that is nil, by thread.
func (s *Service) verdicts(ctx context.Context, box *mailbox.Mailbox, threadIDs []string) (map[string]*verdict, error) {
	query, args := `SELECT thread_id, sealed, in_inbox, archived, done, replied, draft_id FROM mail_verdicts
		WHERE workspace_id = $1 AND mailbox_id = $2 AND expires_at > now()`, []any{box.Workspace, box.ID}
	if threadIDs != nil {
		query, args = query+` AND thread_id = ANY($3)`, append(args, threadIDs)
	}
	found := map[string]*verdict{}
	err := s.db.TenantBatch(ctx, box.Workspace, func(batch *pgx.Batch) {
		batch.Queue(query, args...).Query(func(rows pgx.Rows) error {
			var row verdict
			var sealed []byte
			_, err := pgx.ForEachRow(rows, []any{&row.ThreadID, &sealed, &row.inInbox, &row.archived, &row.done, &row.replied, &row.draftID}, func() error {
				v := row
				// What a retired key sealed reads as not yet judged.
				if plain, err := s.secret.Open(verdictPurpose, sealedUnder(box.ID, v.ThreadID), sealed); err == nil && json.Unmarshal(plain, &v) == nil {
					found[v.ThreadID] = &v
				}
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	return found, nil
}

// Drafted notes a reply to a thread, in the transaction that records the draft.
func Drafted(tx *db.Tx, mailboxID uuid.UUID, threadID, draftID string) error {
	return tx.Exec(`UPDATE mail_verdicts SET draft_id = ? WHERE mailbox_id = ? AND thread_id = ?`, draftID, mailboxID, threadID).Error
}

// Discarded undoes Drafted.
func Discarded(tx *db.Tx, mailboxID uuid.UUID, draftID string) error {
	return tx.Exec(`UPDATE mail_verdicts SET draft_id = '' WHERE mailbox_id = ? AND draft_id = ?`, mailboxID, draftID).Error
}

// Sent notes that a drafted reply has gone out.
func Sent(tx *db.Tx, mailboxID uuid.UUID, draftID string) error {
	return tx.Exec(`UPDATE mail_verdicts SET draft_id = '', replied = true WHERE mailbox_id = ? AND draft_id = ?`, mailboxID, draftID).Error
}

// Sweep deletes the verdicts that are older than inbox.Retention.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) { batch.Queue(`DELETE FROM mail_verdicts WHERE expires_at <= now()`) })
}
