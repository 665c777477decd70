package blob

import (
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Open returns b's content, fetched a chunk at a time until ctx ends. It needs no closing, and is for one goroutine.
func (b Blob) Open(ctx context.Context, database *db.DB) *io.SectionReader {
	fetch := func(position int64) (chunk []byte, err error) {
		err = database.TenantBatch(ctx, b.Workspace, func(batch *pgx.Batch) {
			batch.Queue(`SELECT data FROM blob_chunks WHERE workspace_id = $1 AND blob_id = $2 AND position = $3`, b.Workspace, b.ID, position).
				QueryRow(func(row pgx.Row) error { return row.Scan(&chunk) })
		})
		return chunk, err
	}
	return io.NewSectionReader(&chunks{fetch: fetch}, 0, b.Size)
}

// chunks reads at any offset, and remembers the last chunk.
type chunks struct {
	fetch    func(position int64) ([]byte, error)
	position int64
	chunk    []byte
}

func (c *chunks) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		position, within := (offset+int64(n))/chunkSize, (offset+int64(n))%chunkSize
		if c.chunk == nil || position != c.position {
			if c.chunk, err = c.fetch(position); err != nil {
				return n, fmt.Errorf("read a file: %w", err)
			}
			c.position = position
		}
		if within >= int64(len(c.chunk)) {
			return n, io.ErrUnexpectedEOF
		}
		n += copy(into[n:], c.chunk[within:])
	}
	return n, nil
}
