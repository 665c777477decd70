package views

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const (
	nobodyMatches = "Nobody has that name or address."
	longestName   = 250
)

// Semicolons part names. A comma does only after an address, since a name may be "Lee, Sam".
var commaAfterAddress = regexp.MustCompile(`(@[^,;]*),`)

func peoplePath(ctx context.Context, among people.Among) string {
	return here(ctx, "people", string(among))
}

// PickedPeople returns the ids and names that the controls for people add up to. In their order, a picker's send those who
// are ticked, typed names, and a candidate, which replaces the first of those names.
func PickedPeople(values []string) []string {
	var ids, names []string
	for _, value := range values {
		if uuid.Validate(strings.TrimPrefix(value, "user:")) == nil {
			ids, names = append(ids, value), names[min(len(names), 1):]
			continue
		}
		for name := range strings.SplitSeq(commaAfterAddress.ReplaceAllString(value, "$1;"), ";") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
	}
	return append(ids, names...)
}

// PickedPerson is PickedPeople for a choice of one: the last that is given, or else "".
func PickedPerson(values []string) string {
	for _, value := range slices.Backward(values) {
		if value = strings.TrimSpace(value); value != "" {
			return value
		}
	}
	return ""
}

func personLabel(person people.Person) string {
	if person.Removed {
		return person.Mention().Label() + " (removed)"
	}
	return person.Mention().Label()
}

// peopleOptions are those who are offered and those who are chosen, but for some. An address shows only where a name is shared.
func peopleOptions(choice people.Choice, but ...uuid.UUID) (options []Option) {
	all := slices.DeleteFunc(slices.Clone(choice.Offered), func(p people.Person) bool { return slices.Contains(but, p.ID) })
	for _, person := range choice.Chosen {
		if !slices.Contains(all, person) {
			all = append(all, person)
		}
	}
	named := map[string]int{}
	for _, person := range all {
		named[person.Name]++
	}
	for _, person := range all {
		option := Option{Value: person.ID.String(), Label: personLabel(person)}
		if named[person.Name] > 1 && person.Email != "" {
			option.Label += " (" + person.Email + ")"
		}
		options = append(options, option)
	}
	return options
}

func peopleBox(ctx context.Context, choice people.Choice, many bool) pickerBox {
	box := pickerBox{
		source: peoplePath(ctx, choice.Among), none: nobodyMatches, many: many, parted: many,
		names: []string{strings.Join(choice.Unknown, "; ")}, longest: longestName, chosen: peopleOptions(choice),
	}
	if many {
		box.longest *= calendar.MaxAttendees
	}
	for _, person := range choice.Candidates {
		box.candidates = append(box.candidates, Option{Value: person.ID.String(), Label: personLabel(person), Hint: person.Email})
	}
	return box
}

// PersonHit is person as a picker's script takes them.
func PersonHit(person people.Person) record.Hit {
	return record.Hit{ID: ref.ToUser(person.ID), Title: personLabel(person), Snippet: person.Email}
}

// hasOthers reports whether there may be anyone to choose who is not in already.
func hasOthers(choice people.Choice, in []uuid.UUID) bool {
	return choice.Many || len(peopleOptions(choice, in...)) > 0
}

func mentioned(mentions []people.Mention) (ids []uuid.UUID) {
	for _, person := range mentions {
		ids = append(ids, person.ID)
	}
	return ids
}
