package acroform

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxLabel = 320

// generated matches the names that say nothing, such as Text12.
var generated = regexp.MustCompile(`\d\]?$|_|^undefined|^.{1,2}$`)

// Labelled returns the fields with the best label that each has: its tooltip, what its XFA form
// says of it, or the text printed beside it. printed returns a page's phrases.
func (f *Form) Labelled(printed func(page int) ([]Phrase, error)) ([]Field, error) {
	fields, spoken := f.Fields(), f.spokenLabels()
	for rest := fields; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Page == rest[0].Page {
			end++
		}
		if err := f.labelPage(rest[:end], spoken, printed); err != nil {
			return nil, err
		}
		rest = rest[end:]
	}
	return fields, nil
}

func (f *Form) labelPage(fields []Field, spoken map[string]string, printed func(page int) ([]Phrase, error)) error {
	var around *surroundings
	for i := range fields {
		d, fd := &fields[i], f.byName[fields[i].Name]
		tooltip := tidy(fd.tooltip())
		if strings.HasSuffix("."+d.Name, "."+tooltip) {
			tooltip = "" // some tools fill it in with the name
		}
		if d.Label = cmp.Or(written(tooltip), spoken[d.Name]); d.Label != "" && d.Kind != Radio {
			continue
		}
		if around == nil {
			phrases, err := printed(d.Page)
			if err != nil {
				return err
			}
			around = f.surroundings(d.Page, phrases)
		}
		switch {
		case d.Label != "":
		case d.Kind == Text && !generated.MatchString(d.Name): // a name in words beats a guess from afar
			d.Label = cmp.Or(around.adjoining(d.Rect), d.Name)
		default:
			d.Label = cmp.Or(around.label(d.Kind, d.Rect), d.Name)
		}
		values := fd.buttonValues()
		for place, w := range fd.widgets {
			if d.Kind == Radio && w.shows && w.page.number == d.Page {
				d.Options[match(d.Options, values[place])].Label = around.caption(w.rect)
			}
		}
	}
	f.group(fields)
	tellApart(fields)
	return nil
}

func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }

// tellApart gives a label that repeats, or says little, that of the field before it in its row.
func tellApart(fields []Field) {
	const saysLittle, context, apart = 8, 80, 130
	counts := map[string]int{}
	for i := range fields {
		fields[i].Label = abridge(strings.TrimRight(fields[i].Label, ".: "), maxLabel)
		counts[fields[i].Label]++
	}
	var lead *Field
	for i := range fields {
		d := &fields[i]
		follows := i > 0 && lead.Rect.SharesLine(d.Rect) && max(lead.Rect.Height(), d.Rect.Height()) < tall &&
			d.Rect.Left > fields[i-1].Rect.Left && d.Rect.Left-fields[i-1].Rect.Right < apart
		switch {
		case !follows, counts[d.Label] == 1 && letters(d.Label) >= saysLittle:
			lead = d
		case lead.Label != d.Label:
			d.Label = fmt.Sprintf("%s (after: %s)", d.Label, abridge(lead.Label, context))
		}
	}
}

func letters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) {
			n++
		}
	}
	return n
}

// abridge takes out the middle, since a long label starts with its section and ends with its point.
func abridge(text string, most int) string {
	chars := []rune(text)
	if len(chars) <= most {
		return text
	}
	return string(chars[:most/2]) + "…" + string(chars[len(chars)-most/2+1:])
}

var numbered = regexp.MustCompile(`([^.]+)\[\d+\]$`)

// group finds the checkboxes that an XFA form's scripts keep exclusive: they share a name but for its number, and no state.
func (f *Form) group(fields []Field) {
	groups := map[string][]*Field{}
	for i, d := range fields {
		if found := numbered.FindStringSubmatch(d.Name); found != nil && d.Kind == Checkbox {
			groups[found[1]] = append(groups[found[1]], &fields[i])
		}
	}
	for name, members := range groups {
		var states []string
		for _, d := range members {
			states = append(states, f.byName[d.Name].widgets[0].onState())
		}
		if slices.Sort(states); len(members) > 1 && len(slices.Compact(states)) == len(members) {
			for _, d := range members {
				d.Group = name
			}
		}
	}
}
