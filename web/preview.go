package web

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/views"
)

// renderPreviewed renders a form of a credential's access, beside what preview says that its values give.
func (h *Handler) renderPreviewed(c echo.Context, status int, form views.Form,
	preview func(echo.Context, url.Values) (access.Principal, error), page func(views.Form, views.AccessChoices) templ.Component,
) (err error) {
	choices := views.AccessChoices{Tools: h.Tools, Objects: gridObjects(c)}
	if choices.Roles, err = h.Accounts.Roles(c.Request().Context(), principal(c)); err != nil {
		return err
	}
	p, err := preview(c, form.Values)
	if refusal, ok := fault.As(err); ok {
		form.Problem, status = refusal, statusOf(refusal)
	} else if err != nil {
		return err
	} else {
		choices.Preview = &p
	}
	return h.render(c, status, page(form, choices))
}
