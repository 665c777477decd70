package tool_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func TestAnEmptyValueClearsUnlessTheCallCarriesClear(t *testing.T) {
	t.Parallel()
	type patch struct {
		Title *string   `json:"title,omitzero"`
		Note  *string   `json:"note,omitzero" clears:"true"`
		Tags  *[]string `json:"tags,omitzero" clears:"true"`
		tool.Patching
	}
	patcher := echo[patch]()
	for sent, want := range map[string]string{
		`{}`:                                     `{}`,
		`{"note":"null","tags":["a"]}`:           `{"note":"null","tags":["a"]}`,
		`{"title":null,"note":null,"tags":null}`: `{"note":"","tags":[]}`,
		`{"note":"","tags":[]}`:                  `{"note":"","tags":[]}`,
		`{"note":null,"tags":[],"clear":null}`:   `{"clear":[]}`,
		`{"clear":[],"note":""}`:                 `{"clear":[]}`,
		`{"note":"","tags":[],"clear":["tags"]}`: `{"tags":[],"clear":["tags"]}`,
		`{"clear":["note"]}`:                     `{"note":"","clear":["note"]}`,
		`{"note":"a","clear":["note"]}`:          "note is both given a value and named in clear.",
		`{"clear":["title"]}`:                    "clear[0]: ",
	} {
		got, err := patcher.Call(t.Context(), access.Principal{}, jsontext.Value(sent))
		if err != nil {
			got.JSON = jsontext.Value(err.Error())
		}
		if !strings.HasPrefix(string(got.JSON), want) {
			t.Errorf("%s gives %s, want %s", sent, got.JSON, want)
		}
	}
}
