package credential

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	tokensPerRead = 500
	readTimeout   = 10 * time.Second
)

// Time alone ends a token at either expiry, or when it turns a day older than policy allows.
const findTimeLeft = `
SELECT s.hash, least(s.expires_at, c.expires_at, s.created_at + (date_part('day', now() - s.created_at) + 1) * interval '1 day') - now()
FROM credential_secrets s
JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)
WHERE s.hash = ANY($1)`

// standing is what a working token acts as, and how long that is sure to hold if nothing is changed.
type standing struct {
	principal access.Principal
	left      time.Duration
}

// readStandings is Authenticate for many tokens in one round trip, without counting as a use.
// It leaves out those that Authenticate would refuse, so that one bad row cannot hold up the rest.
func readStandings(ctx context.Context, database *db.DB, tokens []secret.Digest) (map[secret.Digest]standing, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	rows, hashes := make([]principalRow, len(tokens)), make([][]byte, len(tokens))
	left := make(map[secret.Digest]time.Duration, len(tokens))
	err := database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		for i := range tokens {
			hashes[i] = tokens[i][:]
			batch.Queue(findPrincipal, hashes[i]).QueryRow(rows[i].scan)
		}
		batch.Queue(findTimeLeft, hashes).Query(func(found pgx.Rows) error {
			var hash []byte
			var duration time.Duration
			_, err := pgx.ForEachRow(found, []any{&hash, &duration}, func() error {
				left[secret.Digest(hash)] = duration
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read what tokens act as: %w", err)
	}

	standings := make(map[secret.Digest]standing, len(tokens))
	for i, token := range tokens {
		if !rows[i].exists {
			continue
		}
		if p, err := rows[i].principal(); err == nil {
			standings[token] = standing{principal: p, left: left[token]}
		}
	}
	return standings, nil
}
