package web

import (
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) signInPage(c echo.Context) error {
	next := localPath(c.QueryParam("next"))
	if visitOf(c).user != nil {
		return redirect(c, next)
	}
	needsSetUp, err := h.Accounts.NeedsSetUp(c.Request().Context())
	if err != nil {
		return err
	}
	if needsSetUp && !h.Accounts.OpenSignUp() {
		return h.render(c, http.StatusOK, views.AwaitingSetUp())
	}
	return h.render(c, http.StatusOK, h.signInForm(c)(views.Form{Values: url.Values{"next": {next}}}))
}

func (h *Handler) signInForm(c echo.Context) func(views.Form) templ.Component {
	return func(form views.Form) templ.Component { return views.SignIn(form, h.offerWaysIn(c)) }
}

func (h *Handler) signIn(c echo.Context) error {
	session, err := h.Accounts.SignIn(c.Request().Context(), account.Attempt{
		Email: c.FormValue("email"), Password: c.FormValue("password"),
		From: clientAddress(c), Browser: h.cookie(c, browserCookie),
	})
	if err != nil {
		return h.retry(c, err, h.signInForm(c))
	}
	if err := h.keepSession(c, session); err != nil {
		return err
	}
	return redirect(c, localPath(c.FormValue("next")))
}

// keepSession gives the browser a new session, and ends the one that it replaces.
func (h *Handler) keepSession(c echo.Context, session account.Session) error {
	h.setCookie(c, sessionCookie, session.Token, account.SessionLifetime)
	h.setCookie(c, browserCookie, session.Browser, account.BrowserLifetime)
	return h.endSession(c)
}

// endSession ends the session that the request came with.
func (h *Handler) endSession(c echo.Context) error {
	if visitOf(c).user == nil {
		return nil
	}
	return h.Accounts.SignOut(c.Request().Context(), h.cookie(c, sessionCookie))
}

func (h *Handler) signOut(c echo.Context) error {
	if err := h.endSession(c); err != nil {
		return err
	}
	h.clearCookie(c, sessionCookie)
	h.clearCookie(c, workspaceCookie)
	if next := c.FormValue("next"); next != "" {
		return redirect(c, localPath(next))
	}
	return h.done(c, "/sign-in", "You are signed out.")
}
