package views

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Directory is what a form needs to show and offer records and members.
type Directory struct {
	// Members can be chosen, unless there are ManyMembers, which a picker finds by name.
	Members     []record.Link
	ManyMembers bool
	// Known are the records and members that the form names, by reference.
	Known map[string]record.Link
	// Candidates are the records or members that a name may have meant, by field.
	Candidates map[string][]record.Hit
}

// options returns what can be chosen for a, or nothing if its values are typed.
// Members that are held stay among them, even if they have left.
func (d Directory) options(a *record.Attribute, held []string) []Option {
	var options []Option
	switch a.Type {
	case record.Checkbox:
		return []Option{{Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
	case record.Rating:
		for stars := range record.MaxRating + 1 {
			options = append(options, Option{Value: strconv.Itoa(stars), Label: Count(stars, "star", "stars")})
		}
	case record.User:
		for _, member := range d.Members {
			options = append(options, Option{Value: member.ID.String(), Label: member.Label})
		}
	default:
		for _, option := range a.Options {
			options = append(options, Option{Value: option, Label: option})
		}
	}
	if len(options) == 0 {
		return nil
	}
	for _, value := range held {
		if slices.ContainsFunc(options, func(o Option) bool { return o.Value == value }) {
			continue
		}
		if options = append(options, Option{Value: value, Label: value}); strings.HasPrefix(value, string(ref.User)+":") {
			options[len(options)-1].Label = memberName(d.Known[value])
		}
	}
	return options
}

// picks reports whether a's values are chosen with a picker.
func (d Directory) picks(a *record.Attribute) bool {
	return a.Type == record.Relation || a.Type == record.User && d.ManyMembers
}

func (d Directory) pickerBox(ctx context.Context, form Form, field Field, a *record.Attribute, many bool) pickerBox {
	values, label := form.Values[field.Name], d.recordName
	box := pickerBox{source: objectPath(ctx, a.Target, "matches"), none: "No record has that name.", many: many, names: typedNames(values), longest: longestName}
	if a.Type == record.User {
		box.source, box.none = peoplePath(ctx, people.Members), nobodyMatches
		label = func(reference string) string { return memberName(d.Known[reference]) }
	}
	for _, value := range values {
		if isReference(value) {
			box.chosen = append(box.chosen, Option{Value: value, Label: label(value)})
		}
	}
	for _, hit := range d.Candidates[field.Name] {
		box.candidates = append(box.candidates, Option{Value: hit.ID.String(), Label: hit.Title, Hint: hit.Snippet})
	}
	return box
}

func (d Directory) recordName(reference string) string {
	switch link := d.Known[reference]; {
	case link.Label == "":
		return "Unknown record"
	case link.Trashed:
		return link.Label + " (deleted)"
	default:
		return link.Label
	}
}

func isReference(text string) bool {
	r, err := ref.Parse(text)
	return err == nil && (r.Kind == ref.Record || r.Kind == ref.User)
}

// picked returns what the controls for a add up to. If only one value is wanted, the last wins. In their
// order, a picker's send the records that are ticked, a typed name, and a candidate, which replaces that name.
func picked(a *record.Attribute, values []string, many bool) []string {
	var kept []string
	for _, value := range values {
		if last := len(kept) - 1; a.IsLink() && last >= 0 && isReference(value) && !isReference(kept[last]) {
			kept = kept[:last]
		}
		if strings.TrimSpace(value) != "" && !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	if !many && len(kept) > 1 {
		return kept[len(kept)-1:]
	}
	return kept
}

// typedNames returns the values of a picker that are not yet references.
func typedNames(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), isReference)
}
