package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

func (h *Handler) forgotPage(c echo.Context) error {
	return h.render(c, http.StatusOK, views.ForgotPassword(views.Form{}))
}

func (h *Handler) requestReset(c echo.Context) error {
	if err := h.Accounts.RequestReset(c.Request().Context(), clientAddress(c), c.FormValue("email")); err != nil {
		return h.retry(c, err, views.ForgotPassword)
	}
	return redirect(c, "/forgot/sent")
}

func (h *Handler) resetRequestedPage(c echo.Context) error {
	return h.render(c, http.StatusOK, views.ResetRequested())
}
