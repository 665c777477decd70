package credential

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// A live connection's access tokens expire as a matter of course, so those are left out.
const findEnded = `
SELECT c.workspace_id, c.member_id, c.id, c.revoked_at IS NOT NULL
FROM credential_secrets s
JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)
WHERE s.hash = $1 AND (c.kind = 'key' OR NOT (` + credentialLives + `))`

// refuseDead returns errBadToken, having audited the attempt if the token was
// once good. One that never was belongs to no workspace, and leaves no entry.
func (s *Service) refuseDead(ctx context.Context, hash secret.Digest) error {
	p := access.Principal{Credential: &access.Credential{}}
	var known, revoked bool
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(findEnded, hash[:]).Query(func(rows pgx.Rows) error {
			tag, err := pgx.ForEachRow(rows, []any{&p.Workspace.ID, &p.Member.ID, &p.Credential.ID, &revoked}, func() error { return nil })
			known = tag.RowsAffected() > 0
			return err
		})
	})
	switch {
	case err != nil:
		return fmt.Errorf("authenticate: %w", err)
	case !known:
		return errBadToken
	case revoked:
		return s.rebuff(ctx, p, audit.CredentialRevoked, errBadToken)
	default:
		return s.rebuff(ctx, p, audit.CredentialExpired, errBadToken)
	}
}

// rebuff returns refusal once it is in the audit log.
func (s *Service) rebuff(ctx context.Context, p access.Principal, code fault.Code, refusal error) error {
	if err := s.log.Rebuff(ctx, p, code); err != nil {
		return err
	}
	return refusal
}
