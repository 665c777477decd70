package db

import "github.com/jackc/pgx/v5"

// QueueAdHoc queues a statement whose shape a user chose. It is planned for its
// own values, since data is skewed; never compiled, which costs more than it saves
// here; and stopped after 30 seconds. The settings hold until the transaction ends.
func QueueAdHoc(batch *pgx.Batch, sql string, args ...any) *pgx.QueuedQuery {
	batch.Queue(`SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true), set_config('statement_timeout', '30s', true)`)
	return batch.Queue(sql, args...)
}
