package record

import (
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// statement builds one query on an object's key table, which it calls k.
// Whatever a user wrote goes into args, never into the SQL.
type statement struct {
	p      access.Principal
	schema *schema
	object *Object // as p sees it
	people *people
	args   []any
	// send runs a look-up whose answer goes into the query.
	send func(func(*pgx.Batch)) error
	// narrowings is how many more conditions may be narrowed.
	narrowings int
}

// arg returns the placeholder for a value.
func (st *statement) arg(value any) string {
	st.args = append(st.args, value)
	return "$" + strconv.Itoa(len(st.args))
}

// typedArg returns the placeholder for a key, which is the text form of sqlType.
func (st *statement) typedArg(key, sqlType string) string { return st.arg(key) + "::text::" + sqlType }

// field is an attribute of the queried object or, as in "company.domain", of a related one.
type field struct {
	*Attribute

	// owner is the attribute's object, and via the relation that leads there, if any.
	owner *Object
	via   *Attribute
}

func (st *statement) field(path string) (field, error) {
	name, rest, crosses := strings.Cut(path, ".")
	a, err := st.object.find(name, fault.FilterInvalid)
	if err != nil || !crosses {
		return field{Attribute: a, owner: st.object}, err
	}
	if a.Type != Relation {
		return field{}, fault.New(fault.FilterInvalid, "%s is a %s, and only a relation has attributes of its own.", name, a.Type)
	}
	f := st.titleAcross(a)
	f.Attribute, err = f.owner.find(rest, fault.FilterInvalid)
	return f, err
}

// titleAcross returns the title of the records that a relation points to.
func (st *statement) titleAcross(relation *Attribute) field {
	target := st.schema.named(relation.Target).seenBy(st.p)
	return field{Attribute: target.Title(), owner: target, via: relation}
}

// table is the alias of the key table that holds f.
func (f field) table() string {
	if f.via != nil {
		return "t"
	}
	return "k"
}

func (f field) column() string { return f.table() + "." + f.Column }

func (f field) path() string {
	if f.via != nil {
		return f.via.Name + "." + f.Name
	}
	return f.Name
}

// isSingle reports whether a record has at most one value of f.
func (f field) isSingle() bool { return !f.IsList() && (f.via == nil || !f.via.Many) }

func (a *Attribute) isTextual() bool { return typeOf(a).sqlType == "text" }

func (a *Attribute) isTime() bool { return a.Type == Date || a.Type == Datetime }
