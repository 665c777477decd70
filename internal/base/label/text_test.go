package label_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
)

func TestTextCountsCharactersAfterTidying(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]struct {
		text string
		code fault.Code
	}{
		" é\r\n\té ": {text: "é\n\té"}, "": {}, "abcde": {code: fault.TooLarge}, "a\x00": {code: fault.ValueInvalid}, "a\xff": {code: fault.ValueInvalid}, //nolint:gocritic // the spaces are the case
	} {
		if got, err := label.Text("note", text, 4); got != want.text || fault.CodeOf(err) != want.code {
			t.Errorf("%q gives %q (%v), want %+v", text, got, err, want)
		}
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"日本語": "日本語", "日本語で": "日本語…", "ab cd": "ab…"} {
		if got := label.Clip(text, 3); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
