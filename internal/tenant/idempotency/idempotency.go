// Package idempotency lets a client repeat a call whose answer it lost, without doing the work twice.
package idempotency

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Lifetime is how long a key answers with its first result.
const Lifetime = 24 * time.Hour

// The insert waits for a simultaneous call with the same key, so the select sees its result.
const claim = `
INSERT INTO idempotency_keys AS held (workspace_id, credential_id, key_hash, request_hash, created_at) VALUES ($1, $2, $3, $4, now())
ON CONFLICT (workspace_id, credential_id, key_hash) DO UPDATE SET request_hash = $4, result = NULL, created_at = now()
WHERE held.created_at < now() - $5::interval`

const thisKey = ` WHERE workspace_id = $1 AND credential_id = $2 AND key_hash = $3`

// Once runs do, unless p already did with this key: then it returns that result,
// with replayed set, and the caller checks p's rights again. The same key with
// another request is refused. The empty key always runs do.
func Once[Request, Result any](tx *db.Tx, p access.Principal, key string, request Request, do func() (Result, error)) (result Result, replayed bool, err error) {
	if key == "" {
		result, err = do()
		return result, false, err
	}
	requestHash, err := hashOf(request)
	if err != nil {
		return result, false, err
	}
	keyHash, holder := sha256.Sum256([]byte(key)), cmp.Or(p.CredentialID(), p.Member.ID)

	var firstHash, stored []byte
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(claim, p.Workspace.ID, holder, keyHash[:], requestHash, Lifetime)
		batch.Queue(`SELECT request_hash, result FROM idempotency_keys`+thisKey, p.Workspace.ID, holder, keyHash[:]).
			QueryRow(func(row pgx.Row) error { return row.Scan(&firstHash, &stored) })
	})
	switch {
	case err != nil:
		return result, false, fmt.Errorf("claim an idempotency key: %w", err)
	case !bytes.Equal(firstHash, requestHash):
		return result, false, fault.New(fault.ValueInvalid, "This idempotency_key was already used with other arguments.").
			Expecting("a new key for each new request; the same key only to repeat one.")
	case stored != nil:
		return result, true, json.Unmarshal(stored, &result)
	}

	if result, err = do(); err != nil {
		return result, false, err
	}
	if stored, err = json.Marshal(result); err != nil {
		return result, false, fmt.Errorf("encode an idempotent result: %w", err)
	}
	return result, false, tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE idempotency_keys SET result = $4`+thisKey, p.Workspace.ID, holder, keyHash[:], stored)
	})
}

// hashOf ignores the order of an object's members, which a client may change when it retries.
func hashOf[Request any](request Request) ([]byte, error) {
	hash := sha256.New()
	if err := json.MarshalWrite(hash, request, json.Deterministic(true), jsontext.ReorderRawObjects(true)); err != nil {
		return nil, fmt.Errorf("hash an idempotent request: %w", err)
	}
	return hash.Sum(nil), nil
}

// Sweep forgets the keys that are past their lifetime, in every workspace.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM idempotency_keys WHERE created_at < now() - $1::interval`, Lifetime)
	})
}
