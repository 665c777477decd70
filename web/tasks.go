package web

import (
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/views"
)

const tasksShown = 50

func (h *Handler) taskRoutes(g *echo.Group) {
	g.GET("/tasks", h.tasksPage)
	g.GET("/tasks/new", h.newTaskPage)
	g.POST("/tasks/new", h.createTask)
	g.GET("/tasks/:id", h.taskPage)
	g.GET("/tasks/:id/edit", h.editTaskPage)
	g.POST("/tasks/:id/edit", h.saveTask)
	g.POST("/tasks/:id/status", h.setTaskStatus)
	g.POST("/tasks/:id/undo", h.undoTaskChange)
	g.POST("/tasks/:id/delete", h.deleteTask)
	g.POST("/tasks/:id/comments", h.commentOnTask)
	g.POST("/tasks/:id/comments/delete", h.deleteTaskComment)
	g.GET("/tasks/projects", h.projectsPage)
	g.POST("/tasks/projects", h.createProject)
	g.POST("/tasks/projects/:id", h.renameProject)
	g.POST("/tasks/projects/:id/archive", h.archiveProject)
	g.POST("/tasks/projects/:id/restore", h.restoreProject)
}

func (h *Handler) tasksPage(c echo.Context) (err error) {
	ctx, p := c.Request().Context(), principal(c)
	page := views.TaskList{Filter: views.TaskFilter{View: c.QueryParam("view"), Project: c.QueryParam("project"), Words: c.QueryParam("q")}, Cursor: c.QueryParam("cursor")}
	q := page.Filter.Query()
	q.Limit, q.Cursor = tasksShown, page.Cursor
	page.List, err = h.Tasks.List(ctx, p, q)
	if fault.CodeOf(err) == fault.TooLarge { // the search, which stays in its box
		page.Problem, _, _ = refused(c, err)
		q.Words, q.Cursor = "", ""
		page.List, err = h.Tasks.List(ctx, p, q)
		page.Tasks, page.NextCursor = nil, ""
	}
	if err != nil {
		return hidden(err)
	}
	return h.render(c, http.StatusOK, views.Tasks(page))
}

func (h *Handler) projectsPage(c echo.Context) error {
	return h.showProjects(c, http.StatusOK, uuid.Nil, views.Form{})
}

func (h *Handler) showProjects(c echo.Context, status int, renaming uuid.UUID, form views.Form) error {
	projects, err := h.Tasks.Projects(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, status, views.TaskProjects(projects, renaming, form))
}

func (h *Handler) createProject(c echo.Context) error {
	_, err := h.Tasks.CreateProject(c.Request().Context(), principal(c), c.FormValue(task.FieldName))
	return h.projectSaved(c, err, uuid.Nil, "Added the project.")
}

func (h *Handler) renameProject(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	return h.projectSaved(c, h.Tasks.RenameProject(c.Request().Context(), principal(c), id, c.FormValue(task.FieldName)), id, "Renamed the project.")
}

func (h *Handler) projectSaved(c echo.Context, err error, id uuid.UUID, message string) error {
	if form, status, ok := mendable(c, err); ok {
		return h.showProjects(c, status, id, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "tasks", "projects"), message)
}

// mendable is refused for what a person can put right in the form: a field, or a version that has moved on.
func mendable(c echo.Context, err error) (form views.Form, status int, ok bool) {
	form, status, ok = refused(c, err)
	return form, status, ok && (form.Problem.Field != "" || form.Problem.Code == fault.StaleVersion)
}

func (h *Handler) archiveProject(c echo.Context) error {
	return h.act(c, h.Tasks.ArchiveProject, workspacePath(c, "tasks", "projects"), "Archived the project.")
}

func (h *Handler) restoreProject(c echo.Context) error {
	return h.act(c, h.Tasks.RestoreProject, workspacePath(c, "tasks", "projects"), "Restored the project.")
}
