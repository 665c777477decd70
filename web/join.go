package web

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

// joinForm returns the page of the invitation in the request's path.
func (h *Handler) joinForm(c echo.Context) (func(views.Form) templ.Component, error) {
	token := c.Param("token")
	invitation, err := h.Accounts.CheckInvitation(c.Request().Context(), token)
	return func(form views.Form) templ.Component {
		return views.Join(form, h.offerWaysIn(c), invitation, signInPath(InvitationPath(token)))
	}, err
}

func (h *Handler) invitationPage(c echo.Context) error {
	page, err := h.joinForm(c)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, page(views.Form{}))
}

func (h *Handler) acceptInvitation(c echo.Context) error {
	page, err := h.joinForm(c)
	if err != nil {
		return err
	}
	ctx, token := c.Request().Context(), c.Param("token")
	if visitOf(c).user != nil {
		workspace, err := h.Accounts.Accept(ctx, user(c), token)
		if err != nil {
			return h.retry(c, err, page)
		}
		return h.arriveAt(c, workspace)
	}
	arrival, err := h.Accounts.AcceptAsNewUser(ctx, token, submittedUser(c))
	if err != nil {
		return h.retry(c, err, page)
	}
	return h.welcome(c, arrival, "")
}
