package pdfengine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
)

// corpus returns the real forms in the folder pdf of POSTERN_TEST_CORPUS.
func corpus(t *testing.T) []string {
	t.Helper()
	dir := os.Getenv("POSTERN_TEST_CORPUS")
	if dir == "" {
		t.Skip("POSTERN_TEST_CORPUS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "pdf", "*.pdf"))
	if len(paths) == 0 {
		t.Fatalf("no PDFs in %s/pdf", dir)
	}
	return paths
}

// sample returns a value that a field does not have yet, and the text that should then show in it.
func sample(n int, f acroform.Field) (value, shown string) {
	switch f.Kind {
	case acroform.Text:
		value = fmt.Sprint("Ż", n)
		if f.Multiline && f.Rect.Width()*f.Rect.Height() > 20_000 {
			value = description
		} else if f.MaxLength > 0 {
			value = string([]rune(value + strings.Repeat("0", 3))[:min(f.MaxLength, 4)])
		}
		return value, value
	case acroform.Checkbox:
		return fmt.Sprint(f.Value == nil), ""
	default:
		for _, option := range slices.Backward(f.Options) {
			if f.Kind == acroform.Radio {
				option.Label = ""
			}
			if !slices.Contains(f.Value, option.Value) {
				return option.Value, option.Label
			}
		}
		return "", ""
	}
}

func TestEveryFieldOfEveryRealFormIsFilledAndSigned(t *testing.T) {
	t.Parallel()
	for _, path := range corpus(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			pdf := must(os.ReadFile(path))
			fields := slices.DeleteFunc(inspect(t, pdf).Outline.Fields, func(f acroform.Field) bool { return f.ReadOnly })
			var changes []acroform.Change
			for n, f := range fields {
				value, _ := sample(n, f)
				changes = append(changes, set(f.Name, value))
			}
			got := fill(t, pdf, changes...)
			signed := sign(t, got.pdf, acroform.Place{Page: 1, X: 220, Y: 2})
			wantSignatures(t, signed, "whole")
			if dir := os.Getenv("POSTERN_TEST_SCREENSHOTS"); dir != "" {
				_ = os.WriteFile(filepath.Join(dir, filepath.Base(path)), signed, 0o600) // only for a person to look at
			}
			wantShown(t, fields, got, popplertest.Of(t, pdf), popplertest.Of(t, signed).Sound())
		})
	}
}

func wantShown(t *testing.T, fields []acroform.Field, got filled, before, after popplertest.File) {
	t.Helper()
	var blank, page popplertest.Page
	for n, f := range fields {
		if n == 0 || f.Page != fields[n-1].Page {
			blank, page = before.Page(f.Page), after.Page(f.Page)
			if page.Complaints != "" {
				t.Errorf("poppler says of page %d: %s", f.Page, page.Complaints)
			}
		}
		value, shown := sample(n, f)
		if stored := strings.Join(got.field(f.Name).Value, ""); stored != strings.TrimPrefix(value, "false") {
			t.Errorf("%s holds %q, want %q", f.Name, stored, value)
		}
		squeezed := strings.NewReplacer(" ", "").Replace
		if !strings.Contains(squeezed(page.Within(f.Rect)), squeezed(shown)) {
			t.Errorf("%s shows %q, want %q", f.Name, page.Within(f.Rect), shown)
		}
		// A radio has as much ink after its dot has moved.
		half := acroform.Rect{Left: (f.Rect.Left + f.Rect.Right) / 2, Bottom: f.Rect.Bottom, Right: f.Rect.Right, Top: (f.Rect.Bottom + f.Rect.Top) / 2}
		if page.Ink(f.Rect) == blank.Ink(f.Rect) && page.Ink(half) == blank.Ink(half) {
			t.Errorf("%s looks as it did", f.Name)
		}
	}
	t.Logf("%d fields", len(fields))
}
