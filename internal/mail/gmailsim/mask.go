package gmailsim

import (
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// mask is a parsed fields= parameter: the fields to keep, and what to keep of each. Nil keeps all.
// It does not recurse: parts(filename) says nothing of the parts within those parts.
type mask map[string]mask

var maskTokens = regexp.MustCompile(`[,/()]|[^,/()\s]+`)

type maskParser struct{ tokens []string }

func parseMask(text string, of reflect.Type) (mask, error) {
	p := maskParser{maskTokens.FindAllString(text, -1)}
	if len(p.tokens) == 0 {
		return nil, nil
	}
	m := mask{}
	if !p.list(m, of) || len(p.tokens) > 0 {
		return nil, invalid("Invalid field selection %s", text)
	}
	return m, nil
}

func (p *maskParser) take(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *maskParser) list(into mask, of reflect.Type) bool {
	for p.path(into, of) {
		if !p.take(",") {
			return true
		}
	}
	return false
}

func (p *maskParser) path(into mask, of reflect.Type) bool {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || len(p.tokens) == 0 {
		return false
	}
	if p.take("*") {
		for name := range jsonFields(of) {
			into[name] = nil
		}
		return true
	}
	name := p.tokens[0]
	i, known := jsonFields(of)[name]
	if !known {
		return false
	}
	p.tokens = p.tokens[1:]
	inner, seen := into[name]
	if inner == nil {
		inner = mask{}
	}
	if !seen { // Else it is there already, or the field is kept whole.
		into[name] = inner
	}
	switch {
	case p.take("/"):
		return p.path(inner, of.Field(i).Type)
	case p.take("("):
		return p.list(inner, of.Field(i).Type) && p.take(")")
	}
	into[name] = nil
	return true
}

var fieldIndexes sync.Map

// jsonFields gives the index of each of a struct's fields, by its name in JSON.
func jsonFields(of reflect.Type) map[string]int {
	if known, ok := fieldIndexes.Load(of); ok {
		return known.(map[string]int)
	}
	fields := map[string]int{}
	for i := range of.NumField() {
		if name, _, _ := strings.Cut(of.Field(i).Tag.Get("json"), ","); name != "-" {
			fields[name] = i
		}
	}
	fieldIndexes.Store(of, fields)
	return fields
}

// apply clears what the mask leaves out of the reply, which must share nothing with the mailbox.
func (m mask) apply(reply any) any {
	m.trim(reflect.ValueOf(reply))
	return reply
}

func (m mask) trim(v reflect.Value) {
	switch {
	case m == nil || v.IsZero():
	case v.Kind() == reflect.Pointer:
		m.trim(v.Elem())
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			m.trim(v.Index(i))
		}
	default:
		for name, i := range jsonFields(v.Type()) {
			if inner, kept := m[name]; kept {
				inner.trim(v.Field(i))
			} else {
				v.Field(i).SetZero()
			}
		}
	}
}
