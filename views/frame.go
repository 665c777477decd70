// Package views renders the web app's pages. A page takes what it shows as
// arguments, and finds what surrounds every page in its context, as a Frame.
//
// A page in a workspace sits in Shell and any other in Bare. Their parts are in
// components.templ and form.templ; buttons and arrangement are plain classes,
// in static/controls.css and static/layout.css.
package views

import (
	"context"
	"net/url"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Frame is what surrounds a page.
type Frame struct {
	// Path is the path of the request, which marks the current link.
	Path string
	// FormToken proves that a form came from one of our pages.
	FormToken string
	// Flash reports the outcome of the previous request.
	Flash string
	// UserName and UserEmail are empty when nobody is signed in.
	UserName, UserEmail string
	// Principal is the zero value outside a workspace.
	Principal access.Principal
	// Workspaces are all that the user belongs to.
	Workspaces         []Link
	MayCreateWorkspace bool
	// Objects are those that the principal may read.
	Objects []NavLink
	// Proposals counts those for memory that wait for the principal.
	Proposals int
	// Approvals counts the guarded calls that wait for the principal.
	Approvals int
}

// Link is a place to go.
type Link struct{ Label, Href string }

type frameKey struct{}

// WithFrame returns the context to render a page in.
func WithFrame(ctx context.Context, frame Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, &frame)
}

func frameOf(ctx context.Context) *Frame {
	if frame, ok := ctx.Value(frameKey{}).(*Frame); ok {
		return frame
	}
	return &Frame{}
}

// WorkspacePath returns the address of a page in the workspace with the given slug.
func WorkspacePath(slug string, segments ...string) string {
	var path strings.Builder
	path.WriteString("/w/" + url.PathEscape(slug))
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// here is WorkspacePath in the workspace of the page being rendered.
func here(ctx context.Context, segments ...string) string {
	return WorkspacePath(frameOf(ctx).Principal.Workspace.Slug, segments...)
}

// isUnder reports whether the page is the one at href or lies below it.
func (f *Frame) isUnder(href string) bool { return strings.HasPrefix(f.Path+"/", href+"/") }
