package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

const passwordChanged = "Your password is changed, and every other browser is signed out."

func (h *Handler) accountPage(c echo.Context) error {
	return h.renderAccount(c, http.StatusOK, views.AccountForms{})
}

// renderAccount keeps the sidebar of the user's usual workspace, if they have one.
func (h *Handler) renderAccount(c echo.Context, status int, forms views.AccountForms) error {
	if membership, ok := h.usualWorkspace(c); ok {
		if err := h.enter(c, membership); err != nil {
			return err
		}
	}
	if forms.Name.Values == nil {
		forms.Name.Values = map[string][]string{"name": {user(c).Name}}
	}
	var issuer string
	if h.SSO != nil {
		issuer = h.SSO.Issuer
	}
	own, err := h.Accounts.WaysIn(c.Request().Context(), user(c), issuer)
	if err != nil {
		return err
	}
	return h.render(c, status, views.Account(forms, h.offerWaysIn(c), own, visitOf(c).memberships))
}

func (h *Handler) rename(c echo.Context) error {
	err := h.Accounts.Rename(c.Request().Context(), user(c), c.FormValue("name"))
	if form, status, ok := refused(c, err); ok {
		return h.renderAccount(c, status, views.AccountForms{Name: form})
	}
	if err != nil {
		return err
	}
	return h.done(c, "/account", "Your name is saved.")
}

func (h *Handler) changePassword(c echo.Context) error {
	session, err := h.Accounts.ChangePassword(c.Request().Context(), user(c), c.FormValue("current"), c.FormValue("password"))
	if form, status, ok := refused(c, err); ok {
		return h.renderAccount(c, status, views.AccountForms{Password: form})
	}
	if err != nil {
		return err
	}
	if err := h.keepSession(c, session); err != nil {
		return err
	}
	return h.done(c, "/account", passwordChanged)
}
