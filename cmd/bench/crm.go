package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

const (
	neighbours     = 100
	neighbourLeads = 500
)

// crm is a site whose workspace holds generated leads, with the plain tables beside it.
type crm struct {
	*site

	leads int
}

// newCRM loads a site, and adds to transfers how its import and export went.
func (b *bench) newCRM(ctx context.Context, leads int, transfers *table) (*crm, error) {
	s, err := b.newSite(ctx)
	if err != nil {
		return nil, err
	}
	c := &crm{site: s, leads: leads}
	if err := b.furnishCRM(ctx, c); err != nil {
		return nil, err
	}
	_, pool := s.DB.Drivers()
	copied, err := b.loadPlain(ctx, pool, leads)
	if err != nil {
		return nil, fmt.Errorf("load the plain tables: %w", err)
	}
	file, err := b.leadsToImport(leads)
	if err != nil {
		return nil, err
	}
	imported, err := b.watch(ctx, c, func() error {
		_, err := s.Transfer.Import(ctx, s.owner, transfer.Import{Object: "leads", File: file})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("import: %w", err)
	}
	started := time.Now()
	if err := c.awaitIndexes(ctx); err != nil {
		return nil, err
	}
	indexed := time.Since(started)
	exported, err := b.watch(ctx, c, func() error { return c.export(ctx) })
	if err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}
	share := ratio(imported.took, copied)
	transfers.add(humanize.Comma(int64(leads)), seconds(copied), seconds(imported.took), fmt.Sprintf("%.1f", share), atMost(share, 5),
		humanize.Bytes(imported.heap), seconds(indexed), seconds(exported.took), humanize.Bytes(exported.heap))
	return c, b.settle(ctx, s)
}

func (b *bench) leadsToImport(leads int) (*os.File, error) {
	return b.leadsFile(leads, []string{"name", "email", "company", "amount", "stage", "tags", "close_date", "notes"}, func(_ int, l lead) []string {
		amount := strings.TrimSpace(l.amount + " " + l.currency)
		return []string{l.name, l.email, companyName(l.company), amount, l.stage, strings.Join(l.tags, ", "), l.closeDate, l.notes}
	})
}

func newTransferTable() *table {
	return &table{
		title: "Import and export",
		note: "One run each, as `postern import` and `export` do it. COPY is given company ids, and Postern names. " +
			"Heap is the most that was live at once. The late indexes are built afterwards, on both sides.",
		columns: []string{"Leads", "COPY s", "Import s", "÷ COPY", "Target", "Heap", "Late indexes s", "Export s", "Heap"},
	}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()) }

// furnishCRM adds the companies, and the other workspaces with contacts of the same names.
func (b *bench) furnishCRM(ctx context.Context, c *crm) error {
	for i := range min(neighbours, b.scaled(10*neighbours)) {
		founded, err := c.Accounts.Operator().CreateWorkspace(ctx, account.NewWorkspace{Name: "Neighbour", Slug: fmt.Sprint("neighbour-", i)}, ownerEmail)
		if err != nil {
			return err
		}
		file, err := b.leadsFile(neighbourLeads, []string{"name", "email", "notes"}, func(_ int, l lead) []string { return []string{l.name, l.email, l.notes} })
		if err != nil {
			return err
		}
		if _, err := c.Transfer.Import(ctx, founded.Owner, transfer.Import{Object: "contacts", File: file}); err != nil {
			return err
		}
	}
	return c.prepareForLeads(ctx)
}

func (c *crm) prepareForLeads(ctx context.Context) error {
	if err := c.Records.CreateObject(ctx, c.owner, leadsObject); err != nil {
		return err
	}
	_, err := c.create(ctx, "companies", companyCount(c.leads), func(i int) record.Values { return record.Values{"name": encode(companyName(i + 1))} })
	return err
}

func (c *crm) export(ctx context.Context) error {
	file, err := c.Transfer.Export(ctx, c.owner, "leads")
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return err
}

// awaitIndexes waits for the job that an import leaves.
func (c *crm) awaitIndexes(ctx context.Context) error {
	_, pool := c.DB.Drivers()
	for ticks := time.Tick(100 * time.Millisecond); ; <-ticks {
		var pending, failed bool
		err := pool.QueryRow(ctx, `SELECT count(*) > 0, count(errors) > 0 FROM river_job WHERE kind = $1 AND finalized_at IS NULL`,
			record.IndexJob{}.Kind()).Scan(&pending, &failed)
		if failed {
			return fmt.Errorf("the job %s failed", record.IndexJob{}.Kind())
		}
		if err != nil || !pending {
			return err
		}
	}
}

type watched struct {
	took time.Duration
	heap uint64
}

// watch times work in this process, on a settled database.
func (b *bench) watch(ctx context.Context, c *crm, work func() error) (result watched, err error) {
	if err := b.settle(ctx, c.site); err != nil {
		return result, err
	}
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	started, done := time.Now(), make(chan error)
	go func() { done <- work() }()
	for ticks := time.Tick(20 * time.Millisecond); ; {
		metrics.Read(live)
		result.heap = max(result.heap, live[0].Value.Uint64())
		select {
		case err := <-done:
			result.took = time.Since(started)
			return result, err
		case <-ticks:
		}
	}
}
