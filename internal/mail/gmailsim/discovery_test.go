package gmailsim

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type resource struct {
	Resources map[string]resource
	Methods   map[string]struct {
		HTTPMethod, Path string
		Parameters       map[string]struct{ Location string }
		Scopes           []string
		MediaUpload      struct {
			MaxSize int `json:",string"`
		}
		Response struct {
			Type string `json:"$ref"`
		}
	}
}

type signature struct {
	Verb, Path, Reply  string
	Parameters, Scopes []string
	MaxUpload          int
}

var (
	pathVariables = regexp.MustCompile(`\{\w+\}`)
	// The simulator has no add-ons, and no sending that is limited to oneself.
	unsimulatedScopes = regexp.MustCompile(`^addons\.|^send\.self$`)
)

func (r resource) signatures(prefix string, into map[string]signature) {
	for name, m := range r.Methods {
		s := signature{Verb: m.HTTPMethod, Path: pathVariables.ReplaceAllString(m.Path, "*"), Reply: m.Response.Type, MaxUpload: m.MediaUpload.MaxSize}
		s.Parameters = slices.DeleteFunc(slices.Collect(maps.Keys(m.Parameters)), func(p string) bool { return m.Parameters[p].Location != "query" })
		for _, scope := range m.Scopes {
			if short, ok := strings.CutPrefix(scope, scopePrefix); ok && !unsimulatedScopes.MatchString(short) {
				s.Scopes = append(s.Scopes, short)
			}
		}
		into[prefix+name] = s
	}
	for name, inner := range r.Resources {
		inner.signatures(name+".", into)
	}
}

func TestMethodsAreThoseOfTheDiscoveryDocument(t *testing.T) {
	t.Parallel()
	dir := must(exec.Command("go", "list", "-find", "-f", "{{.Dir}}", "google.golang.org/api/gmail/v1").Output())
	var document resource
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "gmail-api.json"))), &document, json.MatchCaseInsensitiveNames(true)))
	googles := map[string]signature{}
	document.Resources["users"].signatures("", googles)

	for _, m := range methods() {
		got := signature{
			Verb: m.verb, Path: "gmail/v1/users/*/" + pathVariables.ReplaceAllString(m.path, "*"), Reply: strings.TrimPrefix(m.reply.Name(), "noContent"),
			Parameters: m.parameters, Scopes: m.scopes, MaxUpload: m.maxUpload,
		}
		if diff := cmp.Diff(googles[m.name], got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Errorf("%s (-Google +simulator):\n%s", m.name, diff)
		}
	}
}
