package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

// start goes to the user's usual workspace.
func (h *Handler) start(c echo.Context) error {
	if membership, ok := h.usualWorkspace(c); ok {
		return redirect(c, views.WorkspacePath(membership.Workspace.Slug))
	}
	return h.render(c, http.StatusOK, views.NoWorkspace())
}

func (h *Handler) newWorkspacePage(c echo.Context) error {
	return h.render(c, http.StatusOK, views.NewWorkspace(views.Form{}))
}

func (h *Handler) createWorkspace(c echo.Context) error {
	owner, err := h.Accounts.CreateWorkspace(c.Request().Context(), user(c), submittedWorkspace(c))
	if err != nil {
		return h.retry(c, err, views.NewWorkspace)
	}
	return h.arriveAt(c, owner.Workspace)
}

func submittedWorkspace(c echo.Context) account.NewWorkspace {
	return account.NewWorkspace{Name: c.FormValue("workspace"), Slug: c.FormValue("slug")}
}

func (h *Handler) arriveAt(c echo.Context, workspace access.Workspace) error {
	return h.done(c, views.WorkspacePath(workspace.Slug), "Welcome to "+workspace.Name+".")
}
