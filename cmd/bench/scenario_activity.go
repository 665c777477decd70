package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/activity"
)

const (
	activityMembers = 10
	keysPerMember   = 4
	// oldestCalls are all that the last key made, so a scan from the newest would read the whole log.
	oldestCalls = 60
)

// The rows end at $5, and are spread evenly over 90 days. A few keys make most calls; 3% are refused.
const generateActivity = `
INSERT INTO audit_entries (workspace_id, id, at, member_id, credential_id, tool, action, objects, targets, outcome, code, duration_us)
SELECT $1, (lpad(to_hex(ms), 12, '0') || '7' || lpad(to_hex(n), 19, '0'))::uuid, to_timestamp(ms / 1000.0), ($2::uuid[])[key], ($3::uuid[])[key],
       CASE WHEN n <= $6 THEN 'delete' ELSE (ARRAY['read', 'read', 'query', 'query', 'search', 'write', 'edit_content'])[1 + n % 7] END,
       '', '{contacts}', '{}', CASE WHEN n % 33 = 0 THEN 'refused' ELSE 'ok' END, CASE WHEN n % 33 = 0 THEN 'NOT_FOUND' ELSE '' END, 900
FROM (
    SELECT n, (extract(epoch FROM $5::timestamptz) * 1000)::bigint - ($4 - n) * (90 * 86400000::bigint) / $4 AS ms,
           CASE WHEN n <= $6 THEN cardinality($3::uuid[]) ELSE 1 + floor((n * 7919 % 10007 / 10007::float) ^ 2 * (cardinality($3::uuid[]) - 1))::int END AS key
    FROM generate_series(1, $4::bigint) n
) calls`

// activityLog is a site whose audit log has been filled.
type activityLog struct {
	*site

	rows          int
	members, keys []uuid.UUID
	header        http.Header
}

// activityPage compares the first page of Activity, chart included, on a log and on one ten times as long.
func activityPage(ctx context.Context, b *bench) error {
	var logs []*activityLog
	for _, rows := range []int{500_000, 5_000_000} {
		s, err := b.newSite(ctx)
		if err != nil {
			return err
		}
		log, err := b.fillLog(ctx, s, b.scaled(rows))
		if err != nil {
			return fmt.Errorf("make a log of %d rows: %w", b.scaled(rows), err)
		}
		logs = append(logs, log)
	}
	t := &table{
		title: "Activity", note: "Latency of the first page with its chart, on 90 days of calls by 40 keys. Each page's rows and total are checked against a plain count.",
		columns: []string{"Filter", humanize.Comma(int64(logs[0].rows)) + " rows, µs", humanize.Comma(int64(logs[1].rows)) + " rows, µs", "Ratio", "Target"},
	}
	for i, filter := range logs[0].filters() {
		var sides []*side
		for _, log := range logs {
			s, err := log.side(ctx, log.filters()[i])
			if err != nil {
				return err
			}
			sides = append(sides, s)
		}
		costs, err := b.compare(ctx, filter.name, 1, sides...)
		if err != nil {
			return err
		}
		growth := ratio(costs[1].latency, costs[0].latency)
		t.add(filter.name, micros(costs[0].latency), micros(costs[1].latency), fmt.Sprintf("%.2f", growth), atMost(growth, 2))
	}
	return b.print(t)
}

func (b *bench) fillLog(ctx context.Context, s *site, rows int) (log *activityLog, err error) {
	log = &activityLog{site: s, rows: rows}
	for i := range activityMembers {
		member, err := s.Accounts.AddServiceMember(ctx, s.owner, fmt.Sprint("Service ", i), access.MemberRole)
		if err != nil {
			return nil, err
		}
		for range keysPerMember {
			key, err := s.Credentials.CreateKey(ctx, s.owner, credential.NewKey{Name: "Key", Member: member.ID, Scopes: []access.Scope{access.WorkspaceRead}})
			if err != nil {
				return nil, err
			}
			log.members, log.keys = append(log.members, member.ID), append(log.keys, key.ID)
		}
	}
	if log.header, err = s.signIn(ctx); err != nil {
		return nil, err
	}

	_, pool := s.DB.Drivers()
	if _, err := pool.Exec(ctx, generateActivity, s.owner.Workspace.ID, log.members, log.keys, rows, time.Now(), oldestCalls); err != nil {
		return nil, err
	}
	// The server may have tallied the set-up already, and these rows are dated before that.
	if _, err := pool.Exec(ctx, `TRUNCATE audit_marks, audit_tallies; ANALYZE audit_entries`); err != nil {
		return nil, err
	}
	if err := audit.Tally(ctx, s.DB); err != nil {
		return nil, err
	}
	return log, b.settle(ctx, s)
}

// activityFilter is a page's query, and the same as a condition.
type activityFilter struct{ name, query, condition, charted string }

func (l *activityLog) filters() []activityFilter {
	const month = "at >= current_date - 29"
	member, key, idle := l.members[20].String(), l.keys[20].String(), l.keys[len(l.keys)-1].String()
	from, to := time.Now().UTC().AddDate(0, 0, -60).Format(time.DateOnly), time.Now().UTC().AddDate(0, 0, -54).Format(time.DateOnly)
	week := "at::date BETWEEN '" + from + "' AND '" + to + "'"
	return []activityFilter{
		{"None", "", "true", month},
		{"Person", "member=" + member, "member_id = '" + member + "'", month},
		{"Credential", "credential=" + key, "credential_id = '" + key + "'", month},
		{"Credential, long idle", "credential=" + idle, "credential_id = '" + idle + "'", month},
		{"Tool", "tool=search", "tool = 'search'", month},
		{"Tool, long unused", "tool=delete", "tool = 'delete'", month},
		{"Outcome", "outcome=refused", "outcome = 'refused'", month},
		{"Outcome that never occurs", "outcome=failed", "outcome = 'failed'", month},
		{"A past week", "from=" + from + "&to=" + to, week, week},
		{
			"All at once", "member=" + member + "&credential=" + key + "&tool=read&outcome=ok&from=" + from + "&to=" + to,
			"credential_id = '" + key + "' AND tool = 'read' AND outcome = 'ok' AND " + week, week,
		},
	}
}

func (l *activityLog) side(ctx context.Context, f activityFilter) (*side, error) {
	var rows, calls int64
	_, pool := l.DB.Drivers()
	err := pool.QueryRow(ctx, `SELECT count(*), count(*) FILTER (WHERE tool <> '' AND `+f.charted+`) FROM audit_entries WHERE `+f.condition).Scan(&rows, &calls)
	total := []byte("<strong>" + humanize.Comma(calls) + `</strong> <span class="chart-key">`)
	return &side{name: fmt.Sprint(l.rows, " rows"), server: l.postern, do: func(ctx context.Context, _ int) error {
		page, err := fetch(ctx, http.MethodGet, l.postern.URL+"/w/acme/activity?"+f.query, l.header, nil)
		if err != nil {
			return err
		}
		if got, want := bytes.Count(page, []byte(`<td class="what">`)), int(min(rows, activity.PageSize)); got != want {
			return fmt.Errorf("the page has %d events, want %d", got, want)
		}
		if calls > 0 && !bytes.Contains(page, total) {
			return fmt.Errorf("the chart does not total %d calls", calls)
		}
		return nil
	}}, err
}
