package db

import (
	"context"
	"database/sql"
	"fmt"
)

// Snapshot gives fn a DB on which every tenant transaction sees the same moment, so that
// services built on it agree with each other. It lasts until fn returns, and is not to be closed.
func (d *DB) Snapshot(ctx context.Context, fn func(frozen *DB) error) error {
	return d.transact(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}, func(tx *Tx) error {
		frozen := &DB{pool: d.pool, sql: d.sql, orm: d.orm, queue: d.queue, shares: d.shares, direct: d.direct}
		// The transaction only waits, and must outlast any limit on that.
		err := tx.Raw(`SELECT pg_export_snapshot() FROM set_config('idle_in_transaction_session_timeout', '0', true)`).Scan(&frozen.snapshot).Error
		if err != nil {
			return fmt.Errorf("take a snapshot: %w", err)
		}
		return fn(frozen)
	})
}

func (d *DB) joinSnapshot(ctx context.Context, tx *sql.Tx) error {
	if d.snapshot == "" {
		return nil
	}
	if _, err := tx.ExecContext(ctx, `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '`+d.snapshot+`'`); err != nil { // Postgres chose the name
		return fmt.Errorf("join a snapshot: %w", err)
	}
	return nil
}
