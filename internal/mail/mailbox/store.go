package mailbox

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// State says whether a link can be used.
type State string

// The states. Unreadable is never stored, since putting the key back ends it.
const (
	Connected    State = "connected"
	Revoked      State = "revoked"
	ScopeMissing State = "scope_missing"
	Unreadable   State = "unreadable"
)

// link is a row of mailboxes.
type link struct {
	Workspace, ID, Member uuid.UUID
	Address               string
	State                 State
	SealedToken           []byte
	Scopes                []string
	LabelWeights          map[string]int
	Watched               bool
	LinkedAt, GrantedAt   time.Time
}

const linkColumns = `workspace_id, id, member_id, address, state, refresh_token, scopes, label_weights, watched, linked_at, granted_at`

func (l link) ref() string { return Ref(l.ID) }

// Ref is how the audit log names a mailbox.
func Ref(id uuid.UUID) string { return "mailbox:" + id.String() }

func selectLinks(where string) string {
	return `SELECT ` + linkColumns + ` FROM mailboxes WHERE ` + where + ` ORDER BY linked_at, id`
}

func queueLinks(links *[]link, query string, args ...any) func(*pgx.Batch) {
	return func(batch *pgx.Batch) {
		batch.Queue(query, args...).Query(func(rows pgx.Rows) (err error) {
			*links, err = pgx.CollectRows(rows, pgx.RowToStructByPos[link])
			return err
		})
	}
}

func (s *Service) readLinks(ctx context.Context, workspace uuid.UUID, where string, args ...any) (links []link, err error) {
	if err := s.db.TenantBatch(ctx, workspace, queueLinks(&links, selectLinks(where), args...)); err != nil {
		return nil, fmt.Errorf("read mailboxes: %w", err)
	}
	return links, nil
}

// deleteLinks erases links and all that is derived from them, and returns what they were.
func deleteLinks(tx *db.Tx, where string, args ...any) (links []link, err error) {
	if err := tx.Batch(queueLinks(&links, `DELETE FROM mailboxes WHERE `+where+` RETURNING `+linkColumns, args...)); err != nil {
		return nil, fmt.Errorf("erase mailboxes: %w", err)
	}
	return links, nil
}

// saveLink adds l, or gives the row with its id a new grant.
func saveLink(tx *db.Tx, l link, checkAt time.Time) error {
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`
			INSERT INTO mailboxes (`+linkColumns+`, check_at) VALUES ($1, $2, $3, $4, $5, $6, coalesce($7::text[], '{}'), $8, $9, $10, $11, $12)
			ON CONFLICT (workspace_id, id) DO UPDATE SET (state, refresh_token, scopes, granted_at, check_at) =
				(excluded.state, excluded.refresh_token, excluded.scopes, excluded.granted_at, excluded.check_at)`,
			l.Workspace, l.ID, l.Member, l.Address, string(l.State), l.SealedToken, l.Scopes, l.LabelWeights, l.Watched, l.LinkedAt, l.GrantedAt, checkAt)
	})
	if err != nil {
		return fmt.Errorf("save a mailbox: %w", err)
	}
	return nil
}

const tokenPurpose = "google refresh token"

func (s *Service) sealToken(mailbox uuid.UUID, token string) []byte {
	return s.config.Secret.Seal(tokenPurpose, mailbox.String(), []byte(token))
}

func (s *Service) openToken(mailbox uuid.UUID, sealed []byte) (string, error) {
	token, err := s.config.Secret.Open(tokenPurpose, mailbox.String(), sealed)
	return string(token), err
}
