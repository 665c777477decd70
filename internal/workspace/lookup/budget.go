package lookup

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

// budget is the bytes of JSON that the items of one answer may take. With its
// envelope and cursor an answer then stays under 30,000, which every client shows whole.
const budget = 28_000

// page gathers encoded items until the next would pass the budget. It always takes the first.
type page struct {
	items []jsontext.Value
	size  int
}

func (p *page) add(item jsontext.Value) bool {
	if len(p.items) > 0 && p.size+len(item) > budget {
		return false
	}
	p.items, p.size = append(p.items, item), p.size+len(item)+len(",")
	return true
}

// fit returns as many of the items as one answer holds.
func fit[Item, Shown any](items []Item, show func(Item) Shown) []jsontext.Value {
	var p page
	for _, item := range items {
		if !p.add(encode(show(item))) {
			break
		}
	}
	return p.items
}

func asIs[T any](item T) T { return item }

// encode is for this package's own types, which always marshal.
func encode[T any](value T) jsontext.Value {
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return encoded
}

// valueOf returns r's value for a. A list of links so long that it would fill an answer loses its labels.
func valueOf(r record.Record, a *record.Attribute) jsontext.Value {
	value := r.Value(a)
	if !a.Many || len(value) < budget/2 {
		return value
	}
	links := r.Links(a)
	for i := range links {
		links[i].Label = ""
	}
	return encode(links)
}
