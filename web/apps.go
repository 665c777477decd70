package web

import (
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) appRoutes(g *echo.Group) {
	g.GET("/apps", h.appsPage)
	g.POST("/apps/:id/revoke", h.revokeApp)
	for _, path := range []string{"/apps/:id", "/keys/:id/access"} {
		g.GET(path, h.accessPage)
		g.POST(path, h.changeAccess)
	}
}

func (h *Handler) appsPage(c echo.Context) error {
	list, err := h.credentialList(c, credential.Connection, c.QueryParam("of") == "everyone" && principal(c).May(access.ManageCredentials))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Apps(list, h.link(mcp.Path)))
}

func (h *Handler) namedCredential(c echo.Context) (credential.Credential, error) {
	id, err := idParam(c, "id")
	if err != nil {
		return credential.Credential{}, err
	}
	return h.Credentials.Get(c.Request().Context(), principal(c), id)
}

func (h *Handler) accessPage(c echo.Context) error {
	held, err := h.namedCredential(c)
	if err != nil {
		return err
	}
	return h.renderAccess(c, http.StatusOK, held, views.Form{Values: views.ChangeValues(held)})
}

func (h *Handler) renderAccess(c echo.Context, status int, held credential.Credential, form views.Form) error {
	return h.renderPreviewed(c, status, form, h.grantPreview(held), func(form views.Form, choices views.AccessChoices) templ.Component {
		return views.ChangeAccess(held, form, choices)
	})
}

func (h *Handler) grantPreview(held credential.Credential) func(echo.Context, url.Values) (access.Principal, error) {
	return func(c echo.Context, values url.Values) (access.Principal, error) {
		return h.Credentials.Preview(c.Request().Context(), principal(c), held, views.GrantOf(values))
	}
}

// changeAccess only previews, unless the form was sent with its Save button.
func (h *Handler) changeAccess(c echo.Context) error {
	held, err := h.namedCredential(c)
	if err != nil {
		return err
	}
	values := c.Request().PostForm
	if values.Get("decision") != "save" {
		return h.renderAccess(c, http.StatusOK, held, views.Form{Values: values})
	}
	err = h.Credentials.Change(c.Request().Context(), principal(c), held.ID, views.ChangeOf(values))
	if form, status, ok := refused(c, err); ok && held.Status == credential.Active {
		if form.Problem.Code == fault.StaleVersion {
			form.Values = views.ChangeValues(held)
		}
		return h.renderAccess(c, status, held, form)
	}
	if err != nil {
		return err
	}
	return h.done(c, views.ListOf(principal(c), held).Href, "Saved. It holds from the next request, though a client may take longer to show a new list of tools.")
}

func (h *Handler) revokeApp(c echo.Context) error {
	held, err := h.namedCredential(c)
	if err != nil {
		return err
	}
	return h.act(c, h.Credentials.Revoke, views.ListOf(principal(c), held).Href, "The app's access is revoked.")
}
