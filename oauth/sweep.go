package oauth

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// Sweep deletes expired codes, tokens and clients, and the pairs that were kept for a grace now over.
// Nothing waits for it: every look-up ignores what has expired.
func Sweep(ctx context.Context, database *db.DB) error {
	// A transaction each, so that the sweep never holds one table's rows while a refresh holds another's.
	for _, step := range []func(*db.Tx) error{
		func(tx *db.Tx) error { return tx.Exec(`DELETE FROM oauth_tokens WHERE expires_at <= now()`).Error },
		func(tx *db.Tx) error {
			return tx.Exec(`UPDATE oauth_tokens SET successor = NULL WHERE successor IS NOT NULL AND spent_at <= now() - make_interval(secs => ?)`,
				refreshGrace.Seconds()).Error
		},
		func(tx *db.Tx) error { return tx.Exec(`DELETE FROM oauth_clients WHERE expires_at <= now()`).Error },
		trimUnusedClients,
		credential.SweepTokens,
	} {
		if err := database.Unscoped(ctx, step); err != nil {
			return fmt.Errorf("sweep what OAuth has left: %w", err)
		}
	}
	return nil
}

// trimUnusedClients keeps the newest, because a member approves a real client within minutes.
func trimUnusedClients(tx *db.Tx) error {
	return tx.Exec(`
		WITH unused AS (SELECT id, expires_at FROM oauth_clients WHERE fresh_until IS NULL AND expires_at <= now() + make_interval(secs => ?))
		DELETE FROM oauth_clients WHERE (id, expires_at) IN (SELECT * FROM unused ORDER BY expires_at DESC OFFSET ?)`,
		unusedClientLifetime.Seconds(), maxUnusedClients).Error
}
