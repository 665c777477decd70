package web

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

// usualUndoPeriod is how far back a credential's changes are shown at first.
const usualUndoPeriod = time.Hour

var errBadSince = fault.New(fault.ValueInvalid, "Give a date and a time, such as 2026-03-31T14:30.").On("since")

// undoRequest reads a query. An id that is missing or broken names nothing, which the service refuses.
// With errBadSince, the request is for the usual period.
func undoRequest(query url.Values) (record.Undo, *fault.Error) {
	id := func(name string) uuid.UUID {
		parsed, err := uuid.Parse(query.Get(name))
		if err != nil {
			return uuid.Nil
		}
		return parsed
	}
	version, _ := strconv.Atoi(query.Get("version"))
	request := record.Undo{Overwrite: query.Has("overwrite"), Scope: record.Scope{
		Record: id("record"), Version: version, Batch: id("batch"), Credential: id("credential"),
		Since: time.Now().Add(-usualUndoPeriod).Truncate(time.Second),
	}}
	if !query.Has("since") {
		return request, nil
	}
	for _, layout := range []string{time.RFC3339, views.SinceLayout, "2006-01-02T15:04"} {
		if since, err := time.Parse(layout, query.Get("since")); err == nil {
			request.Scope.Since = since
			return request, nil
		}
	}
	return request, errBadSince
}

func (h *Handler) undoPage(c echo.Context) error {
	request, problem := undoRequest(c.QueryParams())
	return h.previewUndo(c, request, problem)
}

func (h *Handler) previewUndo(c echo.Context, request record.Undo, problem *fault.Error) error {
	preview, err := h.Records.PreviewUndo(c.Request().Context(), principal(c), request)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if problem != nil {
		status = statusOf(problem)
	}
	return h.render(c, status, views.Undo(views.UndoScreen{
		Reversal: preview, Overwrite: request.Overwrite, Form: views.Form{Values: c.QueryParams(), Problem: problem},
	}))
}

func (h *Handler) undo(c echo.Context) error {
	request, problem := undoRequest(c.QueryParams())
	if problem != nil {
		return h.previewUndo(c, request, problem)
	}
	// A large undo outlasts a proxy's patience, and could then never finish.
	done, err := h.Records.Undo(context.WithoutCancel(c.Request().Context()), principal(c), request, c.FormValue("seal"))
	if refusal, ok := fault.As(err); ok {
		return h.previewUndo(c, request, refusal)
	} else if err != nil {
		return err
	}
	path := workspacePath(c, "history")
	if s := done.Subject; s != nil {
		path = workspacePath(c, "objects", s.Object.Name, "records", s.ID.String(), "history")
	}
	return h.done(c, path, views.UndoOutcome(done))
}
