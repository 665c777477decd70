// Package blob keeps files in Postgres, in chunks, so that one is never whole in
// memory and a slow client never holds a connection.
package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
)

const (
	// MaxSize is the most bytes in a blob.
	MaxSize = 25 << 20
	// chunkSize is a stored format: a Reader finds a byte's chunk by it.
	chunkSize = 1 << 20
	// abandonedAfter is far longer than any upload may take.
	abandonedAfter = 6 * time.Hour
)

// ErrTooLarge refuses content past MaxSize.
var ErrTooLarge = fault.New(fault.TooLarge, "A file is at most %d MB.", MaxSize>>20).
	Then("compress the file, or split it and attach each part")

// Blob is stored content. Whoever keeps one stores its ID and Size.
type Blob struct {
	Workspace, ID uuid.UUID
	Size          int64
	SHA256        []byte
}

// Put stores content, which lasts only if a transaction then calls Keep. An error from content is returned as it is.
func Put(ctx context.Context, database *db.DB, workspace uuid.UUID, content io.Reader) (Blob, error) {
	b := Blob{Workspace: workspace, ID: db.NewID()}
	if err := b.fill(ctx, database, content); err != nil {
		b.Discard(ctx, database)
		return Blob{}, err
	}
	return b, nil
}

func (b *Blob) fill(ctx context.Context, database *db.DB, content io.Reader) error {
	hash := sha256.New()
	var chunk bytes.Buffer
	for position := 0; ; position++ {
		chunk.Reset()
		size, err := chunk.ReadFrom(io.LimitReader(content, chunkSize))
		if err != nil {
			return err
		}
		if b.Size += size; b.Size > MaxSize {
			return ErrTooLarge
		}
		hash.Write(chunk.Bytes())
		err = database.TenantBatch(ctx, b.Workspace, func(batch *pgx.Batch) {
			// The commit that keeps the blob comes later in the log, and so flushes this one too.
			batch.Queue(`SELECT set_config('synchronous_commit', 'off', true)`)
			if position == 0 {
				batch.Queue(`INSERT INTO blobs (workspace_id, id) VALUES ($1, $2)`, b.Workspace, b.ID)
			}
			if size > 0 {
				batch.Queue(`INSERT INTO blob_chunks VALUES ($1, $2, $3, $4)`, b.Workspace, b.ID, position, chunk.Bytes())
			}
		})
		if err != nil {
			return fmt.Errorf("store a file: %w", err)
		}
		if size < chunkSize {
			b.SHA256 = hash.Sum(nil)
			return nil
		}
	}
}

// The count finds chunks that a crash or a failover lost after they were acknowledged.
const keep = `
UPDATE blobs SET kept = true WHERE workspace_id = $1 AND id = $2
AND $3 = (SELECT coalesce(sum(octet_length(data)), 0) FROM blob_chunks WHERE workspace_id = $1 AND blob_id = $2)`

// Keep makes b last until Delete, if tx commits.
func (b Blob) Keep(tx *db.Tx) error {
	kept := tx.Exec(keep, b.Workspace, b.ID, b.Size)
	if kept.Error == nil && kept.RowsAffected == 0 {
		return errors.New("keep a file: it is no longer whole")
	}
	return kept.Error
}

// Discard deletes b unless it was kept, even once ctx has ended. If it cannot, Sweep will.
func (b Blob) Discard(ctx context.Context, database *db.DB) {
	_ = database.TenantBatch(context.WithoutCancel(ctx), b.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM blobs WHERE workspace_id = $1 AND id = $2 AND NOT kept`, b.Workspace, b.ID)
	})
}

// Delete queues the erasure of blobs.
func Delete(batch *pgx.Batch, workspace uuid.UUID, ids []uuid.UUID) {
	batch.Queue(`DELETE FROM blobs WHERE workspace_id = $1 AND id = ANY ($2)`, workspace, ids)
}

// Sweep deletes, in every workspace, the blobs that were put and never kept.
func Sweep(ctx context.Context, database *db.DB) error {
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM blobs WHERE NOT kept AND created_at < now() - $1::interval`, abandonedAfter)
	})
}
