package mcp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

const (
	appsExtension = "io.modelcontextprotocol/ui"
	viewType      = "text/html;profile=mcp-app"
)

type viewMeta struct {
	CSP struct {
		Connect   []string `json:"connectDomains"`
		Resources []string `json:"resourceDomains"`
	} `json:"csp"`
	PrefersBorder bool `json:"prefersBorder"`
}

// addViews serves each view as a resource. Any credential may read one, as it holds no data.
func addViews(server *sdk.Server, views []tool.View) {
	ui := viewMeta{PrefersBorder: true}
	ui.CSP.Connect, ui.CSP.Resources = []string{}, []string{}
	meta := sdk.Meta{"ui": ui}
	for _, view := range views {
		resource := &sdk.Resource{URI: view.URI, Name: path.Base(view.URI), Title: view.Title, MIMEType: viewType, Meta: meta}
		server.AddResource(resource, func(ctx context.Context, _ *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			var page strings.Builder
			if err := view.Page.Render(ctx, &page); err != nil {
				return nil, fmt.Errorf("render %s: %w", view.URI, err)
			}
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: view.URI, MIMEType: viewType, Text: page.String(), Meta: meta}}}, nil
		})
	}
}

// keepOpenedViews leaves in a list only the views that p's tools open.
func (e *Endpoint) keepOpenedViews(list *sdk.ListResourcesResult, p access.Principal) {
	list.Resources = slices.DeleteFunc(slices.Clone(list.Resources), func(resource *sdk.Resource) bool {
		return !slices.ContainsFunc(e.catalogue, func(t tool.Tool) bool { return t.Meta.UI.View == resource.URI && t.VisibleTo(p) })
	})
}
