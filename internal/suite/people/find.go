package people

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Me names the caller wherever a person is asked for.
const Me = "me"

const mostCandidates = 10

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
	name = strings.Join(strings.Fields(name), " ")
	found, id := d.called(name), strings.TrimPrefix(name, "user:")
	if present := slices.DeleteFunc(slices.Clone(found), func(p Person) bool { return p.Removed }); len(present) > 0 {
		found = present
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Person{}, refuse(fault.ValueInvalid, field, found, "several members are called %.60q.", name)
	case uuid.Validate(id) == nil:
		return Person{}, refuse(fault.NotFound, field, d.Current(), "there is no member with that id.")
	case !d.p.May(access.ReadPeople):
		return Person{}, refuse(fault.NotFound, field, d.Current(), "your role cannot look people up, so name anyone but yourself by id.")
	}
	alike := d.Matching(name)
	if len(alike) == 0 {
		alike = d.Current()
	}
	return Person{}, refuse(fault.NotFound, field, alike, "there is no member called %.60q.", name)
}

// FindAll is Find for each name. It keeps their order and drops repeats.
func (d *Directory) FindAll(field string, names []string) ([]Person, error) {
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

// Matching returns those of Current whose name or address holds every word of text, whatever its case and accents.
func (d *Directory) Matching(text string) []Person {
	words := strings.Fields(search.Fold(text))
	return slices.DeleteFunc(d.Current(), func(p Person) bool {
		known := search.Fold(p.Name + " " + p.Email)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(known, word) })
	})
}

// called tries the surest reading first, so that nobody can take another's address as their name.
func (d *Directory) called(name string) []Person {
	id, err := uuid.Parse(strings.TrimPrefix(name, "user:"))
	if strings.EqualFold(name, Me) {
		id, err = d.p.Member.ID, nil
	}
	if err == nil {
		return d.where(func(p Person) bool { return p.ID == id })
	}
	if name == "" {
		return nil
	}
	if found := d.where(func(p Person) bool { return strings.EqualFold(p.Email, name) }); len(found) > 0 {
		return found
	}
	folded := search.Fold(name)
	return d.where(func(p Person) bool { return search.Fold(p.Name) == folded })
}

func (d *Directory) where(matches func(Person) bool) (found []Person) {
	for _, person := range d.all {
		if matches(person) {
			found = append(found, person)
		}
	}
	return found
}

func refuse(code fault.Code, field string, candidates []Person, format string, args ...any) error {
	refusal := fault.New(code, "%s: %s", field, fmt.Sprintf(format, args...)).On(field)
	if len(candidates) == 0 {
		return refusal
	}
	var listed []string
	for _, p := range candidates[:min(len(candidates), mostCandidates)] {
		listed = append(listed, fmt.Sprintf("%s <%s>", p.Name, cmp.Or(p.Email, p.ID.String())))
	}
	if more := len(candidates) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("or %d more", more))
	}
	return refusal.Expecting("the id, address or whole name of one of: %s.", strings.Join(listed, ", "))
}
