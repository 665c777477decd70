package record

import (
	"fmt"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// MaxSorts is the most attributes that a query sorts on.
const MaxSorts = 5

// Sort orders records by one attribute. Empty values come last in both directions.
type Sort struct {
	Attribute  string
	Descending bool
}

// sortKey is one term of an ORDER BY.
type sortKey struct {
	expr, sqlType string
	joins         string
	descending    bool
	nullable      bool
}

// order returns the keys for the sorts. The last is the id, so that no two records tie.
func (st *statement) order(sorts []Sort) ([]sortKey, error) {
	if len(sorts) > MaxSorts {
		return nil, fault.New(fault.TooLarge, "A query sorts on at most %d attributes.", MaxSorts)
	}
	keys := make([]sortKey, 0, len(sorts)+1)
	for i, sort := range sorts {
		f, err := st.field(sort.Attribute)
		if err != nil {
			return nil, err
		}
		if !f.isSingle() || !f.IsSortable() {
			return nil, fault.New(fault.FilterInvalid, "%s cannot be sorted on, because it is a list or a long text.", f.path())
		}
		key := st.sortKey(f, fmt.Sprint("j", i))
		key.descending = sort.Descending
		keys = append(keys, key)
	}
	// The id follows the first key's direction, so that one index serves both.
	return append(keys, sortKey{expr: "k.id", sqlType: "uuid", descending: len(sorts) > 0 && sorts[0].Descending}), nil
}

// sortKey orders a link by its label, if the principal may see that. A record in the trash has none.
// It joins under aliases that start with prefix, so that Postgres can start from the other table's index.
func (st *statement) sortKey(f field, prefix string) sortKey {
	key := sortKey{expr: "k." + f.Column, sqlType: typeOf(f.Attribute).sqlType, nullable: f.via != nil || !f.IsSystem() || f.Type == User}
	if f.via != nil {
		key.joins, key.expr = joinRecord(f.owner, prefix+"t", "k."+f.via.Column), prefix+"t."+f.Column
	}
	switch label := prefix + "n"; {
	case f.Type == Relation:
		title := st.titleAcross(f.Attribute)
		key.joins += joinRecord(title.owner, label, key.expr)
		key.expr, key.sqlType = label+"."+title.Column, "text"
	case f.Type == User && st.p.May(access.ReadPeople):
		key.joins += fmt.Sprintf(" LEFT JOIN members %s ON %[1]s.workspace_id = $1 AND %[1]s.id = %s", label, key.expr)
		key.expr, key.sqlType = "lower("+label+".name)", "text"
	}
	return key
}

// joinRecord joins the keys of the record with the given id, unless it is in the trash.
func joinRecord(o *Object, alias, id string) string {
	return fmt.Sprintf(" LEFT JOIN %s %s ON %[2]s.workspace_id = $1 AND %[2]s.id = %s AND NOT %[2]s.trashed", o.keyTable(), alias, id)
}

// orderBy lists the keys under their aliases s0, s1 and so on.
func orderBy(keys []sortKey) string {
	terms := make([]string, len(keys))
	for i, key := range keys {
		terms[i] = fmt.Sprintf("s%d", i)
		if key.descending {
			terms[i] += " DESC"
		}
		if key.descending && key.nullable {
			terms[i] += " NULLS LAST"
		}
	}
	return strings.Join(terms, ", ")
}

// after returns the condition for the records that come after the one whose keys had the given values.
func (st *statement) after(keys []sortKey, values []*string) string {
	if len(keys) == 0 {
		return "false"
	}
	key, tied := keys[0], st.after(keys[1:], values[1:])
	if values[0] == nil {
		return fmt.Sprintf("(%s IS NULL AND %s)", key.expr, tied)
	}
	beyond := ">"
	if key.descending {
		beyond = "<"
	}
	// The first comparison is the one that an index can start from.
	condition := fmt.Sprintf("(%[1]s %[2]s= %[3]s AND (%[1]s %[2]s %[3]s OR %[4]s))", key.expr, beyond, st.typedArg(*values[0], key.sqlType), tied)
	if key.nullable {
		return fmt.Sprintf("(%s OR %s IS NULL)", condition, key.expr)
	}
	return condition
}
