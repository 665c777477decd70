package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

const chunkBytes = 1 << 20

func storeChunks(tx *db.Tx, job Job, file io.Reader) error {
	chunk := make([]byte, chunkBytes)
	for position := 0; ; position++ {
		n, err := io.ReadFull(file, chunk)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		err = tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO transfer_chunks (workspace_id, transfer_id, position, data) VALUES ($1, $2, $3, $4)`,
				job.Workspace, job.Transfer, position, chunk[:n])
		})
		if err != nil {
			return err
		}
	}
}

// fetch returns a copy of a transfer's file. It is one statement, so it sees the whole file or none of it.
func (s *Service) fetch(ctx context.Context, workspace, id uuid.UUID) (*File, error) {
	file, err := spool(func(w io.Writer) error {
		return s.db.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
			batch.Queue(`SELECT data FROM transfer_chunks WHERE workspace_id = $1 AND transfer_id = $2 ORDER BY position`, workspace, id).
				Query(func(rows pgx.Rows) error {
					var chunk []byte
					_, err := pgx.ForEachRow(rows, []any{&chunk}, func() error {
						_, err := w.Write(chunk)
						return err
					})
					return err
				})
		})
	})
	if err != nil {
		return nil, fmt.Errorf("fetch the file of transfer %s: %w", id, err)
	}
	return file, nil
}
