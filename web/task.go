package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/views"
)

func taskPath(c echo.Context) string { return workspacePath(c, "tasks", c.Param("id")) }

func (h *Handler) taskHistory(c echo.Context) (task.History, error) {
	id, err := idParam(c, "id")
	if err != nil {
		return task.History{}, err
	}
	before, _ := uuid.Parse(c.QueryParam("before")) // anything else is the start
	history, err := h.Tasks.History(c.Request().Context(), principal(c), id, before)
	return history, hidden(err)
}

func (h *Handler) taskPage(c echo.Context) error { return h.showTask(c, http.StatusOK, views.Form{}) }

func (h *Handler) showTask(c echo.Context, status int, form views.Form) error {
	history, err := h.taskHistory(c)
	if err != nil {
		return err
	}
	return h.render(c, status, views.Task(history, c.QueryParam("before") != "", form))
}

func (h *Handler) newTaskPage(c echo.Context) error {
	return h.showTaskEditor(c, http.StatusOK, views.Form{Values: url.Values{task.FieldProject: {c.QueryParam("project")}, task.FieldPriority: {string(task.Medium)}}})
}

func (h *Handler) editTaskPage(c echo.Context) error {
	return h.showTaskEditor(c, http.StatusOK, views.Form{})
}

// showTaskEditor is for the task in the path, or for a new one.
func (h *Handler) showTaskEditor(c echo.Context, status int, form views.Form) (err error) {
	if !task.MayWrite(principal(c)) {
		return access.Denied(access.Update, "tasks")
	}
	editor := views.TaskEditor{Form: form}
	if c.Param("id") == "" {
		editor.Choices, err = h.Tasks.Choices(c.Request().Context(), principal(c))
	} else {
		var history task.History
		history, err = h.taskHistory(c)
		editor.Task, editor.Choices = history.Task, history.Choices
	}
	if err != nil {
		return err
	}
	if form.Values == nil {
		editor.Form = views.TaskForm(editor.Task)
	}
	if editor.Assignees, err = h.chooseOne(c, people.Members, editor.Form.Values[task.FieldAssignee]); err != nil {
		return err
	}
	return h.render(c, status, views.EditTask(editor))
}

func taskPatch(c echo.Context) (task.Patch, error) {
	due := c.FormValue(task.FieldDue)
	if clock := c.FormValue(views.TaskDueTime); clock != "" && due == "" {
		return task.Patch{}, fault.New(fault.ValueInvalid, "A due time needs a date.").On(task.FieldDue)
	} else if clock != "" {
		due += "T" + clock
	}
	version, _ := strconv.Atoi(c.FormValue("version")) // a new task has none
	return task.Patch{
		Title: new(c.FormValue(task.FieldTitle)), Description: new(c.FormValue(task.FieldDescription)), Due: &due, Version: version,
		Project: new(c.FormValue(task.FieldProject)), Assignee: new(postedPerson(c, task.FieldAssignee)), Priority: task.Priority(c.FormValue(task.FieldPriority)),
	}, nil
}

func (h *Handler) createTask(c echo.Context) error {
	return h.submitTask(c, "Created the task.", func(patch task.Patch) (task.Task, error) {
		return h.Tasks.Create(c.Request().Context(), principal(c), patch, "")
	})
}

func (h *Handler) saveTask(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	return h.submitTask(c, "Saved the task.", func(patch task.Patch) (task.Task, error) {
		return h.Tasks.Update(c.Request().Context(), principal(c), id, patch)
	})
}

func (h *Handler) submitTask(c echo.Context, message string, store func(task.Patch) (task.Task, error)) error {
	var stored task.Task
	patch, err := taskPatch(c)
	if err == nil {
		stored, err = store(patch)
	}
	if form, status, ok := mendable(c, err); ok {
		return h.showTaskEditor(c, status, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "tasks", stored.ID.String()), message)
}

func (h *Handler) setTaskStatus(c echo.Context) error {
	status, message := task.Open, "Reopened the task."
	if c.FormValue(task.FieldStatus) == string(task.Completed) {
		status, message = task.Completed, "Completed the task."
	}
	return h.act(c, func(ctx context.Context, p access.Principal, id uuid.UUID) error {
		_, err := h.Tasks.Update(ctx, p, id, task.Patch{Status: status})
		return err
	}, localPath(cmp.Or(c.FormValue("back"), taskPath(c))), message)
}

func (h *Handler) deleteTask(c echo.Context) error {
	return h.act(c, h.Tasks.Delete, workspacePath(c, "tasks"), "Deleted the task.")
}

func (h *Handler) undoTaskChange(c echo.Context) error {
	return h.actOnStep(c, h.Tasks.Undo, "change", "Undid the change.")
}

func (h *Handler) deleteTaskComment(c echo.Context) error {
	return h.actOnStep(c, h.Tasks.DeleteComment, "comment", "Removed the comment.")
}

// actOnStep is act for the step of a task's story that a field names.
func (h *Handler) actOnStep(c echo.Context, change func(context.Context, access.Principal, uuid.UUID, uuid.UUID) error, field, message string) error {
	step, _ := uuid.Parse(c.FormValue(field)) // no step has the nil id
	return h.act(c, func(ctx context.Context, p access.Principal, id uuid.UUID) error { return change(ctx, p, id, step) }, taskPath(c), message)
}

func (h *Handler) commentOnTask(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	_, err = h.Tasks.AddComment(c.Request().Context(), principal(c), id, c.FormValue(task.FieldComment), "")
	if form, status, ok := mendable(c, err); ok {
		return h.showTask(c, status, form)
	} else if err != nil {
		return err
	}
	return h.done(c, taskPath(c), "Added the comment.")
}
