package pdf

import (
	"context"
	"fmt"
	"strconv"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Former is a removed member whose signed documents are still kept. Nobody can open them, so it names none.
type Former struct {
	ID          uuid.UUID
	Name, Email string
	Documents   int
	Size        int64
}

func clearsUp(p access.Principal) bool {
	return p.Credential == nil && p.IsAdmin() && p.May(access.ManageMembers)
}

// FormerMembers returns the first ListSize of them to have left. To anyone but an admin who manages members, there are none.
func (s *Service) FormerMembers(ctx context.Context, p access.Principal) (former []Former, err error) {
	if !clearsUp(p) {
		return nil, nil
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT m.id, m.name, m.email, count(*), sum(original_size + octet_length(appendix))::bigint
			FROM members m JOIN pdf_sessions s ON (s.workspace_id, s.member_id) = (m.workspace_id, m.id)
			WHERE m.removed_at IS NOT NULL AND state = 'signed' GROUP BY m.workspace_id, m.id ORDER BY m.removed_at, m.id LIMIT $1`, ListSize,
		).Query(func(rows pgx.Rows) (err error) {
			former, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Former])
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("count former members' PDFs: %w", err)
	}
	return former, nil
}

// DeleteFormer is Delete for all that a removed member left.
func (s *Service) DeleteFormer(ctx context.Context, p access.Principal, member uuid.UUID) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		if !clearsUp(r.Actor) {
			return fault.New(fault.AccessDenied, "Only an admin who manages members can delete a former member's documents.")
		}
		deleted := r.Tx.Exec(`DELETE FROM pdf_sessions WHERE member_id = (SELECT id FROM members WHERE id = ? AND removed_at IS NOT NULL)`, member)
		switch {
		case deleted.Error != nil:
			return fmt.Errorf("delete a former member's PDFs: %w", deleted.Error)
		case deleted.RowsAffected == 0:
			return fault.New(fault.NotFound, "No such former member has documents here.")
		}
		return r.AuditDetails("pdf.delete_former", audit.Is("documents", strconv.FormatInt(deleted.RowsAffected, 10)), roster.Member{ID: member}.Ref())
	})
}
