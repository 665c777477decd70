package web

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

// resetForm returns the page of the reset link in the request's path.
func (h *Handler) resetForm(c echo.Context) (func(views.Form) templ.Component, error) {
	ctx := c.Request().Context()
	holder, err := h.Accounts.CheckReset(ctx, c.Param("token"))
	if err != nil {
		return nil, err
	}
	credentials, err := h.Accounts.EndedByReset(ctx, holder)
	return func(form views.Form) templ.Component {
		return views.ResetPassword(form, h.offerWaysIn(c), holder.Email, credentials)
	}, err
}

func (h *Handler) resetPage(c echo.Context) error {
	page, err := h.resetForm(c)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, page(views.Form{}))
}

func (h *Handler) reset(c echo.Context) error {
	page, err := h.resetForm(c)
	if err != nil {
		return err
	}
	session, err := h.Accounts.ResetPassword(c.Request().Context(), submittedReset(c), c.FormValue("password"))
	if err != nil {
		return h.retry(c, err, page)
	}
	return h.recovered(c, session, passwordChanged)
}

func submittedReset(c echo.Context) account.Reset {
	return account.Reset{Token: c.Param("token"), KeepCredentials: c.Request().PostForm.Has("keep")}
}

// recovered signs in someone who has used a reset link, and takes them where they were going.
func (h *Handler) recovered(c echo.Context, session account.Session, message string) error {
	if err := h.keepSession(c, session); err != nil {
		return err
	}
	h.clearCookie(c, afterResetCookie)
	return h.done(c, localPath(h.cookie(c, afterResetCookie)), message)
}
