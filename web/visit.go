package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const visitKey = "web.visit"

// visit is what the middleware has learnt of one request. None of it is kept
// between requests, so a change of access holds from the next one.
type visit struct {
	// user is nil for a visitor who is not signed in.
	user        *account.User
	memberships []account.Membership
	principal   access.Principal
	objects     []*record.Object
	// proposals and approvals count those that wait for the member.
	proposals, approvals int
}

// visitOf returns nil outside the browser's routes.
func visitOf(c echo.Context) *visit {
	v, _ := c.Get(visitKey).(*visit)
	return v
}

// user returns who is signed in, behind requireUser.
func user(c echo.Context) account.User { return *visitOf(c).user }

// principal returns who the user is in the page's workspace, behind requireMember.
func principal(c echo.Context) access.Principal { return visitOf(c).principal }

// clientAddress believes a forwarding header only as far as the server's IP extractor does.
func clientAddress(c echo.Context) netip.Addr {
	address, _ := netip.ParseAddr(c.RealIP()) // clients without an address share one allowance
	return address
}

// identify finds out who is signed in, if anyone.
func (h *Handler) identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		signedIn, err := h.Accounts.SignedIn(c.Request().Context(), h.cookie(c, sessionCookie))
		if err == nil {
			visitOf(c).user = &signedIn
		} else if fault.CodeOf(err) != fault.Unauthenticated {
			return err
		}
		return next(c)
	}
}

// requireUser sends a signed-out visitor to sign in, and back afterwards.
func (h *Handler) requireUser(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		v, r := visitOf(c), c.Request()
		if v.user == nil {
			if r.Method != http.MethodGet {
				return redirect(c, "/sign-in")
			}
			return redirect(c, signInPath(r.URL.RequestURI()))
		}
		if v.memberships, err = h.Accounts.Memberships(r.Context(), *v.user); err != nil {
			return err
		}
		return next(c)
	}
}

// signInPath returns the sign-in page that leads on to next.
func signInPath(next string) string {
	if next == "/" {
		return "/sign-in"
	}
	return "/sign-in?" + url.Values{"next": {next}}.Encode()
}

// requireMember looks only among the user's own workspaces, so it cannot tell
// another's from one that does not exist.
func (h *Handler) requireMember(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		slug := c.Param("workspace")
		i := visitOf(c).indexOf(slug)
		if i < 0 {
			return errNoPage
		}
		if err := h.enter(c, visitOf(c).memberships[i]); err != nil {
			return err
		}
		if h.cookie(c, workspaceCookie) != slug {
			h.setCookie(c, workspaceCookie, slug, account.BrowserLifetime)
		}
		return next(c)
	}
}

func (v *visit) indexOf(slug string) int {
	return slices.IndexFunc(v.memberships, func(m account.Membership) bool { return m.Workspace.Slug == slug })
}

// enter sets the page in a workspace.
func (h *Handler) enter(c echo.Context, membership account.Membership) error {
	objects, err := h.Records.Objects(c.Request().Context(), membership.Principal)
	if err != nil {
		return err
	}
	v := visitOf(c)
	v.principal, v.objects = membership.Principal, objects
	if v.proposals, err = h.Memory.Waiting(c.Request().Context(), v.principal); err != nil {
		return err
	}
	v.approvals, err = h.Approvals.Waiting(c.Request().Context(), v.principal)
	return err
}

// usualWorkspace returns the one that this browser was last in, or else the user's first.
func (h *Handler) usualWorkspace(c echo.Context) (account.Membership, bool) {
	v := visitOf(c)
	if len(v.memberships) == 0 {
		return account.Membership{}, false
	}
	return v.memberships[max(v.indexOf(h.cookie(c, workspaceCookie)), 0)], true
}
