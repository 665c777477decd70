package transfer

import (
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/search"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// maxChoices bounds what is kept of a column that holds free text and not options.
const maxChoices = 50

// options turns the values of one column into an attribute's options.
type options struct {
	attribute *record.Attribute
	// meanings holds the option for each value, by its folded text, and "" for one to leave out.
	meanings map[string]string
	// choices are the first values in the file that are not themselves options. One that is not mapped has no Option.
	choices []OptionRule
}

func newOptions(a *record.Attribute) *options {
	o := &options{attribute: a, meanings: map[string]string{}}
	for _, option := range a.Options {
		o.meanings[search.FoldCase(option)] = option
	}
	return o
}

func (p *plan) followOptionRules() error {
	for _, rule := range p.mapping.Options {
		a := p.object.Attribute(rule.Attribute)
		if a == nil || len(a.Options) == 0 {
			return invalid("%.60q is not an attribute with options.", rule.Attribute).On(MapSetting)
		}
		option, ok := newOptions(a).meanings[search.FoldCase(rule.Option)]
		if !ok && rule.Option != Skip {
			return invalid("%.60q is not an option of %s.", rule.Option, a.Name).
				Expecting("one of: %s, or %s.", strings.Join(a.Options, ", "), Skip).On(MapSetting)
		}
		if i := slices.IndexFunc(p.fields, func(f *field) bool { return f.attribute == a }); i >= 0 {
			p.fields[i].options.meanings[search.FoldCase(strings.TrimSpace(rule.Value))] = option
		}
	}
	return nil
}

// meaning returns the option that value stands for, which is "" for one to leave out.
func (o *options) meaning(value string) (option string, known bool) {
	if option, known = o.meanings[search.FoldCase(value)]; !known {
		option = suggestOption(o.attribute.Options, value)
		known = option != ""
	}
	return option, known
}

// values splits a cell. Some programs put commas between options, so an unknown value is split at those too.
func (o *options) values(cell string) ([]string, error) {
	if !o.attribute.IsList() {
		return []string{strings.TrimSpace(cell)}, nil
	}
	items, err := sheet.SplitList(cell)
	var values []string
	for _, item := range items {
		if _, known := o.meaning(item); known {
			values = append(values, item)
		} else {
			values = append(values, splitAtCommas(item)...)
		}
	}
	return values, err
}

func splitAtCommas(text string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func (o *options) observe(cell string) {
	values, _ := o.values(cell) // read reports it
	for _, value := range values {
		option, known := o.meaning(value)
		listed := func(choice OptionRule) bool { return strings.EqualFold(choice.Value, value) }
		if strings.EqualFold(option, value) || len(o.choices) == maxChoices || slices.ContainsFunc(o.choices, listed) {
			continue
		}
		if known && option == "" {
			option = Skip
		} else if known {
			o.meanings[search.FoldCase(value)] = option // so that it is worked out once
		}
		o.choices = append(o.choices, OptionRule{Attribute: o.attribute.Name, Value: strings.Clone(value), Option: option})
	}
}

func (o *options) read(cell string) ([]string, error) {
	values, err := o.values(cell)
	var options []string
	for _, value := range values {
		option, known := o.meaning(value)
		if !known {
			return nil, invalid("%q is not an option of %s. Map it to one of: %s.",
				sheet.Excerpt(value), o.attribute.Name, strings.Join(o.attribute.Options, ", ")).On(optionSetting(o.attribute, value))
		}
		if option != "" {
			options = append(options, option)
		}
	}
	return options, err
}

// optionSetting is the rule that would map value, as the Field of its refusal.
func optionSetting(a *record.Attribute, value string) string {
	return MapSetting + ` "` + a.Name + "[" + sheet.Excerpt(value) + `]=OPTION"`
}
