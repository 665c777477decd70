package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/base/sso"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

// purpose is what is done with the identity that an errand brings back.
type purpose string

const (
	toSignIn  purpose = "sign-in"
	toSignUp  purpose = "sign-up"
	toSetUp   purpose = "set-up"
	toJoin    purpose = "join"
	toRecover purpose = "recover"
	toLink    purpose = "link"
)

// ssoRoutes gives each page that offers the provider a /sso below its own path.
func (h *Handler) ssoRoutes(e *echo.Echo) {
	anyone := []echo.MiddlewareFunc{h.browser, h.requireProvider, h.limitCallsOut, h.identify}
	e.GET(SSOCallbackPath, h.returnFromProvider, anyone...)
	e.POST("/sign-in/sso", h.signInThroughProvider, anyone...)
	e.POST(SetUpPath(":token/sso"), h.setUpThroughProvider, anyone...)
	e.POST(InvitationPath(":token/sso"), h.joinThroughProvider, anyone...)
	e.POST(ResetPath(":token/sso"), h.recoverThroughProvider, anyone...)
	if h.Accounts.OpenSignUp() {
		e.POST("/sign-up/sso", h.signUpThroughProvider, anyone...)
	}

	users := []echo.MiddlewareFunc{h.browser, h.requireProvider, h.identify, h.requireUser}
	e.POST("/account/sso", h.linkProvider, users...)
	e.POST("/account/sso/unlink", h.unlinkProvider, users...)
}

// origin returns the page that the errand began at.
func (e errand) origin() string {
	switch e.Purpose {
	case toSignUp:
		return views.WaysIn{Consent: e.Next}.Toward("/sign-up")
	case toSetUp:
		return SetUpPath(e.Token)
	case toJoin:
		return InvitationPath(e.Token)
	case toRecover:
		return ResetPath(e.Token)
	case toLink:
		return "/account"
	default:
		return signInPath(localPath(e.Next))
	}
}

func (h *Handler) signInThroughProvider(c echo.Context) error {
	return h.depart(c, errand{Purpose: toSignIn, Next: localPath(c.FormValue("next"))})
}

func (h *Handler) signUpThroughProvider(c echo.Context) error {
	workspace, err := label.Clean("workspace", submittedWorkspace(c).Name)
	if err != nil {
		return h.retry(c, err, h.signUpForm(c))
	}
	return h.depart(c, errand{Purpose: toSignUp, Workspace: workspace, Next: consentAwaiting(c)})
}

func (h *Handler) setUpThroughProvider(c echo.Context) error {
	token := c.Param("token")
	if err := h.Accounts.CheckSetUp(c.Request().Context(), token); err != nil {
		return err
	}
	workspace, err := label.Clean("workspace", submittedWorkspace(c).Name)
	if err != nil {
		return h.retry(c, err, h.setUpForm(c))
	}
	return h.depart(c, errand{Purpose: toSetUp, Token: token, Workspace: workspace})
}

func (h *Handler) joinThroughProvider(c echo.Context) error {
	if _, err := h.Accounts.CheckInvitation(c.Request().Context(), c.Param("token")); err != nil {
		return err
	}
	return h.depart(c, errand{Purpose: toJoin, Token: c.Param("token")})
}

func (h *Handler) recoverThroughProvider(c echo.Context) error {
	if _, err := h.Accounts.CheckReset(c.Request().Context(), c.Param("token")); err != nil {
		return err
	}
	return h.depart(c, errand{Purpose: toRecover, Token: c.Param("token"), Keep: submittedReset(c).KeepCredentials})
}

func (h *Handler) linkProvider(c echo.Context) error {
	ticket, err := h.Accounts.BeginLink(c.Request().Context(), user(c), c.FormValue("current"))
	if err != nil {
		return h.retryLinking(c, err)
	}
	return h.depart(c, errand{Purpose: toLink, Token: ticket})
}

func (h *Handler) unlinkProvider(c echo.Context) error {
	session, err := h.Accounts.Unlink(c.Request().Context(), user(c), c.FormValue("current"))
	if err != nil {
		return h.retryLinking(c, err)
	}
	if err := h.keepSession(c, session); err != nil {
		return err
	}
	return h.done(c, "/account", "Single sign-on is unlinked, and every other browser is signed out.")
}

func (h *Handler) retryLinking(c echo.Context, err error) error {
	if form, status, ok := refused(c, err); ok {
		return h.renderAccount(c, status, views.AccountForms{Link: form})
	}
	return err
}

func (h *Handler) finishErrand(c echo.Context, e errand, identity sso.Identity) error {
	ctx := c.Request().Context()
	switch e.Purpose {
	case toLink:
		if visitOf(c).user == nil {
			return errNoErrand
		}
		if err := h.Accounts.Link(ctx, user(c), e.Token, identity); err != nil {
			return err
		}
		return h.done(c, "/account", "Single sign-on is linked.")
	case toRecover:
		session, err := h.Accounts.RecoverAs(ctx, account.Reset{Token: e.Token, KeepCredentials: e.Keep}, identity)
		if err != nil {
			return err
		}
		return h.recovered(c, session, "Single sign-on is linked, and every other browser is signed out.")
	default:
		return h.enterAs(c, e, identity)
	}
}

// enterAs signs in someone who is known, whatever they came for. Anyone else gets an account only if that is what they came for.
func (h *Handler) enterAs(c echo.Context, e errand, identity sso.Identity) error {
	session, err := h.Accounts.SignInAs(c.Request().Context(), identity)
	if fault.CodeOf(err) == fault.Unauthenticated && e.Purpose != toSignIn {
		arrival, err := h.admit(c, e, account.NewUserAs(identity))
		if fault.CodeOf(err) == fault.Duplicate {
			return h.errandFailed(c, e, http.StatusConflict, "There is already an account with this address, and it is not linked to that sign-in. "+
				"Sign in to it and link it on the account page, or ask whoever runs this server for a reset link.")
		} else if err != nil {
			return err
		}
		return h.welcome(c, arrival, e.Next)
	}
	if err != nil {
		return err
	}
	if err := h.keepSession(c, session); err != nil {
		return err
	}
	if e.Purpose == toJoin {
		e.Next = e.origin()
	}
	return redirect(c, localPath(e.Next))
}

func (h *Handler) admit(c echo.Context, e errand, newcomer account.NewUser) (account.Arrival, error) {
	ctx, workspace := c.Request().Context(), account.NewWorkspace{Name: e.Workspace}
	switch e.Purpose {
	case toSignUp:
		return h.Accounts.SignUp(ctx, clientAddress(c), newcomer, workspace)
	case toSetUp:
		return h.Accounts.SetUp(ctx, e.Token, newcomer, workspace)
	case toJoin:
		return h.Accounts.AcceptAsNewUser(ctx, e.Token, newcomer)
	default:
		return account.Arrival{}, errNoErrand
	}
}
