package views

import (
	"strings"
	"testing"
)

func TestChangedPassage(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é ", 100)
	for _, tc := range []struct {
		from, to string
		want     passage
	}{
		{"", "new", passage{added: "new"}},
		{"a b c", "a x c", passage{"a ", "b ", "x ", "c"}},
		{"a a a", "a a", passage{"a ", "a ", "", "a"}},
		{long + "old " + long, long + "new " + long, passage{"…" + long[:90], "old ", "new ", long[:90] + "…"}},
	} {
		if got := changedPassage(tc.from, tc.to); got != tc.want {
			t.Errorf("from %q to %q: %q, want %q", tc.from, tc.to, got, tc.want)
		}
	}
}
