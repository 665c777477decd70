package cursor

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Budget is the bytes of JSON that the items of one answer may take. With its
// envelope and cursor an answer then stays under 30,000, which every client shows whole.
const Budget = 28_000

// Fit returns how many of the items go on a page: at most limit, and no more than
// take room bytes as JSON. The first always does, so that paging moves on.
func Fit[Item any](items []Item, limit, room int) int {
	for i, item := range items {
		if room -= Size(item) + len(","); i == limit || room < 0 && i > 0 {
			return i
		}
	}
	return len(items)
}

// Size returns the bytes that a part of an answer takes as JSON.
func Size[Part any](part Part) int {
	encoded, _ := json.Marshal(part, jsontext.AllowInvalidUTF8(true)) // a failure shows when the answer is encoded
	return len(encoded)
}
