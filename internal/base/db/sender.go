package db

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Sender sends the statements that queue adds in one round trip. Tx.Batch is one.
type Sender func(queue func(*pgx.Batch)) error

// TenantSender sends each batch through TenantBatch.
func (d *DB) TenantSender(ctx context.Context, workspace uuid.UUID) Sender {
	return func(queue func(*pgx.Batch)) error { return d.TenantBatch(ctx, workspace, queue) }
}

// UnscopedSender sends each batch through UnscopedBatch.
func (d *DB) UnscopedSender(ctx context.Context) Sender {
	return func(queue func(*pgx.Batch)) error { return d.UnscopedBatch(ctx, queue) }
}
