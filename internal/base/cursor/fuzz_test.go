package cursor_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
)

// A token gives its place back to its own request. Changed, or with another request, it gives no other place.
func FuzzToken(f *testing.F) {
	f.Add("deals", "Émile", "deal", uint8(3), "A")
	f.Add("", "", "\x00", uint8(0), "\n")
	f.Fuzz(func(t *testing.T, request, place, other string, at uint8, insert string) {
		if !utf8.ValidString(request) || !utf8.ValidString(place) || !utf8.ValidString(other) {
			return // these come from JSON and from Postgres
		}
		token, err := cursor.Encode(request, place)
		if got, failed := cursor.Decode[string](request, token); err != nil || failed != nil || got != place {
			t.Fatalf("%q came back as %q: %v, %v", place, got, err, failed)
		}
		if _, err := cursor.Decode[string](other, token); other != request && fault.CodeOf(err) != fault.ValueInvalid {
			t.Fatalf("another request gave %v", err)
		}
		i := int(at) % len(token)
		garbled := token[:i] + insert + token[i+1:]
		if got, err := cursor.Decode[string](request, garbled); fault.CodeOf(err) != fault.ValueInvalid && (err != nil || got != place) {
			t.Fatalf("%q gave %q, %v", garbled, got, err)
		}
	})
}

// Head cuts between characters, at the last one that fits.
func FuzzHead(f *testing.F) {
	f.Add("a\"\\\n\x00é😀\u2028\xff<", uint8(24))
	f.Add("\b\f", uint8(6))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		limit := int(room) + len(`""`)
		head := cursor.Head(text, limit)
		rest, ok := strings.CutPrefix(text, head)
		if !ok || cursor.Size(head) > limit || utf8.ValidString(text) && !utf8.ValidString(head) {
			t.Fatalf("got %q for a limit of %d", head, limit)
		}
		if _, next := utf8.DecodeRuneInString(rest); rest != "" && cursor.Size(head+rest[:next]) <= limit {
			t.Fatalf("got %q, though more fits in %d", head, limit)
		}
	})
}
