package web

import (
	"bytes"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/views"
)

const flashLifetime = time.Minute

// render sends a whole page or none of it.
func (h *Handler) render(c echo.Context, status int, page templ.Component) error {
	var html bytes.Buffer
	if err := page.Render(views.WithFrame(c.Request().Context(), h.frame(c)), &html); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

func (h *Handler) frame(c echo.Context) views.Frame {
	v := visitOf(c)
	frame := views.Frame{
		Path: c.Request().URL.Path, FormToken: h.formToken(c), Flash: h.cookie(c, flashCookie),
		Principal: v.principal, Proposals: v.proposals, Approvals: v.approvals, MayCreateWorkspace: h.Accounts.MayCreateWorkspace(v.memberships),
	}
	if frame.Flash != "" {
		h.clearCookie(c, flashCookie)
	}
	if v.user != nil {
		frame.UserName, frame.UserEmail = v.user.Name, v.user.Email
	}
	for _, m := range v.memberships {
		frame.Workspaces = append(frame.Workspaces, views.Link{Label: m.Workspace.Name, Href: views.WorkspacePath(m.Workspace.Slug)})
	}
	for _, object := range v.objects {
		link := views.Link{Label: object.Label, Href: workspacePath(c, "objects", object.Name)}
		frame.Objects = append(frame.Objects, views.NavLink{Link: link, Icon: views.ObjectIcon(object.Name)})
	}
	return frame
}

// refused returns the submitted form, to show again with the refusal in err, and the
// status to send it with. For any other error ok is false, and the handler returns err.
func refused(c echo.Context, err error) (form views.Form, status int, ok bool) {
	refusal, ok := fault.As(err)
	if !ok {
		return views.Form{}, 0, false
	}
	return views.Form{Values: c.Request().PostForm, Problem: refusal}, statusOf(refusal), true
}

// retry is refused for a page that needs nothing but its form.
func (h *Handler) retry(c echo.Context, err error, page func(views.Form) templ.Component) error {
	form, status, ok := refused(c, err)
	if !ok {
		return err
	}
	return h.render(c, status, page(form))
}

// done ends a change: it goes to path, where message shows once.
// The message travels in a cookie, so it must hold no secret.
func (h *Handler) done(c echo.Context, path, message string) error {
	h.setCookie(c, flashCookie, message, flashLifetime)
	return redirect(c, path)
}

func redirect(c echo.Context, path string) error {
	// A redirect has no document to isolate, yet this header would cut a client's popup off from its opener.
	c.Response().Header().Del(openerPolicy)
	return c.Redirect(http.StatusSeeOther, path)
}

// workspacePath returns the address of a page in the current workspace.
func workspacePath(c echo.Context, segments ...string) string {
	return views.WorkspacePath(principal(c).Workspace.Slug, segments...)
}

// localPath returns address if it is a path on this server, and "/" otherwise.
// Browsers read a backslash as a slash, and drop control characters.
func localPath(address string) string {
	misread := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }
	if !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.ContainsFunc(address, misread) {
		return "/"
	}
	return address
}

// idParam returns a part of the path as an id. A malformed one is a page that does not exist.
func idParam(c echo.Context, name string) (uuid.UUID, error) {
	id, err := uuid.Parse(c.Param(name))
	if err != nil {
		return uuid.Nil, errNoPage
	}
	return id, nil
}
