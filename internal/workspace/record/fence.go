package record

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// A cached schema may be out of date by the time that it is used. Writers share a lock that a
// change of schema takes alone, and check the version under it. Queries take no lock: they check
// the version after their statement, in the same round trip, and run again if it has moved.

const (
	schemaLock    = `hashtextextended('schema ' || $1::uuid, 0)`
	schemaVersion = `SELECT schema_version FROM workspaces WHERE id = $1`

	// writerPatience is how long a write waits for a change of schema to end.
	writerPatience = 5 * time.Second
	writerPause    = 25 * time.Millisecond
	maxRereads     = 10
)

var (
	errSchemaMoved = errors.New("the schema has changed")

	errSchemaChanging = fault.New(fault.Conflict, "The workspace's schema is being changed, and nothing was done. Try again in a minute.")
)

// underSchema runs fn in a transaction during which the schema stays the one that fn is given.
// It waits without a connection, or a long change would leave none for readers.
func (s *Service) underSchema(ctx context.Context, p access.Principal, fn func(*writer) error) error {
	for deadline := time.Now().Add(writerPatience); ; {
		err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
			sch, err := s.holdSchema(tx, p.Workspace.ID)
			if err != nil {
				return err
			}
			return fn(newWriter(tx, p, sch))
		})
		if !errors.Is(err, errSchemaChanging) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(writerPause):
		}
	}
}

func (s *Service) holdSchema(tx *db.Tx, workspace uuid.UUID) (*schema, error) {
	var held bool
	var version int64
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT pg_try_advisory_xact_lock_shared(`+schemaLock+`)`, workspace).QueryRow(func(row pgx.Row) error { return row.Scan(&held) })
		// A statement of its own, so that it sees whatever committed before the lock was had.
		batch.Queue(schemaVersion, workspace).QueryRow(func(row pgx.Row) error { return row.Scan(&version) })
	})
	if err != nil {
		return nil, fmt.Errorf("hold the schema: %w", err)
	}
	if !held {
		return nil, errSchemaChanging
	}
	if cached, ok := s.schemas.Get(workspace); ok && cached.version == version {
		return cached, nil
	}
	return s.load(workspace, tx.Batch)
}

// checkedSend returns a way to send reads that fails if they may have met a schema other than sch.
func (s *Service) checkedSend(ctx context.Context, workspace uuid.UUID, sch *schema) func(func(*pgx.Batch)) error {
	return func(queue func(*pgx.Batch)) error {
		var version int64
		err := s.db.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
			queue(batch)
			batch.Queue(schemaVersion, workspace).QueryRow(func(row pgx.Row) error { return row.Scan(&version) })
		})
		if err == nil && version != sch.version {
			return errSchemaMoved
		}
		return err
	}
}

// reread runs read again while it fails under a schema that has since changed.
// Any failure counts, because a statement on a dropped column never reaches its check.
func reread[T any](ctx context.Context, s *Service, p access.Principal, read func(access.Principal) (T, error)) (none T, _ error) {
	for range maxRereads {
		result, err := read(p)
		if err == nil || fault.CodeOf(err) != "" {
			return result, err
		}
		latest, loadErr := s.load(p.Workspace.ID, func(queue func(*pgx.Batch)) error { return s.db.TenantBatch(ctx, p.Workspace.ID, queue) })
		if loadErr != nil || latest.version == p.Workspace.SchemaVersion {
			return none, err
		}
		p.Workspace.SchemaVersion = latest.version
	}
	return none, errSchemaChanging
}
