package tool

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// The addresses of the views. Hosts cache by them, and old conversations name them.
const (
	InboxView    = "ui://postern/inbox.html"
	ComposerView = "ui://postern/composer.html"
	SigningView  = "ui://postern/signing.html"
	SettingsView = "ui://postern/settings.html"
)

// View is an MCP App: a page that a host shows beside a tool's result.
type View struct {
	URI, Title string
	Page       interface {
		Render(ctx context.Context, w io.Writer) error
	}
}

// ShownIn is the Meta of a tool whose result opens a view.
func ShownIn(view string) ClientMeta { return ClientMeta{UI: UI{View: view}} }

var viewScopes = slices.Concat(access.GmailTools.Scopes(), access.PDFTools.Scopes(), access.WebhooksTools.Scopes())

// withScopes adds allowed_scopes to a result, so that a view offers only what will work.
// A view cannot list tools, and some hosts drop a result's _meta.
func withScopes(result jsontext.Value, p access.Principal) (jsontext.Value, error) {
	allowed := slices.DeleteFunc(slices.Clone(viewScopes), func(scope access.Scope) bool { return !p.Opens(scope) })
	both, err := json.Marshal(struct {
		Scopes []access.Scope `json:"allowed_scopes"`
		Result jsontext.Value `json:",embed"`
	}{allowed, result})
	if err != nil {
		return nil, fmt.Errorf("add the scopes to a result: %w", err)
	}
	return both, nil
}
