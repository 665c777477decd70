package web

import (
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) setUpForm(c echo.Context) func(views.Form) templ.Component {
	return func(form views.Form) templ.Component { return views.SetUp(form, h.offerWaysIn(c)) }
}

func (h *Handler) setUpPage(c echo.Context) error {
	if err := h.Accounts.CheckSetUp(c.Request().Context(), c.Param("token")); err != nil {
		return err
	}
	return h.render(c, http.StatusOK, h.setUpForm(c)(views.Form{}))
}

func (h *Handler) setUp(c echo.Context) error {
	ctx, token := c.Request().Context(), c.Param("token")
	if err := h.Accounts.CheckSetUp(ctx, token); err != nil {
		return err
	}
	arrival, err := h.Accounts.SetUp(ctx, token, submittedUser(c), submittedWorkspace(c))
	if err != nil {
		return h.retry(c, err, h.setUpForm(c))
	}
	return h.welcome(c, arrival, consentAwaiting(c))
}

func (h *Handler) signUpForm(c echo.Context) func(views.Form) templ.Component {
	return func(form views.Form) templ.Component { return views.SignUp(form, h.offerWaysIn(c)) }
}

func (h *Handler) signUpPage(c echo.Context) error {
	if visitOf(c).user != nil {
		return redirect(c, localPath(consentAwaiting(c)))
	}
	return h.render(c, http.StatusOK, h.signUpForm(c)(views.Form{}))
}

func (h *Handler) signUp(c echo.Context) error {
	arrival, err := h.Accounts.SignUp(c.Request().Context(), clientAddress(c), submittedUser(c), submittedWorkspace(c))
	if err != nil {
		return h.retry(c, err, h.signUpForm(c))
	}
	return h.welcome(c, arrival, consentAwaiting(c))
}

func submittedUser(c echo.Context) account.NewUser {
	return account.NewUser{Name: c.FormValue("name"), Email: c.FormValue("email"), Password: c.FormValue("password")}
}

// welcome signs a new user in, and takes them to the request for consent that brought them, or else to their workspace.
func (h *Handler) welcome(c echo.Context, arrival account.Arrival, consent string) error {
	if err := h.keepSession(c, arrival.Session); err != nil {
		return err
	}
	if consent != "" {
		return redirect(c, localPath(consent))
	}
	return h.arriveAt(c, arrival.Workspace)
}
