package db

import (
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Column is a column's name and its SQL type. Neither may come from a user.
type Column struct{ Name, Type string }

// Bulk writes any number of rows to a tenant table in one statement.
// It stands in for COPY, which Postgres refuses under row-level security.
type Bulk struct {
	table   string
	columns []Column
	cells   [][]string // by column
}

// NewBulk returns an empty Bulk for the given columns, which leave out workspace_id.
func NewBulk(table string, columns []Column) *Bulk {
	return &Bulk{table: table, columns: columns, cells: make([][]string, len(columns))}
}

// Add takes one row, each cell in its type's text form. An empty cell is NULL.
func (b *Bulk) Add(cells ...string) {
	for i := range b.columns {
		b.cells[i] = append(b.cells[i], cells[i])
	}
}

// Insert queues the rows as new ones.
func (b *Bulk) Insert(batch *pgx.Batch, workspace uuid.UUID) { b.queue(batch, workspace, "") }

// Replace queues the rows in place of those with the same id.
func (b *Bulk) Replace(batch *pgx.Batch, workspace uuid.UUID) {
	assignments := make([]string, len(b.columns))
	for i, column := range b.columns {
		assignments[i] = column.Name + " = excluded." + column.Name
	}
	b.queue(batch, workspace, "ON CONFLICT (workspace_id, id) DO UPDATE SET "+strings.Join(assignments, ", "))
}

func (b *Bulk) queue(batch *pgx.Batch, workspace uuid.UUID, onConflict string) {
	if len(b.cells[0]) == 0 {
		return
	}
	var names, values strings.Builder
	args := []any{workspace}
	for i, column := range b.columns {
		args = append(args, b.cells[i])
		fmt.Fprintf(&names, ", %s", column.Name)
		fmt.Fprintf(&values, ", nullif(unnest($%d::text[]), '')::%s", len(args), column.Type)
	}
	batch.Queue(fmt.Sprintf("INSERT INTO %s (workspace_id%s) SELECT $1%s %s", b.table, &names, &values, onConflict), args...)
}
