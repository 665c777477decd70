package people

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Me names the caller wherever a person is asked for.
const Me = "me"

const (
	mostCandidates = 10
	mostQueued     = 100
)

// Find returns the present member that name stands for: an id, with or without
// "user:", an address, a whole name that is unique, or Me. Part of a name is
// never guessed at. A refusal blames field and lists the candidates.
func (d *Directory) Find(field, name string) (Person, error) {
	person, err := d.FindEver(field, name)
	if err == nil && person.Removed {
		return Person{}, fault.New(fault.ValueInvalid, "%s: that person is no longer a member.", field).On(field)
	}
	return person, err
}

// FindEver is Find for a filter, which may also name someone who has left.
func (d *Directory) FindEver(field, name string) (Person, error) {
	found, err := d.Called(name)
	switch name = tidy(name); {
	case err != nil:
		return Person{}, err
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Person{}, listing(refusal(fault.ValueInvalid, field, "several members are called %.60q.", name), found, len(found))
	case uuid.Validate(strings.TrimPrefix(name, "user:")) == nil:
		return Person{}, d.suggesting(refusal(fault.NotFound, field, "there is no member with that id."), "")
	case name == "":
		return Person{}, d.suggesting(refusal(fault.NotFound, field, "name a member."), "")
	case !d.seesAll:
		return Person{}, d.suggesting(refusal(fault.NotFound, field, "your role cannot look people up, so name anyone but yourself by id."), "")
	}
	return Person{}, d.suggesting(refusal(fault.NotFound, field, "there is no member called %.60q.", name), name)
}

// Called returns everyone that name may stand for: those who are present, or else those who have left.
func (d *Directory) Called(name string) ([]Person, error) {
	if err := d.lookUp(name); err != nil {
		return nil, err
	}
	// The surest reading comes first, so that nobody can take another's address as their name.
	found := preferring(d.called[tidy(name)], func(p Person) bool { return p.Email == strings.ToLower(tidy(name)) })
	return preferring(found, func(p Person) bool { return !p.Removed }), nil
}

func preferring(all []Person, better func(Person) bool) []Person {
	if best := slices.DeleteFunc(slices.Clone(all), func(p Person) bool { return !better(p) }); len(best) > 0 {
		return best
	}
	return all
}

// FindAll is Find for each name. It keeps their order and drops repeats.
func (d *Directory) FindAll(field string, names []string) ([]Person, error) {
	if err := d.lookUp(names...); err != nil {
		return nil, err
	}
	found := make([]Person, 0, len(names))
	for _, name := range names {
		person, err := d.Find(field, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(found, person) {
			found = append(found, person)
		}
	}
	return found, nil
}

// Queue looks names up in a batch, so that finding them later costs no round trip.
// It stops at mostQueued, as its caller may not yet have refused a list that is too long.
func (d *Directory) Queue(batch *pgx.Batch, names ...string) {
	d.queueNames(batch, names[:min(len(names), mostQueued)])
}

func (d *Directory) lookUp(names ...string) error {
	if !slices.ContainsFunc(names, d.isNew) {
		return nil
	}
	if err := d.send(func(batch *pgx.Batch) { d.queueNames(batch, names) }); err != nil {
		return fmt.Errorf("look people up: %w", err)
	}
	return nil
}

func (d *Directory) isNew(name string) bool {
	_, asked := d.called[tidy(name)]
	return !asked && tidy(name) != ""
}

func (d *Directory) queueNames(batch *pgx.Batch, names []string) {
	byID := map[uuid.UUID][]string{}
	for _, name := range names {
		if name = tidy(name); !d.isNew(name) {
			continue
		}
		d.called[name] = nil
		if id, err := uuid.Parse(strings.TrimPrefix(name, "user:")); err == nil {
			byID[id] = append(byID[id], name)
		} else if strings.EqualFold(name, Me) {
			byID[d.p.Member.ID] = append(byID[d.p.Member.ID], name)
		} else {
			d.queuePeople(batch, withName, []any{strings.ToLower(name), name, !d.namesOnly}, func(person Person) {
				if d.sees(person.ID) {
					d.called[name] = append(d.called[name], person)
				}
			})
		}
	}
	if len(byID) > 0 {
		d.queuePeople(batch, roster.WithIDs("$1"), []any{slices.Collect(maps.Keys(byID))}, func(person Person) {
			for _, name := range byID[person.ID] {
				d.called[name] = []Person{person}
			}
		})
	}
}

// The offset keeps the order from drawing the plan to a walk through every name.
const withName = `(SELECT * FROM members WHERE email = $1 AND $3 OR folded_name = (SELECT fold_name($2)) OFFSET 0) m ORDER BY m.folded_name, m.id`

// tidy also replaces what Postgres would not take as text, and no name holds.
func tidy(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToValidUTF8(name, "\uFFFD"), "\x00", "\uFFFD")), " ")
}

func refusal(code fault.Code, field, format string, args ...any) *fault.Error {
	return fault.New(code, "%s: %s", field, fmt.Sprintf(format, args...)).On(field)
}

// suggesting lists the present members that match text, or any of them if none does.
func (d *Directory) suggesting(refused *fault.Error, text string) error {
	var candidates []Person
	var total int
	alike := selection{text: text}
	err := d.send(func(batch *pgx.Batch) {
		d.queueList(batch, alike, mostCandidates, &candidates)
		d.queueCount(batch, alike, &total)
	})
	switch {
	case err != nil:
		return fmt.Errorf("look for similar names: %w", err)
	case total == 0 && text != "":
		return d.suggesting(refused, "")
	}
	return listing(refused, candidates, total)
}

// listing names the first candidates of total.
func listing(refused *fault.Error, candidates []Person, total int) error {
	if len(candidates) == 0 {
		return refused
	}
	var listed []string
	for _, p := range candidates[:min(len(candidates), mostCandidates)] {
		listed = append(listed, fmt.Sprintf("%s <%s>", p.Name, cmp.Or(p.Email, p.ID.String())))
	}
	if more := total - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("or %d more", more))
	}
	return refused.Expecting("the id, address or whole name of one of: %s.", strings.Join(listed, ", "))
}
