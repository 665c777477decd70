package credential

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Revoke ends a credential from its next request. Its member may, and so may
// anyone who manages credentials. A repeat changes nothing.
func (s *Service) Revoke(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		c, err := find(r, id)
		if err != nil || c.Status == Revoked {
			return err
		}
		return End(r, c, RevokedByPerson)
	})
}

// The functions below are steps in a change to members or roles, which has authorised itself.

// End revokes c. Its secrets' hashes stay, so that an attempt to use one can be audited.
func End(r *roster.Roster, c Credential, why Reason) error {
	err := r.Tx.Exec(`UPDATE credentials SET revoked_at = now(), revoked_for = ?, revoked_by = ? WHERE id = ?`,
		why, db.NullID(r.Actor.Member.ID), c.ID).Error
	if err != nil {
		return fmt.Errorf("revoke %s: %w", c.Ref(), err)
	}
	return r.Audit(string(c.Kind)+".revoke", c.Ref(), c.Member.Ref())
}

// HeldBy returns a member's active credentials.
func HeldBy(r *roster.Roster, member uuid.UUID) ([]Credential, error) {
	return load(r, roster.Where(credentialLives+" AND c.member_id = ?", member))
}

// ShownTo returns the active credentials of service members whose secret a member has seen.
func ShownTo(r *roster.Roster, member uuid.UUID) ([]Credential, error) {
	return load(r, roster.Where(credentialLives+` AND c.member_id <> ? AND c.id IN (
		SELECT credential_id FROM credential_secrets s WHERE issued_to = ? AND `+secretLives+`)`, member, member))
}

// ReleaseRole takes a role off the credentials that have ended, so that it can be
// deleted. An active one keeps it, and the foreign key then refuses: losing it would widen the credential.
// One that has only expired is closed for good, since a refresh that began in time could still renew it.
func ReleaseRole(r *roster.Roster, role uuid.UUID) error {
	return r.Tx.Exec(`
		UPDATE credentials c SET role_id = NULL, revoked_at = coalesce(revoked_at, expires_at) WHERE role_id = ? AND NOT (`+credentialLives+`)`, role).Error
}
