package record

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// The limits of a Filter.
const (
	MaxRules        = 50
	MaxRuleOperands = 200
)

// Combinator joins the rules of a Filter. The empty one is And.
type Combinator string

// The combinators.
const (
	And Combinator = "and"
	Or  Combinator = "or"
)

// Operator is the test that a Rule applies.
type Operator string

// The operators. Each negative one matches exactly what its positive one does not, empty values included.
const (
	Is             Operator = "is"
	IsNot          Operator = "is_not"
	LessThan       Operator = "less_than"
	LessOrEqual    Operator = "less_or_equal"
	GreaterThan    Operator = "greater_than"
	GreaterOrEqual Operator = "greater_or_equal"
	AnyOf          Operator = "any_of"
	NoneOf         Operator = "none_of"
	IsEmpty        Operator = "is_empty"
	IsNotEmpty     Operator = "is_not_empty"
	Contains       Operator = "contains"
	NotContains    Operator = "not_contains"
	StartsWith     Operator = "starts_with"
	EndsWith       Operator = "ends_with"
)

var (
	opposites   = map[Operator]Operator{IsNot: Is, NoneOf: AnyOf, IsEmpty: IsNotEmpty, NotContains: Contains}
	comparisons = map[Operator]string{Is: "=", LessThan: "<", LessOrEqual: "<=", GreaterThan: ">", GreaterOrEqual: ">="}

	equalityOperators = []Operator{Is, IsNot, AnyOf, NoneOf, IsEmpty, IsNotEmpty}
	orderOperators    = []Operator{LessThan, LessOrEqual, GreaterThan, GreaterOrEqual}
	partOperators     = []Operator{Contains, NotContains, StartsWith, EndsWith}
)

// Filter chooses records. With no rules it chooses all.
type Filter struct {
	Combinator Combinator
	Rules      []Rule
}

// Rule tests one attribute, or one of a related record, as in "company.domain".
type Rule struct {
	Attribute string
	Operator  Operator
	Value     jsontext.Value
}

// Operators returns those that a Rule can apply to the attribute.
func (a *Attribute) Operators() []Operator {
	switch {
	case a.Type == Relation || a.IsLongText() || a.Type == Phone:
		return slices.Concat(equalityOperators, partOperators)
	case a.IsList():
		return append(slices.Clone(equalityOperators), Contains, NotContains)
	case a.Type == Checkbox || a.Type == User:
		return slices.Clone(equalityOperators)
	case a.isTextual():
		return slices.Concat(equalityOperators, orderOperators, partOperators)
	default:
		return slices.Concat(equalityOperators, orderOperators)
	}
}

// where returns the condition for the records that filter chooses, in the trash or out of it.
func (st *statement) where(filter Filter, trashed bool) (string, error) {
	where := "NOT k.trashed"
	if trashed {
		where = "k.trashed"
	}
	if len(filter.Rules) > MaxRules {
		return "", fault.New(fault.TooLarge, "A filter has at most %d rules.", MaxRules).Expecting("any_of, to test for many values in one rule.")
	}
	if len(filter.Rules) == 0 {
		return where, nil
	}
	conditions := make([]string, len(filter.Rules))
	for i, rule := range filter.Rules {
		var err error
		if conditions[i], err = st.rule(rule); err != nil {
			return "", err
		}
	}
	if filter.Combinator == Or {
		return where + " AND " + anyHolds(conditions), nil
	}
	return where + " AND " + allHold(conditions), nil
}

func anyHolds(conditions []string) string { return "((" + strings.Join(conditions, ") OR (") + "))" }

func allHold(conditions []string) string { return "((" + strings.Join(conditions, ") AND (") + "))" }

func (st *statement) rule(rule Rule) (string, error) {
	f, err := st.field(rule.Attribute)
	if err != nil {
		return "", err
	}
	if !slices.Contains(f.Operators(), rule.Operator) {
		return "", fault.New(fault.FilterInvalid, "%s is a %s, which %.60q does not apply to.", f.path(), f.Type, rule.Operator).
			Expecting("one of %v.", f.Operators())
	}
	if rule.Operator == IsEmpty && f.via == nil && f.Type != Checkbox {
		return f.column() + " IS NULL", nil // the form that an index answers
	}
	operator, negated := opposites[rule.Operator]
	if !negated {
		operator = rule.Operator
	}
	operands, err := operandsOf(rule, f, operator)
	if err != nil {
		return "", err
	}
	condition, err := st.test(f, operator, operands)
	if negated {
		condition = "(" + condition + ") IS NOT TRUE"
	}
	return condition, err
}

func operandsOf(rule Rule, f field, operator Operator) ([]jsontext.Value, error) {
	if operator == IsNotEmpty {
		return nil, nil
	}
	operands := itemsOf(rule.Value)
	takesList := operator == AnyOf || f.IsList() && (operator == Is || operator == Contains)
	switch {
	case len(operands) > MaxRuleOperands:
		return nil, fault.New(fault.TooLarge, "A rule takes at most %d values.", MaxRuleOperands)
	case len(operands) == 0 || slices.ContainsFunc(operands, isBlank):
		return nil, fault.New(fault.FilterInvalid, "%s %s needs a value.", f.path(), rule.Operator).Expecting("a value; or is_empty, to find records with none.")
	case len(operands) > 1 && !takesList:
		return nil, fault.New(fault.FilterInvalid, "%s %s takes one value.", f.path(), rule.Operator).Expecting("any_of or none_of, to test for several.")
	}
	return operands, nil
}

// test returns the condition for a positive operator.
func (st *statement) test(f field, operator Operator, operands []jsontext.Value) (condition string, err error) {
	switch {
	case operator == IsNotEmpty && f.Type == Checkbox:
		condition = f.column()
	case operator == IsNotEmpty:
		condition = f.column() + " IS NOT NULL"
	case f.Type == Relation:
		condition, err = st.testRelation(f, operator, operands)
	case f.IsList():
		condition, err = st.testList(f, operator, operands)
	case slices.Contains(partOperators, operator):
		condition, err = st.testPart(f, operator, operands[0])
	default:
		condition, err = st.testValue(f, operator, operands)
	}
	if err != nil || f.via == nil {
		return condition, err
	}
	return linksTo("k."+f.via.Column, f.via.Many, f.owner, condition), nil
}
