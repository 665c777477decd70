package web

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

func (h *Handler) resetPage(c echo.Context) error {
	holder, err := h.Accounts.CheckReset(c.Request().Context(), c.Param("token"))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.ResetPassword(views.Form{}, h.offerWaysIn(c), holder.Email))
}

func (h *Handler) reset(c echo.Context) error {
	ctx, token := c.Request().Context(), c.Param("token")
	holder, err := h.Accounts.CheckReset(ctx, token)
	if err != nil {
		return err
	}
	session, err := h.Accounts.ResetPassword(ctx, token, c.FormValue("password"))
	if err != nil {
		return h.retry(c, err, func(form views.Form) templ.Component {
			return views.ResetPassword(form, h.offerWaysIn(c), holder.Email)
		})
	}
	if err := h.keepSession(c, session); err != nil {
		return err
	}
	return h.done(c, "/", passwordChanged)
}
