package record

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// operandKey returns the key that an operand is compared by.
func (st *statement) operandKey(f field, operand jsontext.Value) (string, error) {
	a := *f.Attribute
	a.Format = Plain // to ask for an address that cannot be one is to find nothing
	stored, err := a.parseItem(operand, fault.FilterInvalid)
	switch {
	case err != nil:
		return "", err
	case a.Type == User:
		id, err := st.people.find(&a, textOf(stored), fault.FilterInvalid)
		return id.String(), err
	case f.Format == URL && webAddress(textOf(stored)) != "":
		stored = quote(webAddress(textOf(stored)))
	}
	return typeOf(&a).key(&a, stored), nil
}

func (st *statement) operandKeys(f field, operands []jsontext.Value) (keys []string, err error) {
	if f.Type == User {
		if err := st.people.load(textsOf(operands)); err != nil {
			return nil, err
		}
	}
	keys = make([]string, len(operands))
	for i, operand := range operands {
		if keys[i], err = st.operandKey(f, operand); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// arrayArg returns the placeholder for keys of f. With none it is an empty array, never NULL.
func (st *statement) arrayArg(f field, keys []string) string {
	return st.arg(append([]string{}, keys...)) + "::text[]::" + typeOf(f.Attribute).sqlType + "[]"
}

// holdsAny returns the condition that f is one of the keys or, if it is a list, has one.
func (st *statement) holdsAny(f field, keys []string) (string, error) {
	switch {
	case f.IsList():
		return st.narrowed(f, f.column()+" && "+st.arrayArg(f, keys), "&&", arrayLiteral(keys))
	case len(keys) == 1: // only a plain equality lets an index give the rest in order
		return f.column() + " = " + st.typedArg(keys[0], typeOf(f.Attribute).sqlType), nil
	default:
		return f.column() + " = ANY (" + st.arrayArg(f, keys) + ")", nil
	}
}

func (st *statement) testValue(f field, operator Operator, operands []jsontext.Value) (string, error) {
	if operator != AnyOf {
		return st.compare(f, operator, operands[0])
	}
	if f.Type != Currency && f.Type != Datetime {
		keys, err := st.operandKeys(f, operands)
		if err != nil {
			return "", err
		}
		return st.holdsAny(f, keys)
	}
	conditions := make([]string, len(operands))
	for i, operand := range operands {
		var err error
		if conditions[i], err = st.compare(f, Is, operand); err != nil {
			return "", err
		}
	}
	return anyHolds(conditions), nil
}

func (st *statement) compare(f field, operator Operator, operand jsontext.Value) (string, error) {
	switch f.Type {
	case Currency:
		return st.compareMoney(f, operator, operand)
	case Datetime:
		return st.compareTime(f, operator, operand)
	case Rating: // more than 3.5 stars is a fair question
		number := *f.Attribute
		number.Type = Number
		f.Attribute = &number
	default:
	}
	key, err := st.operandKey(f, operand)
	return f.column() + " " + comparisons[operator] + " " + st.typedArg(key, typeOf(f.Attribute).sqlType), err
}

// compareMoney compares within one currency if the operand names it, and else the bare amounts.
func (st *statement) compareMoney(f field, operator Operator, operand jsontext.Value) (string, error) {
	money, err := readMoney(operand)
	if err != nil {
		return "", f.refuse(operand, err, fault.FilterInvalid)
	}
	condition := f.column() + " " + comparisons[operator] + " " + st.typedArg(money.key(), "int8")
	if money.Currency != "" {
		condition += " AND " + f.table() + "." + f.currencyColumn() + " = " + st.typedArg(money.Currency, "text")
	}
	return condition, nil
}

// compareTime takes a date as that whole day in UTC.
func (st *statement) compareTime(f field, operator Operator, operand jsontext.Value) (string, error) {
	moment, wholeDay, err := readTime(operand)
	if err != nil {
		return "", f.refuse(operand, err, fault.FilterInvalid)
	}
	start := func() string { return st.typedArg(formatTime(moment), "timestamptz") }
	end := func() string { return st.typedArg(formatTime(moment.AddDate(0, 0, 1)), "timestamptz") }
	switch column := f.column(); {
	case wholeDay && operator == Is:
		return column + " >= " + start() + " AND " + column + " < " + end(), nil
	case wholeDay && operator == LessOrEqual:
		return column + " < " + end(), nil
	case wholeDay && operator == GreaterThan:
		return column + " >= " + end(), nil
	default:
		return column + " " + comparisons[operator] + " " + start(), nil
	}
}

// testPart ignores case and accents, and in a phone number everything but digits.
func (st *statement) testPart(f field, operator Operator, operand jsontext.Value) (string, error) {
	text, err := readText(operand, MaxTextBytes)
	part := search.Fold(text)
	if f.Type == Phone {
		part = digitsOf(text)
	}
	if err == nil && part == "" {
		err = errors.New("holds nothing to look for")
	}
	if err != nil {
		return "", f.refuse(operand, err, fault.FilterInvalid)
	}
	var condition string
	anywhere := "%" + likeEscaper.Replace(part) + "%"
	switch column := f.column(); operator {
	case StartsWith: // a range, because LIKE is not leakproof
		return fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", column, st.typedArg(part, "text"), st.typedArg(part+string(unicode.MaxRune), "text")), nil
	case EndsWith:
		condition = fmt.Sprintf("split_part(%s, chr(1), 1) LIKE %s", column, st.arg("%"+likeEscaper.Replace(part)))
	default:
		condition = column + " LIKE " + st.arg(anywhere)
	}
	if utf8.RuneCountInString(part) < 3 { // the index holds trigrams
		return condition, nil
	}
	return st.narrowed(f, condition, "LIKE", anywhere)
}

// testList has Is mean the same items in any order, Contains all of the operands, and AnyOf at least one.
func (st *statement) testList(f field, operator Operator, operands []jsontext.Value) (string, error) {
	keys, err := st.operandKeys(f, operands)
	if err != nil {
		return "", err
	}
	if operator == AnyOf {
		return st.holdsAny(f, keys)
	}
	items := st.arrayArg(f, keys)
	condition := f.column() + " @> " + items
	if operator == Is {
		condition += " AND " + f.column() + " <@ " + items
	}
	return st.narrowed(f, condition, "@>", arrayLiteral(keys))
}
