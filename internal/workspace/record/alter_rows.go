package record

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/workspace/search"
)

// alterChunk is how many records a change of schema holds in memory.
const alterChunk = 500

// hasValue returns the condition on a key table for the records that have a value of a.
func (a *Attribute) hasValue() string {
	if a.Type == Checkbox {
		return a.Column
	}
	return a.Column + " IS NOT NULL"
}

// hasOption returns the condition on a key table for the records that have the option in that place.
func (a *Attribute) hasOption(place int) string {
	if a.IsList() {
		return fmt.Sprintf("%d = ANY (%s)", place, a.Column)
	}
	return fmt.Sprintf("%s = %d", a.Column, place)
}

// walk passes visit, a chunk at a time, the records whose keys meet a condition, in the trash too.
func (al *alteration) walk(where string, visit func([]*row) error) error {
	return al.walkIDs(`SELECT id FROM `+al.object.keyTable()+` WHERE `+where, nil, visit)
}

// walkIDs is walk for a query of ids, whose arguments start at $2. Its cursor does not see what visit writes.
func (al *alteration) walkIDs(query string, args []any, visit func([]*row) error) error {
	declare := `DECLARE walk NO SCROLL CURSOR FOR SELECT ` + rowColumns + ` FROM (` + query + `) w(id)` + recordWithID
	if err := al.exec(declare, append([]any{al.p.Workspace.ID}, args...)...); err != nil {
		return fmt.Errorf("list the records to change: %w", err)
	}
	for {
		var chunk []*row
		err := al.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(fmt.Sprintf("FETCH %d FROM walk", alterChunk)).Query(func(rows pgx.Rows) (err error) {
				chunk, err = pgx.CollectRows(rows, func(from pgx.CollectableRow) (*row, error) { return al.schema.scanRow(from) })
				return err
			})
		})
		if err != nil {
			return fmt.Errorf("read the records to change: %w", err)
		}
		if len(chunk) == 0 {
			return al.exec("CLOSE walk")
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
}

// rewrite stores records in another form of the same values, so they get no new version.
func (al *alteration) rewrite(rows []*row) error {
	err := al.tx.Batch(func(batch *pgx.Batch) {
		for _, table := range tablesOf(rows) {
			table.Replace(batch, al.p.Workspace.ID)
		}
		queueSearchIndex(batch, al.p.Workspace.ID, rows, search.Replace)
	})
	if err != nil {
		return fmt.Errorf("rewrite records: %w", err)
	}
	return nil
}

// refreshSearch has the search index gain or lose the values of an attribute that was restored or removed.
func (al *alteration) refreshSearch(a *Attribute) error {
	if !a.isSearched() {
		return nil
	}
	return al.walk("NOT trashed AND "+a.hasValue(), func(rows []*row) error {
		return al.tx.Batch(func(batch *pgx.Batch) { queueSearchIndex(batch, al.p.Workspace.ID, rows, search.Replace) })
	})
}
