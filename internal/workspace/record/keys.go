package record

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/db"
)

// An object's key table has a row for each record and a column for each attribute,
// in a type whose comparisons are leakproof: under row-level security, Postgres
// uses an index for no others. That rules out jsonb and numeric. No name in it comes from a user.

const keySchema = "record_keys."

func (o *Object) keyTable() string { return keySchema + o.keyTableName() }

func (o *Object) keyTableName() string { return "o_" + hex.EncodeToString(o.ID[:]) }

// keyColumns returns the attribute's key column, and the one beside it that aggregates need.
func (a *Attribute) keyColumns() []db.Column {
	key := db.Column{Name: a.Column, Type: typeOf(a).sqlType}
	switch {
	case a.IsList():
		key.Type += "[]"
	case a.Type == Currency:
		return []db.Column{key, {Name: a.currencyColumn(), Type: "text"}}
	case a.Type == Number || a.Type == Rating:
		return []db.Column{key, {Name: a.exactColumn(), Type: "numeric"}}
	}
	return []db.Column{key}
}

func (a *Attribute) currencyColumn() string { return a.Column + "_currency" }

func (a *Attribute) exactColumn() string { return a.Column + "_exact" }

// key returns what a stored value puts in the attribute's key column, with "" for NULL.
func (a *Attribute) key(stored jsontext.Value) string {
	switch keyOf := typeOf(a).key; {
	case stored == nil && a.Type == Checkbox:
		return "false"
	case stored == nil:
		return ""
	case a.IsList():
		var keys []string
		for _, item := range itemsOf(stored) {
			keys = append(keys, keyOf(a, item))
		}
		return arrayLiteral(keys)
	default:
		return keyOf(a, stored)
	}
}

// arrayLiteral is for ids and numbers, which need no quoting.
func arrayLiteral(items []string) string { return "{" + strings.Join(items, ",") + "}" }

func (o *Object) keyColumns() []db.Column {
	columns := []db.Column{{Name: "id", Type: "uuid"}, {Name: "trashed", Type: "bool"}}
	for _, attributes := range [][]*Attribute{systemAttributes, o.stored()} {
		for _, a := range attributes {
			columns = append(columns, a.keyColumns()...)
		}
	}
	return columns
}

// keyCells returns r's row of the key table, in the order of keyColumns.
func (r *row) keyCells() []string {
	cells := []string{
		r.id.String(), strconv.FormatBool(r.trashed()),
		formatTime(r.createdAt), formatTime(r.updatedAt), idCell(r.createdBy), idCell(r.updatedBy),
	}
	for _, a := range r.object.stored() {
		stored := r.data[a.Name]
		key := a.key(stored)
		cells = append(cells, key)
		switch a.Type {
		case Currency:
			cells = append(cells, decode[Money](stored).Currency)
		case Number, Rating:
			cells = append(cells, key)
		default:
		}
	}
	return cells
}

func (o *Object) keyTableDefinition() string {
	var sql strings.Builder
	table := o.keyTable()

	fmt.Fprintf(&sql, "CREATE TABLE %s (workspace_id uuid", table)
	for _, column := range o.keyColumns() {
		sql.WriteString(", " + columnDefinition(column))
	}
	fmt.Fprintf(&sql, ", PRIMARY KEY (workspace_id, id)); CALL open_to_tenants('%s');", table)

	fmt.Fprintf(&sql, "CREATE INDEX ON %s (workspace_id, id) WHERE trashed;", table)
	for _, a := range append([]*Attribute{o.Attribute(CreatedAt), o.Attribute(UpdatedAt)}, o.Attributes...) {
		sql.WriteString(o.keyIndexDefinition(a))
	}
	return sql.String()
}

func columnDefinition(column db.Column) string {
	if column.Type == "text" {
		return column.Name + ` text COLLATE "C"`
	}
	return column.Name + " " + column.Type
}

// keyIndex returns the name and the columns of the index that orders records by a, or none if nothing does.
func (o *Object) keyIndex(a *Attribute) (name, on string) {
	switch prefix := o.keyTableName() + "_" + a.Column; {
	case a.Unique:
		return prefix + "_unique", "(workspace_id, " + a.Column + ") INCLUDE (id)"
	case a.IsSortable():
		return prefix + "_order", "(workspace_id, " + a.Column + ", id)"
	}
	return "", ""
}

func (o *Object) keyIndexDefinition(a *Attribute) string {
	name, on := o.keyIndex(a)
	switch {
	case name == "":
		return ""
	case a.Unique:
		return fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s %s WHERE NOT trashed;", name, o.keyTable(), on)
	default:
		return fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s %s WHERE NOT trashed;", name, o.keyTable(), on)
	}
}
