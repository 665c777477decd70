package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/views"
)

// The whole of a request for consent is in its address, and is checked again when the
// form is sent. Nothing waits in a cookie or a table, so flows in two tabs cannot mix.

// workspaceParam names the workspace that consent is shown for.
const workspaceParam = "workspace"

func (h *Handler) consentRoutes(e *echo.Echo) {
	methods := []string{http.MethodGet, http.MethodPost}
	e.Match(methods, oauth.AuthorizePath, h.consent, h.browser, h.identify, signInAndReturn, h.limitCallsOut, h.requireUser)
}

// signInAndReturn keeps the client's request even if the session ended while the form was open.
func signInAndReturn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if visitOf(c).user == nil {
			return redirect(c, signInPath(c.Request().URL.RequestURI()))
		}
		return next(c)
	}
}

// pathsToConsent begin the routes that someone may pass through before they are signed in to consent.
var pathsToConsent = []string{"/sign-in", "/sign-up", "/forgot"}

// consentAwaiting returns the request for consent that the visitor is on their way to, or "".
func consentAwaiting(c echo.Context) string {
	next := localPath(cmp.Or(c.Request().PostForm.Get("next"), c.QueryParam("next")))
	if !strings.HasPrefix(next, oauth.AuthorizePath+"?") {
		return ""
	}
	return next
}

// openToClient is for consent and the pages that lead back to it. Their forms end at the
// client, and one that opened them in a popup hears of the result through its opener.
func openToClient(c echo.Context) {
	onTheWay := slices.ContainsFunc(pathsToConsent, func(path string) bool { return strings.HasPrefix(c.Path(), path) })
	if c.Path() == oauth.AuthorizePath || onTheWay && consentAwaiting(c) != "" {
		letFormsLeave(c)
		c.Response().Header().Del(openerPolicy)
	}
}

// consent comes after sign-in, so that strangers can neither be redirected by it nor make it fetch.
func (h *Handler) consent(c echo.Context) error {
	ctx, sent := c.Request().Context(), c.Request().PostForm
	request, err := h.OAuth.Authorize(ctx, c.QueryParams())
	if refusal, ok := errors.AsType[*oauth.Refusal](err); ok {
		return h.returnMistake(c, refusal)
	} else if err != nil {
		return err
	}
	if sent.Get("decision") == "deny" {
		return redirect(c, request.Deny())
	}

	shown := views.ConsentRequest{Client: request.Client, Address: c.Request().URL.RequestURI()}
	if err := h.enterForConsent(c, &shown); err != nil {
		return h.refuseConsent(c, shown, err)
	}
	proposal, err := h.Credentials.Propose(ctx, principal(c), request.Client, request.Scopes)
	if err != nil {
		return h.refuseConsent(c, shown, err)
	}

	form, status := views.Form{Values: sent}, http.StatusOK
	switch {
	case c.Request().Method == http.MethodGet:
		form.Values = views.GrantValues(proposal.Start)
	case sent.Get("member") != principal(c).Member.ID.String():
		form.Values, status = views.GrantValues(proposal.Start), http.StatusConflict
		form.Problem = fault.New(fault.Conflict, "Your account or workspace changed while this page was open, so nothing was granted. Check it again.")
	case sent.Get("decision") == "allow":
		address, err := request.Allow(ctx, principal(c), views.GrantOf(sent))
		if err == nil {
			return redirect(c, address)
		}
		var ok bool
		if form, status, ok = refused(c, err); !ok {
			return err
		}
	}
	return h.renderPreviewed(c, status, form, h.grantPreview(proposal.Draft), func(form views.Form, choices views.AccessChoices) templ.Component {
		return views.Consent(shown, proposal, form, choices)
	})
}

// returnMistake takes a faulty request's error to its client: at once on loopback, and otherwise by a button.
func (h *Handler) returnMistake(c echo.Context, refusal *oauth.Refusal) error {
	if refusal.Loopback || c.Request().Method == http.MethodPost {
		return redirect(c, refusal.Address)
	}
	shown := views.ConsentRequest{Client: refusal.Client, Address: c.Request().URL.RequestURI()}
	return h.render(c, http.StatusBadRequest, views.ConsentMistaken(shown, refusal.Error()))
}

// enterForConsent enters the workspace that the address names, or else the usual one, and links to the others.
func (h *Handler) enterForConsent(c echo.Context, shown *views.ConsentRequest) error {
	v := visitOf(c)
	membership, ok := h.usualWorkspace(c)
	if !ok {
		return fault.New(fault.AccessDenied, "You belong to no workspace, so there is nothing to connect to. Ask for an invitation, or switch account.")
	}
	if i := v.indexOf(c.QueryParam(workspaceParam)); i >= 0 {
		membership = v.memberships[i]
	}
	addressIn := func(slug string) string {
		query := c.Request().URL.Query()
		query.Set(workspaceParam, slug)
		return (&url.URL{Path: oauth.AuthorizePath, RawQuery: query.Encode()}).String()
	}
	shown.Address = addressIn(membership.Workspace.Slug)
	for _, m := range v.memberships {
		shown.Workspaces = append(shown.Workspaces, views.Link{Label: m.Workspace.Name, Href: addressIn(m.Workspace.Slug)})
	}
	return h.enter(c, membership)
}

func (h *Handler) refuseConsent(c echo.Context, shown views.ConsentRequest, err error) error {
	refusal, ok := fault.As(err)
	if !ok {
		return err
	}
	return h.render(c, statusOf(refusal), views.ConsentRefused(shown, refusal.Error()))
}
