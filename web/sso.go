package web

import (
	"encoding/base64"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/sso"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

// SSOCallbackPath is where the provider sends the browser back to.
const SSOCallbackPath = "/sso/callback"

const (
	errandCookie = "postern_sso"
	// maxErrandBytes is what fits in a cookie once encoded.
	maxErrandBytes = 3000
)

// errand is why a browser has gone to the provider. It waits in a cookie, so visitors
// store nothing here. It needs no signature: whatever it claims, Token has to prove.
type errand struct {
	Attempt sso.Attempt `json:"attempt"`
	Purpose purpose     `json:"for"`
	// Token is that of the link being used, or the ticket for linking.
	Token     string `json:"token,omitzero"`
	Workspace string `json:"workspace,omitzero"`
	Next      string `json:"next,omitzero"`
	// Keep spares the credentials of an account that is being recovered.
	Keep bool `json:"keep,omitzero"`
}

var errNoErrand = fault.New(fault.AccessDenied, "This sign-in has expired, or was started in another browser or tab. Start again.")

func (h *Handler) requireProvider(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if h.SSO == nil {
			return errNoPage
		}
		return next(c)
	}
}

// offerWaysIn returns what a page may offer, and lets its forms lead to the provider.
func (h *Handler) offerWaysIn(c echo.Context) views.WaysIn {
	ways := views.WaysIn{Passwords: h.Accounts.Passwords(), MailsResets: h.Accounts.MailsResets(), OpenSignUp: h.Accounts.OpenSignUp(), Consent: consentAwaiting(c)}
	if h.SSO != nil {
		ways.Provider = h.SSO.Name
		letFormsLeave(c)
	}
	return ways
}

// depart sends the browser to the provider. An identity that is about to be tied
// to an account must be signed in to afresh, not be whichever the browser holds.
func (h *Handler) depart(c echo.Context, e errand) error {
	e.Attempt = sso.NewAttempt()
	address, err := h.SSO.Begin(c.Request().Context(), e.Attempt, e.Purpose != toSignIn)
	if err != nil {
		return h.providerFailed(c, e, err)
	}
	packed, err := json.Marshal(e)
	if len(packed) > maxErrandBytes {
		e.Next = "" // a browser would drop the whole cookie, and with it the sign-in
		packed, err = json.Marshal(e)
	}
	if err != nil {
		return err
	}
	h.setCookie(c, errandCookie, base64.RawURLEncoding.EncodeToString(packed), account.ProviderLifetime)
	return redirect(c, address)
}

func (h *Handler) returnFromProvider(c echo.Context) error {
	var e errand
	packed, _ := base64.RawURLEncoding.DecodeString(h.cookie(c, errandCookie))
	if json.Unmarshal(packed, &e) != nil || !e.Attempt.Expects(c.QueryParam("state")) || !isText(e.Workspace) {
		return errNoErrand
	}
	h.clearCookie(c, errandCookie)

	switch code := c.QueryParam("error"); code {
	case "":
	case "access_denied":
		return h.errandFailed(c, e, http.StatusForbidden, "The sign-in was cancelled, or "+h.SSO.Name+" does not let you use Postern.")
	default:
		return h.providerFailed(c, e, fmt.Errorf("the provider answered %.100q: %.300q", code, c.QueryParam("error_description")))
	}
	identity, err := h.SSO.Finish(c.Request().Context(), e.Attempt, c.QueryParam("code"))
	if err != nil {
		return h.providerFailed(c, e, err)
	}
	err = h.finishErrand(c, e, identity)
	if refusal, ok := fault.As(err); ok {
		return h.errandFailed(c, e, statusOf(refusal), refusal.Error())
	}
	return err
}

func (h *Handler) providerFailed(c echo.Context, e errand, err error) error {
	h.Log.ErrorContext(c.Request().Context(), "single sign-on failed", "issuer", h.SSO.Issuer, "error", err)
	return h.errandFailed(c, e, http.StatusBadGateway,
		"Postern got no usable answer from "+h.SSO.Name+". Try again in a moment. If it keeps happening, the server's log says why.")
}

func (h *Handler) errandFailed(c echo.Context, e errand, status int, message string) error {
	return h.render(c, status, views.ProviderFailed(message, localPath(e.origin())))
}
