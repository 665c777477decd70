package main

import (
	"context"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The first 20 calls are the only scheduled ones, and the oldest. Every tenth is on one company.
var generateCalls = `
WITH made AS (
    INSERT INTO calls (workspace_id, id, organizer_id, participant_ids, title, status, starts_at, minutes, record_id, object_id, outcome, notes, version)
    SELECT $1, ` + serialID("n") + `, ($3::uuid[])[CASE WHEN n <= 20 THEN 1 ELSE 1 + n % 7 END], '{}', 'Call ' || n, CASE WHEN n <= 20 THEN 'SCHEDULED' ELSE 'LOGGED' END,
           timestamptz '2020-01-01 00:00Z' + n * interval '1 minute', 20, on_record.record_id, on_record.object_id, 'Spoke', 'What was said, in a sentence.', 1
    FROM generate_series(1, $2::bigint) n LEFT JOIN (SELECT id AS record_id, object_id FROM records WHERE id = $4) on_record ON n % 10 = 0
    RETURNING *
)
INSERT INTO call_lists SELECT $1, id, organizer_id, coalesce(object_id, ` + serialID("0") + `), status, starts_at FROM made`

var callsModule = module{
	name: "Calls",
	note: "A row is a call of one of seven people. A tenth are on one record. A page has 50.",
	seed: func(ctx context.Context, f *filled) error {
		made, err := f.create(ctx, "companies", 1, func(int) record.Values { return record.Values{"name": encode("Called")} })
		if err != nil {
			return err
		}
		f.called = made[0].ID.String()
		return f.exec(ctx, generateCalls, f.rows, f.members, f.called)
	},
	calls: []moduleCall{
		callsCall("no filter", always(`{}`), ownersCalls+` ORDER BY starts_at DESC`),
		callsCall("scheduled", always(`{"status":"SCHEDULED"}`), `status = 'SCHEDULED' ORDER BY starts_at`),
		callsCall("the first day", always(`{"to":"2020-01-01"}`), ownersCalls+` AND starts_at < '2020-01-02 00:00Z' ORDER BY starts_at DESC`),
		callsCall("a record", func(f *filled) string { return `{"recordId":"` + f.called + `"}` }, `record_id IS NOT NULL ORDER BY starts_at DESC`),
	},
}

const ownersCalls = `organizer_id = (SELECT id FROM members WHERE name = 'Owner')`

func callsCall(name string, arguments func(*filled) string, chosen string) moduleCall {
	return moduleCall{name: name, tool: "call_list_calls", arguments: arguments, field: "calls", ids: `SELECT id FROM calls WHERE workspace_id = $1 AND ` + chosen + ` LIMIT 50`}
}
