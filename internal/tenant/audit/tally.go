package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

const (
	// settleTime covers the way from making an id to storing it, and the gap between replicas' clocks.
	settleTime = time.Minute
	tallyBatch = 10_000
)

// An entry gets its id before it commits, so none is settled that is younger than a transaction still writing.
const findSettled = `
SELECT least(now(), min(xact_start)) - $1::interval FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL`

const findUntallied = `
SELECT w.id FROM workspaces w LEFT JOIN audit_marks m ON m.workspace_id = w.id, LATERAL (
    SELECT FROM audit_entries WHERE workspace_id = w.id AND id > coalesce(m.tallied_to, $1) AND id < $2 ORDER BY id LIMIT 1) e`

// The update changes nothing, but makes two runs take turns.
const lockMark = `
INSERT INTO audit_marks AS m VALUES ($1, $2) ON CONFLICT (workspace_id) DO UPDATE SET tallied_to = m.tallied_to`

const tallyNext = `
WITH batch AS (
    SELECT id, at, member_id, credential_id, tool, outcome FROM audit_entries
    WHERE workspace_id = $1 AND id > (SELECT tallied_to FROM audit_marks WHERE workspace_id = $1) AND id < $2 ORDER BY id LIMIT $3
), tallied AS (
    INSERT INTO audit_tallies AS t
    SELECT $1, at::date, member_id, credential_id, tool, outcome, count(*) FROM batch GROUP BY 2, 3, 4, 5, 6
    ON CONFLICT (workspace_id, day, member_id, credential_id, tool, outcome) DO UPDATE SET entries = t.entries + excluded.entries
), marked AS (
    UPDATE audit_marks SET tallied_to = last.id FROM (SELECT id FROM batch ORDER BY id DESC LIMIT 1) last WHERE workspace_id = $1
)
SELECT count(*) FROM batch`

// Tally adds the entries that have settled to their days' counts. Calls never
// touch those counts, so they never wait for each other there.
func Tally(ctx context.Context, database *db.DB) error { return tally(ctx, database, settleTime) }

func tally(ctx context.Context, database *db.DB, margin time.Duration) error {
	var settled time.Time
	err := database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(findSettled, margin).QueryRow(func(row pgx.Row) error { return row.Scan(&settled) })
	})
	if err != nil {
		return fmt.Errorf("find which entries have settled: %w", err)
	}
	var workspaces []uuid.UUID
	err = database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(findUntallied, uuid.Nil, IDAt(settled)).Query(func(rows pgx.Rows) (err error) {
			workspaces, err = pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("find entries to tally: %w", err)
	}
	for _, workspace := range workspaces {
		for counted := tallyBatch; counted == tallyBatch; {
			err := database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
				batch.Queue(lockMark, workspace, uuid.Nil)
				db.QueueAdHoc(batch, tallyNext, workspace, IDAt(settled), tallyBatch).QueryRow(func(row pgx.Row) error { return row.Scan(&counted) })
			})
			if err != nil {
				return fmt.Errorf("tally the audit log: %w", err)
			}
		}
	}
	return nil
}

// Day counts one day's calls, and the refusals among them. A request that was turned away counts as both.
type Day struct {
	Date            time.Time
	Calls, Refusals int64
}

// Days counts each day from f.FirstDay to f.LastDay, which must be set. It adds the
// entries that Tally has yet to reach, so the counts are exact however late that runs.
func (r Reader) Days(ctx context.Context, f Filter) ([]Day, error) {
	var days []Day
	for date := f.FirstDay; !date.After(f.LastDay); date = date.Add(day) {
		days = append(days, Day{Date: date})
	}
	s := f.selection(uuid.Nil)
	s.args["first"], s.args["last"] = f.FirstDay, f.LastDay
	// The fence keeps the planner on the primary key, where the untallied entries lie together.
	sql := `
		SELECT day, sum(entries), coalesce(sum(entries) FILTER (WHERE outcome = 'refused'), 0) FROM (
			SELECT day, member_id, credential_id, tool, outcome, entries FROM audit_tallies WHERE day BETWEEN @first AND @last
			UNION ALL
			(SELECT at::date, member_id, credential_id, tool, outcome, 1 FROM audit_entries
			WHERE id > (SELECT greatest((SELECT tallied_to FROM audit_marks), @after)) AND id < @before ORDER BY id OFFSET 0)
		) counts WHERE (tool <> '' OR outcome = 'refused')` + s.narrowing() + ` GROUP BY day`
	err := r.DB.TenantBatch(ctx, r.Workspace, func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, sql, s.args).Query(func(rows pgx.Rows) error {
			var d Day
			_, err := pgx.ForEachRow(rows, []any{&d.Date, &d.Calls, &d.Refusals}, func() error {
				days[d.Date.Sub(f.FirstDay)/day] = d
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("count calls by day: %w", err)
	}
	return days, nil
}
