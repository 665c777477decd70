package views

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

// ImportFileField names the field that carries the file.
const ImportFileField = "file"

// The other fields are named after the settings, so that a refusal finds its field.
// Each value that is not an option has three, in step.
const (
	confirmField         = "confirm"
	optionAttributeField = "option-attribute"
	optionValueField     = "option-value"
	optionField          = "option"
)

// Import is an upload on its way into an object.
type Import struct {
	transfer.Status

	Into *record.Object
}

func columnField(i int) string { return "column-" + strconv.Itoa(i+1) }

// ParseMapping reads the form of ImportPreview. Unless it is confirmed, it only asks for another preview.
func (im Import) ParseMapping(form url.Values) (mapping transfer.Mapping, confirmed bool) {
	mapping = transfer.Mapping{
		Match: form.Get(transfer.MatchSetting), CreateRelated: form.Has(transfer.CreateRelatedSetting),
		Currency: strings.TrimSpace(form.Get(sheet.CurrencySetting)), TimeZone: strings.TrimSpace(form.Get(sheet.TimeZoneSetting)),
		DateOrder: sheet.DateOrder(form.Get(sheet.DateOrderSetting)), DecimalMark: sheet.DecimalMark(form.Get(sheet.DecimalMarkSetting)),
	}
	for i, column := range im.Result.Columns {
		if target := form.Get(columnField(i)); target != "" {
			mapping.Send(column.Name, target)
		}
	}
	attributes, values, options := form[optionAttributeField], form[optionValueField], form[optionField]
	for i := range min(len(attributes), len(values), len(options)) {
		if options[i] != "" {
			mapping.Options = append(mapping.Options, transfer.OptionRule{Attribute: attributes[i], Value: values[i], Option: options[i]})
		}
	}
	return mapping, form.Has(confirmField)
}

// form is the inverse of ParseMapping, for the settings.
func (im Import) form() Form {
	m := im.Mapping
	form := Form{Values: url.Values{
		transfer.MatchSetting: {m.Match}, transfer.CreateRelatedSetting: {strconv.FormatBool(m.CreateRelated)},
		sheet.CurrencySetting: {m.Currency}, sheet.TimeZoneSetting: {m.TimeZone},
		sheet.DateOrderSetting: {string(m.DateOrder)}, sheet.DecimalMarkSetting: {string(m.DecimalMark)},
	}}
	if im.Refusal != "" {
		form.Problem = &fault.Error{Message: im.Refusal, Field: im.Setting}
	}
	return form
}

func (im Import) isReady() bool { return im.Refusal == "" && len(im.Result.Problems) == 0 }

// choices keeps what was chosen through a mapping that was refused before its cells were read.
func (im Import) choices() []transfer.OptionRule {
	if im.Refusal != "" && len(im.Result.Choices) == 0 {
		return im.Mapping.Options
	}
	return im.Result.Choices
}

// has reports whether the object has an attribute of one of the types, and so a use for their settings.
func (im Import) has(types ...record.Type) bool {
	return slices.ContainsFunc(im.Into.Attributes, func(a *record.Attribute) bool { return slices.Contains(types, a.Type) })
}

func (im Import) targetOptions() []Option {
	options := []Option{{Value: transfer.Skip, Label: "Skip this column"}}
	for _, target := range transfer.Targets(im.Into) {
		options = append(options, Option{Value: target.Name, Label: target.Label})
	}
	return options
}

// columnStatus says what becomes of a column, beyond where it goes.
func (im Import) columnStatus(column transfer.Column) (Tone, string) {
	joined := func(other transfer.Column) bool { return other.Target == column.Target && other.Name != column.Name }
	switch {
	case column.IsEmpty():
		return Neutral, "Empty"
	case column.IsSkipped():
		return Warning, "Skipped"
	case slices.ContainsFunc(im.Result.Columns, joined):
		return Info, "Joined"
	default:
		return Success, "Mapped"
	}
}

func (im Import) attributeLabel(name string) string {
	if a := im.Into.Attribute(name); a != nil {
		return a.Label
	}
	return name
}

func (im Import) optionsOf(attribute string) []Option {
	options := []Option{{Label: "Choose an option…"}}
	if a := im.Into.Attribute(attribute); a != nil {
		for _, option := range a.Options {
			options = append(options, Option{Value: option, Label: option})
		}
	}
	return append(options, Option{Value: transfer.Skip, Label: "Leave empty"})
}

// matchOptions gives the first the empty value, so that the default follows the columns as they are mapped.
func (im Import) matchOptions() []Option {
	var options []Option
	for _, key := range transfer.Matches(im.Into, im.Result.Columns) {
		options = append(options, Option{Value: key.Name, Label: key.Label})
	}
	if len(options) == 0 {
		options = []Option{{Label: im.Into.Title().Label + ", if nothing is overwritten"}}
	}
	options[0].Value = ""
	return append(options, Option{Value: transfer.NoMatch, Label: "Nothing: add every row"})
}

func (im Import) relatedLabel() string {
	var targets []string
	for _, a := range im.Into.Attributes {
		if a.Type == record.Relation {
			targets = append(targets, strings.ReplaceAll(a.Target, "_", " "))
		}
	}
	slices.Sort(targets)
	return "Create missing " + strings.Join(slices.Compact(targets), " and ")
}

// settingAnchor returns the place on the page that settles a problem, or "".
func settingAnchor(problem transfer.Problem) string {
	switch setting := problem.Setting(); setting {
	case "":
		return ""
	case transfer.MapSetting:
		return "#options"
	case transfer.CreateRelatedSetting:
		return "#related"
	default:
		return "#" + Field{Name: setting}.id()
	}
}

func (im Import) problemSummary() string {
	summary := Count(im.Result.BadRows, "row needs", "rows need") + " attention."
	if im.Result.Stopped {
		summary = "At least " + summary
	}
	if !im.Result.DryRun {
		summary = "Nothing was imported. " + summary
	}
	return summary
}

func targetOf(column transfer.Column) string { return cmp.Or(column.Target, transfer.Skip) }

var (
	dateOrderOptions = []Option{
		{Label: "Work out from the file"},
		{Value: string(sheet.DayFirst), Label: "Day first: 31/12/2026"},
		{Value: string(sheet.MonthFirst), Label: "Month first: 12/31/2026"},
		{Value: string(sheet.YearFirst), Label: "Year first: 26/12/31"},
	}
	decimalMarkOptions = []Option{
		{Label: "Work out from the file"},
		{Value: string(sheet.Point), Label: "Point: 1,234.50"},
		{Value: string(sheet.Comma), Label: "Comma: 1.234,50"},
	}
)
