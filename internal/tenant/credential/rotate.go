package credential

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Rotation describes the replacement of a key's secret.
type Rotation struct {
	// Overlap is how long earlier secrets go on working. It never prolongs one.
	Overlap time.Duration
	// Lifetime, unless zero, gives the key a new expiry, counted from now.
	// Zero keeps the expiry, unless that is later than policy allows.
	Lifetime time.Duration
	// Replaces is optionally the hint of the secret to replace, so that a form
	// sent twice does not end the secret that it has just shown.
	Replaces string
}

// Rotate gives an active key a new secret, and keeps its id, access and history.
// Only someone who speaks for the key's member may, since they are shown the secret.
func (s *Service) Rotate(ctx context.Context, p access.Principal, id uuid.UUID, rotation Rotation) (issued Issued, err error) {
	if rotation.Overlap < 0 || rotation.Overlap > MaxOverlap {
		return Issued{}, fault.New(fault.ValueInvalid, "The old key can go on working for at most 7 days.").On("overlap")
	}
	err = roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		c, err := find(r, id)
		if err != nil {
			return err
		}
		if err := c.RequireRotatable(r.Actor); err != nil {
			return err
		}
		if rotation.Replaces != "" && rotation.Replaces != c.Hint() {
			return fault.New(fault.Conflict, "This key has been rotated since you opened the page, and the new one is shown only once.")
		}
		if err := retireSecrets(r, c, rotation.Overlap); err != nil {
			return err
		}
		if err := renew(r, id, rotation.Lifetime); err != nil {
			return err
		}
		issued, err = issue(r, id, "key.rotate")
		return err
	})
	return issued, err
}

// RequireRotatable refuses unless p may rotate c.
func (c Credential) RequireRotatable(p access.Principal) error {
	switch {
	case !SpeaksFor(p, c.Member):
		return errNotYours
	case c.Kind != Key || c.Status != Active:
		return fault.New(fault.Conflict, "Only an active key can be rotated. Make a new one instead.")
	}
	return nil
}

func retireSecrets(r *roster.Roster, c Credential, overlap time.Duration) error {
	// The key's present expiry is a bound too, or renewing the key would prolong its old secret.
	err := r.Tx.Exec(`UPDATE credential_secrets SET expires_at = least(expires_at, ?, now() + make_interval(secs => ?)) WHERE credential_id = ?`,
		c.ExpiresAt, overlap.Seconds(), c.ID).Error
	if err != nil {
		return fmt.Errorf("retire a key's secrets: %w", err)
	}
	return r.Tx.Exec(`DELETE FROM credential_secrets s WHERE credential_id = ? AND NOT `+secretLives, c.ID).Error
}

func renew(r *roster.Roster, id uuid.UUID, lifetime time.Duration) error {
	policy := r.Actor.Policy
	if lifetime == 0 {
		if policy.MaxKeyDays == 0 {
			return nil
		}
		longest := db.Now().Add(time.Duration(policy.MaxKeyDays) * Day)
		return r.Tx.Exec(`UPDATE credentials SET expires_at = least(expires_at, ?) WHERE id = ?`, longest, id).Error
	}
	expires, err := expiry(policy, lifetime)
	if err != nil {
		return err
	}
	return r.Tx.Exec(`UPDATE credentials SET expires_at = ? WHERE id = ?`, expires, id).Error
}

// EndOverlap stops a key's replaced secrets at once, and leaves its newest working.
// Whoever may revoke the key may do this.
func (s *Service) EndOverlap(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		c, err := find(r, id)
		if err != nil || c.Kind != Key || len(c.Secrets) < 2 {
			return err
		}
		if err := r.Tx.Exec(`DELETE FROM credential_secrets WHERE credential_id = ? AND expires_at IS NOT NULL`, id).Error; err != nil {
			return fmt.Errorf("end a key's overlap: %w", err)
		}
		return r.Audit("key.end_overlap", c.Ref())
	})
}
