package record_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// signal tells whoever is waiting, if anyone is.
func signal(waiting chan<- struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

func awaitWrite(t *testing.T, progress <-chan struct{}) {
	t.Helper()
	select {
	case <-progress:
	case <-time.After(time.Minute):
		t.Fatal("no write succeeds")
	}
}

// Every replica here keeps a principal from before the first change, so nothing but the fence tells it of any.
func TestWritesAndQueriesComeOutRightWhileTheSchemaChanges(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, statuses := t.Context(), []string{"new", "Active", "done"}
	item := func(n int64) string {
		return fmt.Sprintf(`{"name":%q,"status":%[1]q,"code":"%d"}`, statuses[n%3], n)
	}
	var serial, written, read atomic.Int64
	progress := make(chan struct{})
	work := []func(*record.Service) error{
		func(replica *record.Service) error {
			_, err := replica.Write(ctx, f.owner, record.Write{Action: record.Create, Object: "things", Items: items(item(serial.Add(1)))})
			if err == nil {
				written.Add(1)
				signal(progress)
			}
			return err
		},
		func(replica *record.Service) error {
			done, err := replica.Import(ctx, f.owner, record.Import{Object: "things", Rows: func(yield func(record.ImportRow, error) bool) {
				yield(record.ImportRow{Line: 2, Data: values("%s", item(serial.Add(1)))}, nil)
			}})
			written.Add(int64(done.Created))
			return err
		},
		func(replica *record.Service) error {
			filter := record.Filter{Rules: []record.Rule{rule("status", record.Is, `"done"`), rule("code", record.IsNot, `"0"`)}}
			page, err := replica.Query(ctx, f.owner, record.Query{Object: "things", Filter: filter, Limit: 3})
			if i := slices.IndexFunc(page.Records, func(r record.Record) bool { return r.Title != "done" }); i >= 0 {
				return fmt.Errorf("a filter for done found %s", page.Records[i].Title)
			}
			read.Add(int64(len(page.Records)))
			return err
		},
		func(replica *record.Service) error {
			filter := record.Filter{Rules: []record.Rule{rule("name", record.Is, `"new"`)}}
			groups, err := replica.Aggregate(ctx, f.owner, record.Query{Object: "things", Filter: filter}, record.Aggregate{GroupBy: "status"})
			if len(groups.Groups) > 0 && string(groups.Groups[0].Key) != `"new"` {
				return fmt.Errorf("the new ones are grouped under %s", groups.Groups[0].Key)
			}
			return err
		},
	}
	var stop atomic.Bool
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop.Store(true)
	for _, step := range work {
		replica := record.New(f.DB)
		workers.Go(func() {
			for !stop.Load() {
				if err := step(replica); err != nil && fault.CodeOf(err) != fault.Conflict {
					t.Error(err)
				}
			}
		})
	}
	change := func(do func() error) {
		awaitWrite(t, progress)
		err := do()
		for tries := 1; fault.CodeOf(err) == fault.Conflict && tries < 5; tries++ { // a busy machine can outlast a lock's timeout
			err = do()
		}
		f.check(err)
	}
	for round := range 4 {
		shape := record.Shape{Type: []record.Type{record.Number, record.Text}[round%2]}
		change(func() error { return f.records.AddOption(ctx, f.owner, ofThings("status"), "extra") })
		change(func() error { return f.records.MoveOption(ctx, f.owner, ofThings("status"), "extra", 0) })
		change(func() error { return f.records.ConvertAttribute(ctx, f.owner, ofThings("code"), shape) })
		change(func() error { return f.records.MoveOption(ctx, f.owner, ofThings("status"), statuses[round%3], 3) })
		change(func() error { return f.records.RemoveOption(ctx, f.owner, ofThings("status"), "extra", "") })
	}
	stop.Store(true)
	workers.Wait()

	total := 0
	for _, status := range statuses {
		groups, err := f.records.Aggregate(ctx, f.owner, record.Query{Object: "things", Filter: record.Filter{Rules: []record.Rule{
			rule("status", record.Is, `"`+status+`"`), rule("name", record.Is, `"`+status+`"`), rule("code", record.IsNotEmpty, ""),
		}}}, record.Aggregate{})
		f.check(err)
		total += groups.Groups[0].Count
	}
	if total != int(written.Load()) || total == 0 || read.Load() == 0 {
		t.Errorf("%d of %d records have the right keys, and %d were read meanwhile", total, written.Load(), read.Load())
	}
	expectSame(t, "the codes' forms", f.column(`SELECT DISTINCT jsonb_typeof(data -> 'code') FROM records`), []string{"string"})
}

func TestAChangeGivesWayToALongExportAndReadsGoOn(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create("things", `{"name":"a"}`)
	add := func() error {
		return f.records.AddAttribute(t.Context(), f.owner, "things", record.Attribute{Name: "later", Type: record.Text})
	}
	f.check(f.records.Each(t.Context(), f.owner, "things", func(record.Record) error {
		refused := make(chan error, 1)
		go func() { refused <- add() }()
		for len(refused) == 0 { // a reader queued for good behind the change would never let this export end
			expectSame(t, "a query meanwhile", f.titles("things"), []string{"a"})
		}
		if err := <-refused; fault.CodeOf(err) != fault.Conflict || !strings.Contains(err.Error(), "export") {
			t.Errorf("the change gave %v", err)
		}
		return nil
	}))
	f.check(add())
}
