package acroform

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
)

// scope is a named part of an XFA template. It counts its children, as their names repeat.
type scope struct {
	path   string
	counts map[string]int
}

// spokenLabels returns, by field name, what an XFA form gives a screen reader to say. Government
// forms often have no tooltips, but by law they have this, and it beats any guess from the page.
func (f *Form) spokenLabels() map[string]string {
	labels := map[string]string{}
	decoder := xml.NewDecoder(bytes.NewReader(f.template()))
	scopes := []*scope{{counts: map[string]int{}}}
	var open []string // the elements around the token in hand
	texts := map[string]string{}
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return labels
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token.Name.Local)
			if namesFields(token.Name.Local) {
				scopes = append(scopes, scopes[len(scopes)-1].enter(token))
				clear(texts)
			}
		case xml.CharData:
			for _, element := range open[max(0, len(open)-maxDepth):] {
				if element == "speak" || element == "toolTip" || element == "caption" {
					texts[element] += string(token)
				}
			}
		case xml.EndElement:
			if len(open) == 0 {
				return labels
			}
			if closed := open[len(open)-1]; namesFields(closed) {
				if closed == "field" {
					labels[scopes[len(scopes)-1].path] = written(cmp.Or(tidy(texts["speak"]), tidy(texts["toolTip"]), tidy(texts["caption"])))
				}
				scopes = scopes[:len(scopes)-1]
			}
			open = open[:len(open)-1]
		}
	}
}

func (f *Form) template() []byte {
	packets := f.root().Get("XFA").Items()
	for i := 0; i+1 < len(packets); i += 2 {
		if packets[i].Text() == "template" {
			return packets[i+1].Content()
		}
	}
	return f.root().Get("XFA").Content()
}

func namesFields(element string) bool {
	return element == "subform" || element == "field" || element == "exclGroup" || element == "area" || element == "pageArea" || element == "pageSet"
}

func (s *scope) enter(element xml.StartElement) *scope {
	name := "#" + element.Name.Local
	for _, attribute := range element.Attr {
		if attribute.Name.Local == "name" {
			name = attribute.Value
		}
	}
	s.counts[name]++
	return &scope{strings.TrimPrefix(fmt.Sprintf("%s.%s[%d]", s.path, name, s.counts[name]-1), "."), map[string]int{}}
}

var spelled = regexp.MustCompile(`\b[A-Z]( [A-Z])+\b`)

// written joins the letters that were set apart to be read out, as in "I R S".
func written(spoken string) string {
	return spelled.ReplaceAllStringFunc(spoken, func(letters string) string { return strings.ReplaceAll(letters, " ", "") })
}
