package inbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

// The cache is never asked what a mailbox holds: every answer starts from a listing at Gmail.
// A message's content cannot change under its id, and a thread's cannot under its history id.

const (
	cachePurpose = "mail cache"
	storeTimeout = 5 * time.Second
)

// shelf is one kind of cached value.
type shelf[T any] string

const (
	summaries shelf[Summary] = "m"
	outlines  shelf[Outline] = "t"
)

// load returns the values that the cache has for ids, in one round trip.
func (k shelf[T]) load(ctx context.Context, s *Service, box *mailbox.Mailbox, ids []string) (map[string]T, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = string(k) + id
	}
	found := make(map[string]T, len(ids))
	err := s.db.TenantBatch(ctx, box.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT key, sealed FROM mail_cache WHERE workspace_id = $1 AND mailbox_id = $2 AND key = ANY($3) AND expires_at > now()`,
			box.Workspace, box.ID, keys).Query(func(rows pgx.Rows) error {
			var key string
			var sealed []byte
			_, err := pgx.ForEachRow(rows, []any{&key, &sealed}, func() error {
				var value T
				// What a retired key sealed is fetched again.
				if plain, err := s.secret.Open(cachePurpose, box.ID.String()+key, sealed); err == nil && json.Unmarshal(plain, &value) == nil {
					found[key[len(k):]] = value
				}
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the mail cache: %w", err)
	}
	return found, nil
}

// parcel is values on their way into the cache, by key.
type parcel map[string]any

func (k shelf[T]) add(to parcel, id string, value T) { to[string(k)+id] = value }

// The lock makes a disconnect either wait for these rows and erase them, or leave none to write.
const storeCached = `
INSERT INTO mail_cache (workspace_id, mailbox_id, key, sealed, expires_at)
SELECT box.workspace_id, box.id, unnest($3::text[]), unnest($4::bytea[]), $5
FROM (SELECT workspace_id, id FROM mailboxes WHERE workspace_id = $1 AND id = $2 FOR KEY SHARE) AS box
ON CONFLICT (workspace_id, mailbox_id, key) DO UPDATE SET sealed = excluded.sealed, expires_at = excluded.expires_at`

// store keeps what was paid for, even if the caller has left. A failure costs only quota, so it fails no answer.
func (s *Service) store(ctx context.Context, box *mailbox.Mailbox, values parcel) {
	if len(values) == 0 {
		return
	}
	keys := slices.Sorted(maps.Keys(values)) // so that two writers cannot deadlock
	sealed := make([][]byte, len(keys))
	for i, key := range keys {
		plain, _ := json.Marshal(values[key], jsontext.AllowInvalidUTF8(true)) // what fails here fails to load, and is fetched again
		sealed[i] = s.secret.Seal(cachePurpose, box.ID.String()+key, plain)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	err := s.db.TenantBatch(ctx, box.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT set_config('synchronous_commit', 'off', true)`)
		batch.Queue(storeCached, box.Workspace, box.ID, keys, sealed, db.Now().Add(Retention))
	})
	if err != nil {
		s.log.WarnContext(ctx, "the mail cache was not written", "mailbox", box.ID, "error", err)
	}
}

// Sweep deletes what the cache has held for Retention.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) { batch.Queue(`DELETE FROM mail_cache WHERE expires_at <= now()`) })
}
