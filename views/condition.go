package views

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The fields of the filter's form, beside conditionFields.
const (
	joinField = "join"
	addField  = "add"
	dropField = "drop"
)

// conditionFields names the fields of the condition at index i.
func conditionFields(i int) (by, operator, value string) {
	n := strconv.Itoa(i + 1)
	return "by" + n, "op" + n, "v" + n
}

// subject is what a condition can test: an attribute of the listed object, or of one that it links to.
type subject struct {
	*record.Attribute

	path string
	// via is the label of the relation that leads to the attribute, if any.
	via string
}

func subjectsOf(object *record.Object, objects []*record.Object) []subject {
	var subjects []subject
	for _, a := range object.Attributes {
		subjects = append(subjects, subject{Attribute: a, path: a.Name})
	}
	for _, name := range []string{record.CreatedAt, record.UpdatedAt, record.CreatedBy, record.UpdatedBy} {
		subjects = append(subjects, subject{Attribute: object.Attribute(name), path: name})
	}
	for _, relation := range object.Attributes {
		if i := slices.IndexFunc(objects, func(o *record.Object) bool { return o.Name == relation.Target }); i >= 0 {
			for _, a := range objects[i].Attributes {
				subjects = append(subjects, subject{Attribute: a, path: relation.Name + "." + a.Name, via: relation.Label})
			}
		}
	}
	return subjects
}

func (s subject) title() string {
	if s.via == "" {
		return s.Label
	}
	return s.via + " › " + s.Label
}

// likelyOperator is the one that a new condition starts with.
func (s subject) likelyOperator() record.Operator {
	switch {
	case s.IsList() || len(s.Options) > 0:
		return record.AnyOf
	case s.Type == record.Relation:
		return record.Is
	case slices.Contains(s.Operators(), record.Contains):
		return record.Contains
	case slices.Contains(s.Operators(), record.GreaterOrEqual):
		return record.GreaterOrEqual
	default:
		return record.Is
	}
}

// Condition is one line of a filter.
type Condition struct {
	subject

	operator record.Operator
	Values   []string
	// isNew is set on the page that follows its adding.
	isNew bool
}

// linkedTo is the condition that a relation names the record with the given reference.
func linkedTo(relation *record.Attribute, reference string) Condition {
	return Condition{subject: subject{Attribute: relation, path: relation.Name}, operator: record.AnyOf, Values: []string{reference}}
}

func parseConditions(subjects []subject, query url.Values) []Condition {
	var conditions []Condition
	add := func(path string, operator record.Operator, values []string) {
		i := slices.IndexFunc(subjects, func(s subject) bool { return s.path == path })
		if i < 0 || len(conditions) == record.MaxRules {
			return
		}
		c := Condition{subject: subjects[i], operator: operator, isNew: operator == ""}
		if !slices.Contains(c.Operators(), operator) {
			c.operator = c.likelyOperator()
		}
		c.Values = c.fit(values)
		conditions = append(conditions, c)
	}
	for i := range record.MaxRules {
		if by, operator, value := conditionFields(i); query.Get(dropField) != by {
			add(query.Get(by), record.Operator(query.Get(operator)), query[value])
		}
	}
	add(query.Get(addField), "", nil)
	return conditions
}

type operandCount string

const (
	noOperand    operandCount = "none"
	oneOperand   operandCount = "one"
	manyOperands operandCount = "many"
)

func (c Condition) operands() operandCount {
	switch {
	case c.is(record.IsEmpty, record.IsNotEmpty):
		return noOperand
	case c.is(record.AnyOf, record.NoneOf) || c.IsList() && c.is(record.Is, record.IsNot, record.Contains, record.NotContains):
		return manyOperands
	default:
		return oneOperand
	}
}

func (c Condition) is(operators ...record.Operator) bool {
	return slices.Contains(operators, c.operator)
}

func (c Condition) asksForSame() bool {
	return c.is(record.Is, record.IsNot, record.AnyOf, record.NoneOf)
}

// picksRecords is false where the condition tests a part of a related record's name.
func (c Condition) picksRecords() bool { return c.Type == record.Relation && c.asksForSame() }

// takesDays is also true where a time is tested for sameness, since nobody asks for one exact moment.
func (c Condition) takesDays() bool {
	return c.Type == record.Date || c.Type == record.Datetime && c.asksForSame()
}

// shape differs between two operators if they need different controls.
func (c Condition) shape(operator record.Operator) string {
	c.operator = operator
	return string(c.operands()) + " " + strconv.FormatBool(c.picksRecords() || c.takesDays())
}

// fit returns as much of values as the operator takes. They may have been entered for another.
func (c Condition) fit(values []string) []string {
	if c.operands() == noOperand {
		return nil
	}
	if c.Type == record.Relation && !c.picksRecords() {
		values = slices.DeleteFunc(slices.Clone(values), isReference)
	}
	values = picked(c.Attribute, values, c.operands() == manyOperands)
	for i, value := range values {
		if moment, ok := parseMoment(value); ok && c.takesDays() {
			values[i] = moment.Format(time.DateOnly)
		} else if ok && c.Type == record.Datetime {
			values[i] = formatMoment(moment)
		}
	}
	return values
}

// blanks returns the values to show a control for, with an empty one where another can be given.
func (c Condition) blanks() []string {
	if len(c.Values) == 0 || c.operands() == manyOperands {
		return append(slices.Clone(c.Values), "")
	}
	return c.Values
}

// isBlamed reports whether a refusal quotes one of the condition's values.
func (c Condition) isBlamed(problem *fault.Error) bool {
	return problem != nil && problem.Field == c.Name &&
		slices.ContainsFunc(c.Values, func(value string) bool { return strings.Contains(problem.Message, `"`+value+`"`) })
}

func (c Condition) placeholder() string {
	switch {
	case c.operands() == manyOperands && len(c.Values) > 0:
		return "Another value"
	case c.Type == record.Currency:
		return "1000, or 1000 EUR"
	default:
		return "Value"
	}
}

var (
	operatorLabels = map[record.Operator]string{
		record.Is: "is", record.IsNot: "is not", record.AnyOf: "is any of", record.NoneOf: "is none of",
		record.IsEmpty: "is empty", record.IsNotEmpty: "is not empty",
		record.LessThan: "is less than", record.LessOrEqual: "is at most", record.GreaterThan: "is more than", record.GreaterOrEqual: "is at least",
		record.Contains: "contains", record.NotContains: "does not contain", record.StartsWith: "starts with", record.EndsWith: "ends with",
	}
	sequenceLabels = map[record.Operator]string{
		record.LessThan: "is before", record.LessOrEqual: "is or is before", record.GreaterThan: "is after", record.GreaterOrEqual: "is or is after",
	}
	listLabels = map[record.Operator]string{
		record.Is: "is exactly", record.IsNot: "is not exactly", record.AnyOf: "has any of", record.NoneOf: "has none of",
		record.Contains: "has all of", record.NotContains: "lacks one of",
	}
)

func (c Condition) operatorLabel(operator record.Operator) string {
	if label, ok := sequenceLabels[operator]; ok && !isNumeric(c.Attribute) && c.Type != record.Rating {
		return label
	}
	if label, ok := listLabels[operator]; ok && c.IsList() {
		return label
	}
	return operatorLabels[operator]
}
