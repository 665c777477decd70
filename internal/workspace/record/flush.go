package record

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// The actions of record_changes.
const (
	actionCreate  = "create"
	actionUpdate  = "update"
	actionTrash   = "trash"
	actionRestore = "restore"
	actionMerge   = "merge"
)

// change is one step in a record's history. before is nil for a creation.
type change struct {
	action        string
	before, after *row
	// replaced holds the old values of an update.
	replaced Values
}

var recordTable = []db.Column{
	{Name: "id", Type: "uuid"},
	{Name: "object_id", Type: "uuid"},
	{Name: "version", Type: "int4"},
	{Name: "created_at", Type: "timestamptz"},
	{Name: "updated_at", Type: "timestamptz"},
	{Name: "trashed_at", Type: "timestamptz"},
	{Name: "created_by", Type: "uuid"},
	{Name: "updated_by", Type: "uuid"},
	{Name: "title", Type: "text"},
	{Name: "links", Type: "uuid[]"},
	{Name: "data", Type: "jsonb"},
}

func (r *row) recordCells() []string {
	trashedAt := ""
	if r.trashed() {
		trashedAt = formatTime(*r.trashedAt)
	}
	return []string{
		r.id.String(), r.object.ID.String(), strconv.Itoa(r.version), formatTime(r.createdAt), formatTime(r.updatedAt), trashedAt,
		idCell(r.createdBy), idCell(r.updatedBy), r.title(), arrayLiteral(r.linkedIDs()), string(encode(r.data)),
	}
}

var historyTable = []db.Column{
	{Name: "record_id", Type: "uuid"},
	{Name: "version", Type: "int4"},
	{Name: "at", Type: "timestamptz"},
	{Name: "batch_id", Type: "uuid"},
	{Name: "member_id", Type: "uuid"},
	{Name: "credential_id", Type: "uuid"},
	{Name: "action", Type: "text"},
	{Name: "before", Type: "jsonb"},
}

func (w *writer) historyCells(c change) []string {
	before := ""
	if c.replaced != nil {
		before = string(encode(c.replaced))
	}
	return []string{
		c.after.id.String(), strconv.Itoa(c.after.version), formatTime(w.now), w.batchID.String(),
		idCell(w.p.Member.ID), idCell(w.p.CredentialID()), c.action, before,
	}
}

// record accepts a change for the next flush, unless it repeats a unique value.
func (w *writer) record(c change) error {
	if err := w.claim(c.before, c.after); err != nil {
		return err
	}
	w.rows[c.after.id] = c.after
	w.changes = append(w.changes, c)
	return nil
}

// flush stores the recorded changes in one round trip: the records, their keys, their words, their history and their events.
func (w *writer) flush() error {
	defer w.forget()
	if len(w.changes) == 0 {
		return nil
	}
	var fresh, existing []*row
	seen := make(map[uuid.UUID]bool, len(w.changes))
	history := db.NewBulk("record_changes", historyTable)
	for _, c := range w.changes {
		history.Add(w.historyCells(c)...)
		switch latest := w.rows[c.after.id]; {
		case seen[latest.id]:
		case c.before == nil:
			fresh = append(fresh, latest)
		default:
			existing = append(existing, latest)
		}
		seen[c.after.id] = true
	}
	workspace := w.p.Workspace.ID
	err := event.EmitWith(w.tx, func(batch *pgx.Batch) {
		if w.adds {
			batch.Queue(db.RequireRoom)
		}
		w.queueReleases(batch)
		for _, table := range tablesOf(existing) {
			table.Replace(batch, workspace)
		}
		for _, table := range tablesOf(fresh) {
			table.Insert(batch, workspace)
		}
		queueSearchIndex(batch, workspace, existing, search.Replace)
		queueSearchIndex(batch, workspace, fresh, search.Add)
		history.Insert(batch, workspace)
		w.queueBatch(batch)
	}, w.events()...)
	if err != nil {
		return fmt.Errorf("store records: %w", err)
	}
	return nil
}

// queueReleases takes out the keys of each record that hands a unique value to
// another, or the index would see both hold it. flush puts them back.
func (w *writer) queueReleases(batch *pgx.Batch) {
	for _, c := range w.changes {
		handedOn := func(value uniqueValue) bool { return w.holders[value] != uuid.Nil && w.holders[value] != c.after.id }
		if slices.ContainsFunc(c.before.heldValues(), handedOn) {
			batch.Queue(`DELETE FROM `+c.after.object.keyTable()+` WHERE id = $1`, c.after.id)
		}
	}
}

func (w *writer) forget() {
	clear(w.rows)
	clear(w.holders)
	clear(w.inTrash)
	w.changes = w.changes[:0]
}

// tablesOf returns the rows as they go into records and into their objects' key tables.
func tablesOf(rows []*row) []*db.Bulk {
	tables := []*db.Bulk{db.NewBulk("records", recordTable)}
	keyTables := map[*Object]*db.Bulk{}
	for _, r := range rows {
		if keyTables[r.object] == nil {
			keyTables[r.object] = db.NewBulk(r.object.keyTable(), r.object.keyColumns())
			tables = append(tables, keyTables[r.object])
		}
		tables[0].Add(r.recordCells()...)
		keyTables[r.object].Add(r.keyCells()...)
	}
	return tables
}

func queueSearchIndex(batch *pgx.Batch, workspace uuid.UUID, rows []*row, put func(*pgx.Batch, uuid.UUID, []search.Entry)) {
	entries := make([]search.Entry, 0, len(rows))
	for _, r := range rows {
		if r.trashed() {
			search.Remove(batch, workspace, r.id)
		} else {
			entries = append(entries, r.searchEntry())
		}
	}
	put(batch, workspace, entries)
}
