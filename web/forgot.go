package web

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

// afterResetCookie holds the request for consent that a reset has interrupted. It does not
// travel in the mail, because anyone can have that sent, and would then choose where it leads.
const afterResetCookie = "postern_after_reset"

func (h *Handler) forgotForm(c echo.Context) func(views.Form) templ.Component {
	return func(form views.Form) templ.Component { return views.ForgotPassword(form, h.offerWaysIn(c)) }
}

func (h *Handler) forgotPage(c echo.Context) error {
	return h.render(c, http.StatusOK, h.forgotForm(c)(views.Form{}))
}

func (h *Handler) requestReset(c echo.Context) error {
	if err := h.Accounts.RequestReset(c.Request().Context(), clientAddress(c), c.FormValue("email")); err != nil {
		return h.retry(c, err, h.forgotForm(c))
	}
	ways := h.offerWaysIn(c)
	if ways.Consent != "" {
		h.setCookie(c, afterResetCookie, ways.Consent, account.MailedResetLifetime)
	}
	return redirect(c, ways.Toward("/forgot/sent"))
}

func (h *Handler) resetRequestedPage(c echo.Context) error {
	return h.render(c, http.StatusOK, views.ResetRequested(h.offerWaysIn(c)))
}
