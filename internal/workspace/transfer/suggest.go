package transfer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// These tables hold what other CRMs call things, as keys and with the likeliest first.
var (
	nouns = map[string][]string{
		"contacts":  {"contact", "person", "people", "lead"},
		"companies": {"company", "account", "organization", "organisation"},
		"deals":     {"deal", "opportunity"},
	}
	synonyms = map[string][]string{
		"email":        {"emailaddress", "emailaddresses", "primaryemail", "workemail", "emailwork", "email1value"},
		"phone":        {"phonenumber", "phonenumbers", "telephone", "workphone", "phonework", "businessphone", "phone1value"},
		"domain":       {"domainname", "domains", "website", "websiteurl"},
		"notes":        {"note", "description", "comments"},
		"amount":       {"value"},
		"stage":        {"stagename"},
		"close_date":   {"expectedclosedate", "closingdate"},
		"address":      {"street", "streetaddress", "mailingstreet", "billingstreet"},
		partCurrency:   {"currencycode", "currencyisocode", "currencyofvalue"},
		partCity:       {"town", "mailingcity", "billingcity"},
		partRegion:     {"state", "stateregion", "stateprovince", "mailingstate", "mailingstateprovince", "billingstate", "billingstateprovince"},
		partPostalCode: {"postcode", "zip", "zipcode", "mailingpostalcode", "mailingzippostalcode", "billingpostalcode", "billingzippostalcode"},
		partCountry:    {"countryregion", "mailingcountry", "billingcountry"},
	}
	nameParts = [][]string{
		{"firstname", "givenname", "forename", "namefirst"},
		{"middlename"},
		{"lastname", "familyname", "surname", "namelast"},
	}
)

var bracketed = regexp.MustCompile(`\s*[(\[]([^()\[\]]+)[)\]]$`)

// keyOf reduces a header or an option to its letters and digits, so that "Close Date" is close_date.
func keyOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
			return r
		}
		return -1
	}, search.Fold(text))
}

// cutUnit splits the currency off a header such as "Amount (EUR)".
func cutUnit(header string) (name, unit string) {
	if match := bracketed.FindStringSubmatch(header); match != nil && sheet.IsUnit(match[1]) {
		return strings.TrimSuffix(header, match[0]), match[1]
	}
	return header, ""
}

// vocabulary knows the headers that mean something for one object.
type vocabulary struct {
	object  *record.Object
	targets []Target
}

// keysOf returns the key of a header, and that key without the object's own noun, as in "Deal - Value".
func (v vocabulary) keysOf(header string) []string {
	name, _ := cutUnit(header)
	keys := []string{keyOf(name)}
	for _, noun := range nounsOf(v.object.Name) {
		if rest, ok := strings.CutPrefix(keys[0], noun); ok && rest != "" {
			keys = append(keys, rest)
		}
	}
	return keys
}

func nounsOf(object string) []string {
	if known, ok := nouns[object]; ok {
		return known
	}
	return []string{keyOf(strings.TrimSuffix(object, "s"))}
}

// ownKeys returns the keys of t's name and label.
func ownKeys(t Target) []string { return []string{keyOf(t.Name), keyOf(t.Label)} }

// otherKeys returns the keys that t goes by elsewhere, the likeliest first.
func (v vocabulary) otherKeys(t Target) []string {
	switch a := t.attribute; {
	case t.Name == EveryCurrency:
		return synonyms[partCurrency]
	case a == nil:
		return nil
	case t.part != "":
		return append([]string{keyOf(t.part)}, synonyms[t.part]...)
	case a == v.object.Title():
		keys := slices.Concat([]string{"fullname", "record"}, nounsOf(v.object.Name))
		if v.object.Name == "deals" {
			keys = append(keys, "title") // on a person, that is the job
		}
		return keys
	case a.Type == record.Relation:
		keys := []string{keyOf(a.Name) + "name"}
		for _, noun := range nounsOf(a.Target) {
			keys = append(keys, noun, noun+"name", "associated"+noun, "associated"+noun+"name", "primary"+noun)
		}
		return keys
	default:
		return synonyms[a.Name]
	}
}

// isHeading returns a test for the cells that this vocabulary or the rules know as headers.
func (v vocabulary) isHeading(rules []Rule) func(string) bool {
	known := slices.Concat(nameParts...)
	for _, t := range v.targets {
		known = slices.Concat(known, ownKeys(t), v.otherKeys(t))
	}
	for _, rule := range rules {
		for _, column := range rule.Columns {
			known = append(known, keyOf(column))
		}
	}
	return func(cell string) bool {
		return slices.ContainsFunc(v.keysOf(cell), func(key string) bool { return key != "" && slices.Contains(known, key) })
	}
}

// columnFinder returns a function that gives the free column with the likeliest of the keys, one with data before an empty one.
func (p *plan) columnFinder() func(wanted []string) int {
	keys := make([][]string, len(p.columns))
	for i, column := range p.columns {
		keys[i] = p.keysOf(column.Name)
	}
	return func(wanted []string) int {
		for _, needData := range []bool{true, false} {
			for _, key := range wanted {
				for i, column := range p.columns {
					if column.Target == "" && key != "" && slices.Contains(keys[i], key) && (!needData || !column.IsEmpty()) {
						return i
					}
				}
			}
		}
		return -1
	}
}

// suggest places the columns that no rule has, on the targets that no rule has.
func (p *plan) suggest() {
	find := p.columnFinder()
	offer := func(t Target, column int) {
		if column >= 0 && !p.isMapped(t.Name) && (t.Name != ID || holdsIDs(p.columns[column])) {
			p.place(t, column)
		}
	}

	for _, t := range p.targets {
		offer(t, slices.IndexFunc(p.columns, func(c Column) bool { return c.Target == "" && c.Name == t.Name }))
	}
	for _, t := range p.targets {
		offer(t, find(ownKeys(t)))
	}
	if title := p.targets[0]; !p.isMapped(title.Name) && find([]string{"fullname"}) < 0 {
		for _, part := range nameParts {
			if column := find(part); column >= 0 {
				p.place(title, column)
			}
		}
	}
	for _, t := range p.targets {
		offer(t, find(p.otherKeys(t)))
	}
	for i, column := range p.columns {
		if a := p.object.Attribute(column.Name); column.Target == "" && a != nil && a.IsSystem() {
			p.columns[i].Target = Skip
		}
	}
}

// holdsIDs tells Postern's ids from those of another program, which find nothing here.
func holdsIDs(column Column) bool {
	return !column.IsEmpty() && strings.HasPrefix(column.Samples[0], string(ref.Record)+":")
}

// namePart returns the place in a person's name of what a header holds, or -1.
func namePart(header string) int {
	return slices.IndexFunc(nameParts, func(keys []string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(keyOf(header), key) })
	})
}

// suggestOption returns the one option that value is another spelling of, or "".
// Sales pipelines end in "Closed Won" and "Closed Lost".
func suggestOption(options []string, value string) string {
	spelling := func(text string) string {
		// Only spacing is dropped: C, C# and C++ are not one word.
		return strings.TrimPrefix(strings.NewReplacer(" ", "", "_", "", "-", "").Replace(search.Fold(text)), "closed")
	}
	key := spelling(value)
	alike := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return spelling(option) != key })
	if len(alike) != 1 || strings.ContainsFunc(key, unicode.IsDigit) || strings.HasSuffix(value, "-") {
		return ""
	}
	return alike[0]
}
