package transfer

import (
	"io"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// Column is a column of the file, and where it goes.
type Column struct {
	Name string `json:"name"`
	// Samples are its first few different values.
	Samples []string `json:"samples,omitempty"`
	// Target is as in a Rule. It is empty if nothing placed the column.
	Target string `json:"target,omitzero"`
}

// IsEmpty reports whether no row has a value in the column.
func (c Column) IsEmpty() bool { return len(c.Samples) == 0 }

// IsSkipped reports whether the column is left out.
func (c Column) IsSkipped() bool { return c.Target == "" || c.Target == Skip }

// plan is a Mapping bound to one object and one file.
type plan struct {
	vocabulary

	mapping Mapping
	sheet   *sheet.Sheet
	columns []Column
	sources map[string]source // by the name of their target
	fields  []*field
	// moreRefusals holds, by line, the bad cells after a row's first, so that one attempt shows every setting that is missing.
	moreRefusals map[int][]*fault.Error
}

// source is the columns that feed one target.
type source struct {
	columns []int
	joiner  string
}

// text returns the row's value for the target, which is "" for a source without columns.
func (s source) text(cells []string) string {
	var text string
	for _, column := range s.columns {
		if cell := cells[column]; text == "" {
			text = cell
		} else if cell != "" {
			text += s.joiner + cell
		}
	}
	return text
}

func newPlan(object *record.Object, file io.ReadSeeker, mapping Mapping) (*plan, error) {
	p := &plan{
		vocabulary: vocabulary{object: object, targets: Targets(object)}, mapping: mapping,
		sources: map[string]source{}, moreRefusals: map[int][]*fault.Error{},
	}
	var err error
	if p.sheet, err = sheet.Open(file, p.isHeading(mapping.Rules)); err != nil {
		return nil, err
	}
	for _, column := range p.sheet.Columns {
		p.columns = append(p.columns, Column{Name: column.Name, Samples: column.Samples})
	}
	return p, nil
}

// bind places every column, by rule or else by suggestion, and makes the fields that read them.
func (p *plan) bind() error {
	for _, rule := range p.mapping.Rules {
		if err := p.follow(rule); err != nil {
			return err
		}
	}
	p.suggest()
	for _, t := range p.targets {
		if columns := p.sources[t.Name].columns; len(columns) > 1 && t.joiner() == "" {
			return invalid("%s takes one column, and is mapped from %s.", t.Label, p.namesOf(columns)).On(MapSetting)
		}
	}
	return p.makeFields()
}

func (p *plan) follow(rule Rule) error {
	names := rule.Columns
	if whole := strings.Join(names, "+"); p.columnNamed(whole) >= 0 {
		names = []string{whole} // a header with a plus in it
	}
	for _, name := range names {
		column := p.columnNamed(name)
		if column < 0 {
			return invalid("The file has no column %.60q.", strings.TrimSpace(name)).
				Expecting("one of: %s.", p.namesOf(p.where(func(Column) bool { return true }))).On(MapSetting)
		}
		if rule.Target == Skip {
			p.columns[column].Target = Skip
			continue
		}
		target, err := findTarget(p.targets, rule.Target)
		if err != nil {
			return err
		}
		p.place(target, column)
	}
	return nil
}

func (p *plan) place(t Target, column int) {
	p.columns[column].Target = t.Name
	p.sources[t.Name] = source{columns: append(p.sources[t.Name].columns, column), joiner: t.joiner()}
}

func (p *plan) isMapped(target string) bool { return len(p.sources[target].columns) > 0 }

func (p *plan) columnNamed(name string) int {
	name = strings.Join(strings.Fields(name), " ")
	return slices.IndexFunc(p.columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func (p *plan) where(test func(Column) bool) []int {
	var columns []int
	for i, column := range p.columns {
		if test(column) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (p *plan) namesOf(columns []int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = `"` + sheet.Excerpt(p.columns[column].Name) + `"`
	}
	return strings.Join(names, ", ")
}

// refuseUnknown keeps a misspelt header from costing its column.
func (p *plan) refuseUnknown() error {
	unknown := p.where(func(c Column) bool { return c.Target == "" && !c.IsEmpty() })
	if len(unknown) == 0 || p.mapping.SkipUnknown {
		return nil
	}
	return invalid("No attribute of %s takes the data in %s.", p.object.Name, p.namesOf(unknown)).
		Expecting(`a mapping for each such column, like "%s=ATTRIBUTE", or "*=skip" to leave them all out.`, p.columns[unknown[0]].Name).On(MapSetting)
}

// Matches returns the keys in a file whose columns go where they do, the surest first.
func Matches(object *record.Object, columns []Column) []Target {
	var matches []Target
	for _, t := range Targets(object) {
		switch {
		case !slices.ContainsFunc(columns, func(c Column) bool { return c.Target == t.Name && !c.IsEmpty() }):
		case t.Name == ID:
			matches = slices.Insert(matches, 0, t)
		case t.attribute != nil && t.attribute.Unique:
			matches = append(matches, t)
		}
	}
	return matches
}

// check refuses a plan that every row would fail or that would lose a column, and returns what to match on.
func (p *plan) check() (match string, err error) {
	keys := Matches(p.object, p.columns)
	if match = p.mapping.Match; match == "" {
		// A row without an id takes only a namesake in which it would overwrite nothing,
		// so ID is safe for a file with no key at all, and a repeat of it adds nothing.
		match = append(keys, Target{Name: ID})[0].Name
	}
	if a := p.object.Attribute(match); a != nil && a.Unique && !p.isMapped(match) {
		return match, invalid("No column is mapped to %s, so rows cannot be matched on it.", match).On(MatchSetting)
	}
	if title := p.object.Title(); !p.isMapped(title.Name) && (len(keys) == 0 || match == NoMatch) {
		return match, invalid("No column is mapped to %s, which every record needs. The file has %s.",
			title.Name, p.namesOf(p.where(func(Column) bool { return true }))).On(MapSetting)
	}
	return match, p.refuseUnknown()
}
