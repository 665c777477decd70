package mcp

import (
	"net/url"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

// view is how a client wants its list shown. It grants and withholds nothing.
type view struct {
	naming tool.Naming
	apps   []access.Toolset // empty for all
}

// parseView reads ?app= and ?names=. Other parameters are ignored, because
// people add them to make a client forget a cached list.
func parseView(u *url.URL) (view, *failure) {
	var v view
	if u.RawQuery == "" {
		return v, nil
	}
	query := u.Query()
	switch names := query.Get("names"); names {
	case "dotted":
		v.naming = tool.Dotted
	case "":
	default:
		return v, invalidParams("There is no naming %.40q. Use names=dotted, or leave it out.", names)
	}
	for name := range strings.FieldsFuncSeq(strings.Join(query["app"], ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		if refusal := checkApp(name); refusal != nil {
			return v, refusal
		}
		v.apps = append(v.apps, access.Toolset(name))
	}
	return v, nil
}

// checkApp keeps a misspelt app from passing for one with no tools.
func checkApp(name string) *failure {
	if all := access.Toolsets(); !slices.Contains(all, access.Toolset(name)) {
		return invalidParams("There is no app %.40q. The apps are %v.", name, all)
	}
	return nil
}

func (v view) shows(t *tool.Tool) bool { return len(v.apps) == 0 || slices.Contains(v.apps, t.Toolset) }
