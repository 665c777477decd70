package pdf

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
)

const (
	// An unsigned session ends after idleDays without a change, and after mostDays in any case.
	idleDays = 7
	mostDays = 29
	// maxSessions is how many unsigned sessions a credential has.
	maxSessions = 100
)

// Sweep deletes, in every workspace, the unsigned sessions that have expired or whose credential has ended.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
			DELETE FROM pdf_sessions s USING credentials c WHERE (c.workspace_id, c.id) = (s.workspace_id, s.credential_id) AND state <> 'signed'
			AND (c.revoked_at IS NOT NULL OR s.used_at < now() - make_interval(days => $1) OR s.created_at < now() - make_interval(days => $2))`,
			idleDays, mostDays)
	})
}

var errTooMany = fault.New(fault.Throttled, "This credential has %d PDFs with edits that are not yet exported.", maxSessions).Then("pdf_export")

// makeRoom ends a credential's oldest session that has nothing to lose, if it has all that it may.
func makeRoom(tx *db.Tx, credential uuid.UUID) error {
	var count int
	if err := tx.Raw(`SELECT count(*) FROM pdf_sessions WHERE credential_id = ? AND state <> 'signed'`, credential).Scan(&count).Error; err != nil {
		return fmt.Errorf("count PDF sessions: %w", err)
	}
	if count < maxSessions {
		return nil
	}
	ended := tx.Exec(`
		DELETE FROM pdf_sessions WHERE id IN (
			SELECT id FROM pdf_sessions WHERE credential_id = ? AND state <> 'signed' AND spare AND NOT (`+waits+`)
			ORDER BY used_at LIMIT ? FOR UPDATE SKIP LOCKED)`, credential, count-maxSessions+1)
	if ended.Error == nil && ended.RowsAffected == 0 {
		return errTooMany
	}
	return ended.Error
}

// HeldBy counts the unsigned PDFs that a member's removal ends, and the signed ones that it puts out of reach.
func (s *Service) HeldBy(tx *db.Tx, member uuid.UUID) (held []account.Held, err error) {
	var count struct{ Unsigned, Signed int }
	err = tx.Raw(`SELECT count(*) FILTER (WHERE state <> 'signed') AS unsigned, count(*) FILTER (WHERE state = 'signed') AS signed
		FROM pdf_sessions WHERE member_id = ?`, member).Scan(&count).Error
	if count.Unsigned > 0 {
		held = append(held, account.Held{Kind: "PDF forms", Name: english.Plural(count.Unsigned, "unsigned form", "")})
	}
	if count.Signed > 0 {
		held = append(held, account.Held{
			Kind: "Kept, but nobody can open them afterwards. Download any that are needed first.",
			Name: "Access to " + english.Plural(count.Signed, "signed PDF", ""),
		})
	}
	return held, err
}

// Release deletes the unsigned ones.
func (s *Service) Release(tx *db.Tx, _ access.Principal, member uuid.UUID) error {
	return tx.Exec(`DELETE FROM pdf_sessions WHERE member_id = ? AND state <> 'signed'`, member).Error
}
