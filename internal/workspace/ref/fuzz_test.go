package ref_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// A reference is refused in a short message, or names one thing that reads back the same.
func FuzzParse(f *testing.F) {
	const id = "01a2e18a-e252-7738-9669-a29bb03d5a1b"
	for _, seed := range []string{
		"record:" + id, " user:" + strings.ToUpper(id) + "\n", "file:{" + id + "}", "memory:record:" + id, "schema:*", "guide: ", id, "\xff:",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ref.Parse(text)
		if err != nil {
			if fault.CodeOf(err) != fault.ReferenceInvalid || len(err.Error()) > 600 || !utf8.ValidString(err.Error()) {
				t.Fatalf("refused with %s %q", fault.CodeOf(err), err)
			}
			return
		}
		if again, err := ref.Parse(r.String()); err != nil || again != r {
			t.Fatalf("%#v reads back as %#v, %v", r, again, err)
		}
		if !strings.HasPrefix(strings.TrimSpace(text), string(r.Kind)+":") {
			t.Fatalf("%q became a %s", text, r.Kind)
		}
	})
}
