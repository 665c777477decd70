package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

const moduleMembers = 200

// modules has a line for each, in a file of its own.
var modules = []module{
	tasksModule,

	calendarModule,
	callsModule,

	chatModule,

	driveModule,
	teamsModule,
}

// module is the lists and searches over some tables, and the way to fill those.
type module struct {
	// note says what a row is, and how the rows are spread.
	name, note string
	// seed stores f.rows rows. It must also work for a hundred.
	seed  func(ctx context.Context, f *filled) error
	calls []moduleCall
}

// moduleCall is one question, which the owner asks.
type moduleCall struct {
	name, tool string
	arguments  func(f *filled) string
	// field is the list in the answer. ids is plain SQL for the ids that it must hold, in order, with the workspace as $1.
	// An answer may stop short of them, to stay within its size, if it has a cursor for the rest.
	field, ids string
	// check stands in for field and ids, where an answer is not such a list.
	check func(f *filled, content jsontext.Value) error
}

// always returns arguments that do not depend on the site.
func always(arguments string) func(*filled) string {
	return func(*filled) string { return arguments }
}

// filled is a site that holds the rows of the modules.
type filled struct {
	*site

	rows int
	// members has the owner first. The others are called "Member 1" and so on, at member1@acme.example.
	members []uuid.UUID
	// called is the id of the record that has calls on it.
	called string
	// counted is a second Postern, behind counter.
	counted *process
	counter *tripCounter
}

// exec runs a statement outside row-level security, with the workspace as $1 and args after it.
func (f *filled) exec(ctx context.Context, statement string, args ...any) error {
	_, pool := f.DB.Drivers()
	_, err := pool.Exec(ctx, statement, append([]any{f.owner.Workspace.ID}, args...)...)
	return err
}

// serialID is SQL for the id of a row from its number. Such ids sort as their numbers do, like those that Postern makes.
func serialID(number string) string { return "lpad(to_hex(" + number + "), 32, '0')::uuid" }

// moduleLists compares each list and search of the modules on a workspace and on one ten times as large.
func moduleLists(ctx context.Context, b *bench) error {
	chosen := slices.DeleteFunc(slices.Clone(modules), func(m module) bool { return !strings.Contains(strings.ToLower(m.name), strings.ToLower(b.Module)) })
	if len(chosen) == 0 {
		return fmt.Errorf("no module is called %q", b.Module)
	}
	var sites []*filled
	for _, rows := range []int{100_000, 1_000_000} {
		f, err := b.fill(ctx, chosen, b.scaled(rows))
		if err != nil {
			return fmt.Errorf("store %d rows: %w", b.scaled(rows), err)
		}
		sites = append(sites, f)
	}
	small, large := humanize.Comma(int64(sites[0].rows)), humanize.Comma(int64(sites[1].rows))
	for _, m := range chosen {
		t := &table{
			title: m.name, note: m.note + " Round trips are those of the whole call at each size, with its authentication and audit row.",
			columns: []string{"Call", "Round trips", small + " rows, µs", large + " rows, µs", "Ratio", "Target"},
		}
		for _, call := range m.calls {
			cells, err := b.compareSizes(ctx, call, sites)
			if err != nil {
				return fmt.Errorf("%s: %w", call.name, err)
			}
			t.add(cells...)
		}
		if err := b.print(t); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) compareSizes(ctx context.Context, call moduleCall, sites []*filled) ([]string, error) {
	var sides []*side
	var trips []int
	for _, f := range sites {
		check, err := call.checkOn(ctx, f)
		if err != nil {
			return nil, err
		}
		through := func(server *process) *side {
			return cycling(fmt.Sprint(f.rows, " rows"), server, client{server, f.key, modern}.call(call.tool, call.arguments(f), check))
		}
		n, err := f.counter.perRequest(ctx, through(f.counted))
		if err != nil {
			return nil, err
		}
		sides, trips = append(sides, through(f.postern)), append(trips, n)
	}
	costs, err := b.compare(ctx, call.name, 1, sides...)
	if err != nil {
		return nil, err
	}
	growth := ratio(costs[1].latency, costs[0].latency)
	verdict := atMost(growth, 2)
	if trips[1] > trips[0] {
		verdict = "fixed round trips: **missed**"
	}
	return []string{
		"`" + call.tool + "`, " + call.name, fmt.Sprint(trips[0], " and ", trips[1]),
		micros(costs[0].latency), micros(costs[1].latency), fmt.Sprintf("%.2f", growth), verdict,
	}, nil
}

func (c moduleCall) checkOn(ctx context.Context, f *filled) (func(jsontext.Value) error, error) {
	if c.check != nil {
		return func(content jsontext.Value) error { return c.check(f, content) }, nil
	}
	var want []string
	_, pool := f.DB.Drivers()
	if err := pool.QueryRow(ctx, `SELECT ARRAY(`+c.ids+`)::text[]`, f.owner.Workspace.ID).Scan(&want); err != nil {
		return nil, err
	}
	if len(want) == 0 {
		return nil, errors.New("the rows hold nothing for it to find")
	}
	return func(content jsontext.Value) error {
		var answer map[string]jsontext.Value
		var items []struct {
			ID string `json:"id"`
		}
		if err := json.Unmarshal(content, &answer); err != nil {
			return err
		}
		if err := json.Unmarshal(answer[c.field], &items); err != nil {
			return fmt.Errorf("no %s in %.300s", c.field, content)
		}
		if len(items) == 0 || len(items) > len(want) || len(items) < len(want) && answer["next_cursor"] == nil {
			return fmt.Errorf("%d %s, want %d", len(items), c.field, len(want))
		}
		for i, item := range items {
			if item.ID != want[i] {
				return fmt.Errorf("%s[%d] is %s, want %s", c.field, i, item.ID, want[i])
			}
		}
		return nil
	}, nil
}

const generateUsers = `
WITH made AS (
    INSERT INTO users (id, email, name, password_hash)
    SELECT id, 'member' || n || '@acme.example', 'Member ' || n, '' FROM unnest($2::uuid[]) WITH ORDINALITY m (id, n) RETURNING *
)
INSERT INTO members (workspace_id, id, user_id, name, email, role_id)
SELECT $1, made.id, made.id, made.name, made.email, roles.id FROM made, roles WHERE roles.workspace_id = $1 AND roles.name = 'member'`

func (b *bench) fill(ctx context.Context, chosen []module, rows int) (*filled, error) {
	s, err := b.newSite(ctx)
	if err != nil {
		return nil, err
	}
	f, err := s.seedModules(ctx, chosen, rows, moduleMembers)
	if err != nil {
		return nil, err
	}
	if err := b.startCounted(ctx, f, launch{}); err != nil {
		return nil, err
	}
	return f, b.settle(ctx, s)
}

func (s *site) seedModules(ctx context.Context, chosen []module, rows, members int) (*filled, error) {
	f := &filled{site: s, rows: rows, members: []uuid.UUID{s.owner.Member.ID}}
	for len(f.members) < members {
		f.members = append(f.members, uuid.New())
	}
	if err := f.exec(ctx, generateUsers, f.members[1:]); err != nil {
		return nil, err
	}
	for _, m := range chosen {
		if err := m.seed(ctx, f); err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return f, nil
}

// startCounted fills in l's program and database.
func (b *bench) startCounted(ctx context.Context, f *filled, l launch) (err error) {
	if f.counter, err = b.countTrips(ctx, f.Config.DatabaseURL); err != nil {
		return err
	}
	l.Program, l.DatabaseURL = "postern", f.counter.databaseURL
	f.counted, err = b.start(ctx, l)
	return err
}
