package memory

import (
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Kind is a sort of page. It decides who reads and who edits.
type Kind string

// The kinds.
const (
	Workspace Kind = "workspace"
	Member    Kind = "member"
	Record    Kind = "record"
	Topic     Kind = "topic"
)

const (
	ownName = "me"
	// maxSlugBytes is more than any topic's name can fold to.
	maxSlugBytes = 12 * label.MaxLength
)

// Page names a page. One of Kind Member is always the caller's own: another's has no name.
type Page struct {
	Kind   Kind
	Record uuid.UUID
	// Topic is spelt as a person typed it, or as in the page's reference.
	Topic string
}

// RecordPage returns the page of a record.
func RecordPage(id uuid.UUID) Page { return Page{Kind: Record, Record: id} }

// TopicPage returns the page of a topic. Case, accents and punctuation do not tell topics apart.
func TopicPage(name string) (Page, error) {
	name, err := label.Clean("topic", strings.Map(dropInvisible, name))
	page := Page{Kind: Topic, Topic: name}
	if err == nil && page.slug() == "" {
		err = fault.New(fault.ValueInvalid, "A topic's name needs a letter or a digit.").On("topic")
	}
	return page, err
}

// ParsePage reads what Name returns.
func ParsePage(name string) (Page, error) {
	switch kind, rest, _ := strings.Cut(name, ":"); {
	case name == string(Workspace):
		return Page{Kind: Workspace}, nil
	case name == ownName:
		return Page{Kind: Member}, nil
	case Kind(kind) == Record:
		if id, err := uuid.Parse(rest); err == nil {
			return RecordPage(id), nil
		}
	case Kind(kind) == Topic:
		if slug := (Page{Topic: rest}).slug(); slug != "" && len(slug) <= maxSlugBytes {
			return Page{Kind: Topic, Topic: slug}, nil
		}
	}
	return Page{}, fault.New(fault.ReferenceInvalid, "That is not the name of a memory page.").
		Expecting("memory:workspace, memory:me, memory:topic:<name> or memory:record:<id>.").Then("read memory:*")
}

// Name is the page's reference without its "memory:".
func (page Page) Name() string {
	switch page.Kind {
	case Member:
		return ownName
	case Record:
		return ref.ToRecord(page.Record).String()
	case Topic:
		return string(Topic) + ":" + page.slug()
	default:
		return string(page.Kind)
	}
}

// Ref returns the page's reference.
func (page Page) Ref() ref.Ref { return ref.Ref{Kind: ref.Memory, Name: page.Name()} }

// slug keeps + and #, which tell C++ from C#.
func (page Page) slug() string {
	return strings.Join(strings.FieldsFunc(search.Fold(page.Topic), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '+' && r != '#'
	}), "-")
}

// onPage is the condition that key gives the arguments of.
const onPage = `e.workspace_id = $1 AND e.kind = $2 AND e.subject_id = $3 AND e.topic = $4`

func (page Page) key(p access.Principal, more ...any) []any {
	subject := page.Record
	if page.Kind == Member {
		subject = p.Member.ID
	}
	return append([]any{p.Workspace.ID, string(page.Kind), subject, page.slug()}, more...)
}

// mayEdit reports whether p may change the page. A record's needs the name of its object.
func (page Page) mayEdit(p access.Principal, object string) bool {
	switch {
	case p.Credential != nil:
		return false
	case page.Kind == Member:
		return true
	case page.Kind == Record:
		return p.Can(access.Read, object) && p.Can(access.Update, object)
	default:
		return p.May(access.ManageMemory)
	}
}
