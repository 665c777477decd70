package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	// MaxOverlap is how long an old secret may go on signing beside its replacement.
	MaxOverlap = 7 * 24 * time.Hour

	sealPurpose = "webhook secret"
)

type signingKey []byte

func newSigningKey() signingKey {
	key := make(signingKey, sha256.Size)
	_, _ = rand.Read(key) // it never fails
	return key
}

// text is the form that Standard Webhooks libraries take.
func (k signingKey) text() string { return "whsec_" + base64.StdEncoding.EncodeToString(k) }

func (k signingKey) sign(id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (s *Service) seal(id uuid.UUID, key signingKey) []byte {
	return s.config.Secret.Seal(sealPurpose, id.String(), key)
}

func (s *Service) unseal(id uuid.UUID, sealed []byte) (signingKey, error) {
	return s.config.Secret.Open(sealPurpose, id.String(), sealed)
}

// Rotate gives a webhook a new secret. The one that it replaces signs beside it for overlap, and any
// older one stops. Of credentials, only the one that subscribed may: another could forge its events.
func (s *Service) Rotate(ctx context.Context, p access.Principal, id uuid.UUID, overlap time.Duration) (rotated Subscribed, err error) {
	if overlap < 0 || overlap > MaxOverlap {
		return Subscribed{}, fault.New(fault.ValueInvalid, "The old secret can overlap for at most %.0f hours.", MaxOverlap.Hours())
	}
	key := newSigningKey()
	err = s.change(ctx, p, func(tx *db.Tx) error {
		w, err := own(tx, p, id)
		if err != nil {
			return err
		}
		if p.Credential != nil && p.Credential.ID != w.CredentialID {
			return fault.New(fault.AccessDenied, "Only the key or app that subscribed can rotate this secret. Its member can too, on the Webhooks page.")
		}
		err = tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`UPDATE webhooks SET secret = $2, secret_shown = true, old_secret = CASE WHEN $3 THEN secret END,
				old_secret_until = CASE WHEN $3 THEN now() + $4::interval END WHERE id = $1`, id, s.seal(id, key), overlap > 0, overlap)
		})
		if err != nil {
			return fmt.Errorf("rotate a webhook's secret: %w", err)
		}
		rotated = Subscribed{Webhook: w, Secret: key.text()}
		return w.audit(tx, p, "webhook.rotate")
	})
	return rotated, err
}
