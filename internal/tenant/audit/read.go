package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

const firstBatch, exportBatch = 50, 2000

// Reader reads one workspace's log. It authorises nobody.
type Reader struct {
	DB        *db.DB
	Workspace uuid.UUID
}

const (
	selectEntries = `SELECT workspace_id, id, at, member_id, credential_id, tool, action, objects, targets, outcome, code, duration_us, details FROM audit_entries `
	inRange       = `id > @after AND id < @before`
	newestFirst   = ` ORDER BY id DESC LIMIT @limit`
)

// Page returns up to limit entries, newest first, from before the one with that
// id if it is not nil. Its cost follows the number of series, not of entries.
func (r Reader) Page(ctx context.Context, f Filter, before uuid.UUID, limit int) ([]Entry, error) {
	s := f.selection(before)
	if s.narrowing() == "" {
		return r.query(ctx, s.scan(), s, limit)
	}
	return r.query(ctx, s.merge(), s, limit)
}

// Each visits every entry that passes f, newest first, in batches. It holds no
// connection while visit runs, so a slow download keeps nobody waiting.
func (r Reader) Each(ctx context.Context, f Filter, visit func([]Entry) error) error {
	// Page finds a few without reading the whole log, and a scan is faster for many.
	entries, err := r.Page(ctx, f, uuid.Nil, firstBatch)
	for asked := firstBatch; err == nil; asked = exportBatch {
		if err := visit(entries); err != nil || len(entries) < asked {
			return err
		}
		s := f.selection(entries[len(entries)-1].ID)
		entries, err = r.query(ctx, s.scan(), s, exportBatch)
	}
	return err
}

func (s selection) scan() string {
	return selectEntries + `WHERE ` + inRange + s.narrowing() + newestFirst
}

// merge hops through audit_series from one series to the next, keeps those
// that pass and were active most lately, and merges the newest entries of each.
func (s selection) merge() string {
	// Leading columns that are fixed bound the walk.
	free := slices.Index(s.conditions, "")
	if free < 0 {
		free = len(seriesColumns) - 1
	}
	all, walked := strings.Join(seriesColumns, ", "), strings.Join(seriesColumns[free:], ", ")
	next := `SELECT ` + all + ` FROM audit_entries WHERE true` + strings.Join(s.conditions[:free], "")
	inSeries := `SELECT id FROM audit_entries WHERE (` + all + `) = (s.` + strings.Join(seriesColumns, ", s.") + `) AND ` + inRange
	return `
		WITH RECURSIVE series AS (
			(` + next + ` ORDER BY ` + walked + ` LIMIT 1)
			UNION ALL
			SELECT n.* FROM series s, LATERAL (
				` + next + ` AND (` + walked + `) > (s.` + strings.Join(seriesColumns[free:], ", s.") + `) ORDER BY ` + walked + ` LIMIT 1) n
		), latest AS (
			SELECT s.* FROM series s, LATERAL (` + inSeries + ` ORDER BY id DESC LIMIT 1) e WHERE true` + s.narrowing() + newestFirst + `
		)
		` + selectEntries + `WHERE id = ANY (ARRAY(SELECT id FROM latest s, LATERAL (` + inSeries + newestFirst + `) e` + newestFirst + `))
		ORDER BY id DESC`
}

func (r Reader) query(ctx context.Context, sql string, s selection, limit int) (entries []Entry, err error) {
	s.args["limit"] = limit
	err = r.DB.TenantBatch(ctx, r.Workspace, func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, sql, s.args).Query(func(rows pgx.Rows) (err error) {
			entries, err = pgx.CollectRows(rows, scanEntry)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	return entries, nil
}

func scanEntry(row pgx.CollectableRow) (e Entry, err error) {
	var micros int64
	err = row.Scan(&e.Workspace, &e.ID, &e.At, &e.Member, &e.Credential, &e.Tool, &e.Action, &e.Objects, &e.Targets, &e.Outcome, &e.Code, &micros, &e.Details)
	e.Duration = time.Duration(micros) * time.Microsecond
	return e, err
}
