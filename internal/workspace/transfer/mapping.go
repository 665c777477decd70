package transfer

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// The targets of a Rule that are not attributes.
const (
	// Skip leaves a column out or, in an OptionRule, leaves the attribute empty.
	Skip = "skip"
	// ID is the id of an export from Postern. As a Mapping's Match, it finds the record that has it.
	ID = record.MatchID
	// EveryCurrency is the currency of every amount that has no currency column of its own.
	EveryCurrency = "*.currency"
)

// NoMatch as a Mapping's Match makes every row a new record.
const NoMatch = "none"

// The settings that a refusal may name as its Field, beside those of package sheet.
// Each is also the name of a flag of postern import.
const (
	MapSetting           = "map"
	MatchSetting         = "match"
	CreateRelatedSetting = "create-related"
)

// Mapping says how a file becomes records. Whatever it leaves open is suggested from the
// headers or settled from the cells, so the zero Mapping imports most files.
type Mapping struct {
	Rules   []Rule       `json:"rules,omitempty"`
	Options []OptionRule `json:"options,omitempty"`
	// SkipUnknown leaves out the columns that neither a rule nor their header places.
	// Without it, one that holds data refuses the import.
	SkipUnknown bool `json:"skip_unknown,omitzero"`
	// Match is the unique attribute, or ID, by which a row finds the record to update, or NoMatch.
	// The default is ID for an export from Postern, else the first unique attribute in the file.
	// A row with no value to match on takes a record of its name only if it overwrites nothing there.
	Match string `json:"match,omitzero"`
	// CreateRelated creates the records that a relation names and that do not exist.
	CreateRelated bool `json:"create_related,omitzero"`

	// Currency is the ISO 4217 code of amounts that name none, and says which currency $ is.
	Currency    string            `json:"currency,omitzero"`
	DateOrder   sheet.DateOrder   `json:"date_order,omitzero"`
	DecimalMark sheet.DecimalMark `json:"decimal_mark,omitzero"`
	// TimeZone is the IANA zone of times that have no offset.
	TimeZone string `json:"time_zone,omitzero"`
}

// Rule sends columns to a target. Several are joined, in this order.
type Rule struct {
	Columns []string `json:"columns"`
	// Target is an attribute, a part of one such as amount.currency or address.city, ID, EveryCurrency or Skip.
	Target string `json:"target"`
}

// OptionRule says which of an attribute's options a value in the file stands for.
type OptionRule struct {
	Attribute string `json:"attribute"`
	Value     string `json:"value"`
	// Option may be Skip.
	Option string `json:"option"`
}

// Send adds a column to those of a target. They are joined in the order that they
// were sent, except that a first name goes before a last name.
func (m *Mapping) Send(column, target string) {
	i := slices.IndexFunc(m.Rules, func(rule Rule) bool { return rule.Target == target })
	if i < 0 || target == Skip {
		i, m.Rules = len(m.Rules), append(m.Rules, Rule{Target: target})
	}
	columns, part := m.Rules[i].Columns, namePart(column)
	at := slices.IndexFunc(columns, func(other string) bool { return part >= 0 && namePart(other) > part })
	if at < 0 {
		at = len(columns)
	}
	m.Rules[i].Columns = slices.Insert(columns, at, column)
}

const mapForms = `"Column=attribute", "First Name+Last Name=name", "Column=skip", "*=skip" or "stage[Closed Won]=won".`

var optionRule = regexp.MustCompile(`^([a-z][a-z0-9_]*)\[(.+)\]$`)

// ParseMap returns the Mapping that the values of --map describe, each in one of these forms:
//
//	Work Email=email             a column
//	First Name+Last Name=name    columns to join
//	Currency=amount.currency     a part of an attribute
//	Fax=skip                     a column to leave out
//	*=skip                       every column that has no place
//	stage[Closed Won]=won        an option
//
// A header may hold a comma, so the flag's values must not be split at one.
func ParseMap(values []string) (Mapping, error) {
	var m Mapping
	for _, value := range values {
		at := strings.LastIndex(value, "=")
		from, to := strings.TrimSpace(value[:max(at, 0)]), strings.TrimSpace(value[at+1:])
		switch option := optionRule.FindStringSubmatch(from); {
		case from == "" || to == "" || from == "*" && to != Skip:
			return Mapping{}, invalid("%q is not a mapping.", value).Expecting(mapForms).On(MapSetting)
		case from == "*":
			m.SkipUnknown = true
		case option != nil:
			m.Options = append(m.Options, OptionRule{Attribute: option[1], Value: option[2], Option: to})
		default:
			m.Rules = append(m.Rules, Rule{Columns: strings.Split(from, "+"), Target: to})
		}
	}
	return m, nil
}

// check refuses a setting that is not one of its values, and returns the time zone, or nil for none.
func (m Mapping) check() (zone *time.Location, err error) {
	switch {
	case m.Currency != "" && !record.IsCurrency(m.Currency):
		return nil, invalid("%.20q is not a currency.", m.Currency).Expecting("a three-letter code, such as EUR.").On(sheet.CurrencySetting)
	case m.DateOrder != "" && !slices.Contains(sheet.DateOrders(), m.DateOrder):
		return nil, invalid("%.20q is not a date order.", m.DateOrder).Expecting("dmy, mdy or ymd.").On(sheet.DateOrderSetting)
	case m.DecimalMark != "" && !slices.Contains(sheet.DecimalMarks(), m.DecimalMark):
		return nil, invalid("%.20q is not a decimal mark.", m.DecimalMark).Expecting("point or comma.").On(sheet.DecimalMarkSetting)
	case m.TimeZone != "":
		// "Local" would be the server's zone, which its users cannot know.
		if zone, err = time.LoadLocation(m.TimeZone); err != nil || zone == time.Local {
			return nil, invalid("%.60q is not a time zone.", m.TimeZone).Expecting("a name such as Europe/Berlin or UTC.").On(sheet.TimeZoneSetting)
		}
	}
	return zone, nil
}
