package credential

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
)

// Token is an access token as the authorisation server sees it.
type Token struct {
	WorkspaceID, ConnectionID uuid.UUID
	ClientID                  string
	ExpiresAt                 time.Time
}

// FindToken returns the unexpired access token with that digest, or an error for
// which db.IsNoRows holds. Its connection may have ended. tx may be unscoped.
func FindToken(tx *db.Tx, digest secret.Digest) (token Token, err error) {
	err = tx.Table("credential_secrets s").
		Joins("JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)").
		Where("s.hash = ? AND c.kind = ? AND "+secretLives, digest, Connection).
		Select("c.workspace_id, c.id AS connection_id, c.client_id, s.expires_at").Take(&token).Error
	return token, err
}

// SweepTokens deletes every workspace's access tokens that expired over a day ago.
// A connection that is in use deletes its own.
func SweepTokens(tx *db.Tx) error {
	err := tx.Exec(`
		DELETE FROM credential_secrets s USING credentials c
		WHERE (c.workspace_id, c.id) = (s.workspace_id, s.credential_id) AND c.kind = ? AND s.expires_at < now() - interval '1 day'`, Connection).Error
	if err != nil {
		return fmt.Errorf("sweep access tokens: %w", err)
	}
	return nil
}
