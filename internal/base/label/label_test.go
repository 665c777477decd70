package label_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
)

func TestClean(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("é", label.MaxLength)
	for text, want := range map[string]string{
		"  Sales \n team ": "Sales team",
		"<b>R&D</b> 👩‍🔬":   "<b>R&D</b> 👩‍🔬",
		longest:            longest,
		longest + "e":      "",
		" \t":              "",
		"nul\x00":          "",
		"latin\xe9":        "",
		"\u202enimda":      "",
	} {
		got, err := label.Clean("name", text)
		if refusal, refused := fault.As(err); got != want || refused != (want == "") || refused && refusal.Field != "name" {
			t.Errorf("Clean(%q) = %q, %v, want %q", text, got, err, want)
		}
	}
}
