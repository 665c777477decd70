// Package ref parses references, which name one thing in a workspace as <kind>:<id>.
package ref

import (
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// Kind is the part of a reference before the colon.
type Kind string

// The kinds that are served.
const (
	Record   Kind = "record"
	Document Kind = "document"
	File     Kind = "file"
	User     Kind = "user"
	Schema   Kind = "schema"
	Memory   Kind = "memory"
	Guide    Kind = "guide"
)

// All is the name in a reference to everything of its kind, as in schema:*.
const All = "*"

const form = "<kind>:<id>, for example record:<id>, document:<id>, file:<id>, user:<id>, schema:contacts, schema:*, memory:* or guide:query."

// Ref is a reference. Records, documents, files and users have an ID; schemas, memory pages and guides have a Name.
type Ref struct {
	Kind Kind
	ID   uuid.UUID
	Name string
}

// ToRecord returns the reference to a record.
func ToRecord(id uuid.UUID) Ref { return Ref{Kind: Record, ID: id} }

// ToUser returns the reference to a member.
func ToUser(id uuid.UUID) Ref { return Ref{Kind: User, ID: id} }

// InDrive reports whether r names a document or a file.
func (r Ref) InDrive() bool { return r.Kind == Document || r.Kind == File }

// Parse reads a reference. Its errors are REFERENCE_INVALID refusals.
func Parse(text string) (Ref, error) {
	kind, id, hasKind := strings.Cut(strings.TrimSpace(text), ":")
	if !hasKind {
		return Ref{}, invalid("A bare id is not a reference: prefix it with its kind.")
	}
	switch r := (Ref{Kind: Kind(kind)}); r.Kind {
	case Record, Document, File, User:
		var err error
		if r.ID, err = uuid.Parse(id); err != nil {
			return Ref{}, invalid("The id in a %s reference is a UUID, as search and query return it.", kind)
		}
		return r, nil
	case Schema, Memory, Guide:
		if r.Name = id; id == "" {
			return Ref{}, invalid("A %s reference needs a name, or * for all.", kind)
		}
		return r, nil
	default:
		return Ref{}, invalid("There is no kind %.40q.", kind)
	}
}

// ParseID reads an argument that names one kind of thing, so that the kind may be left out.
// Its refusal blames field, and points to next, the call that lists such things.
func ParseID(field string, kind Kind, text, next string) (uuid.UUID, error) {
	id, err := uuid.Parse(strings.TrimPrefix(strings.TrimSpace(text), string(kind)+":"))
	if err != nil {
		return uuid.Nil, fault.New(fault.ReferenceInvalid, "%s: this is not the id of a %s.", field, kind).
			Expecting("a UUID, alone or after %q.", kind+":").On(field).Then("%s", next)
	}
	return id, nil
}

func invalid(format string, args ...any) error {
	return fault.New(fault.ReferenceInvalid, format, args...).Expecting(form)
}

func (r Ref) String() string {
	if r.Name != "" {
		return string(r.Kind) + ":" + r.Name
	}
	return string(r.Kind) + ":" + r.ID.String()
}

// MarshalText writes the reference as Parse reads it.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText is Parse.
func (r *Ref) UnmarshalText(text []byte) (err error) {
	*r, err = Parse(string(text))
	return err
}
