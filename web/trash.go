package web

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) trashRoutes(g *echo.Group) {
	g.GET("/objects/:object/trash", func(c echo.Context) error { return h.showTrash(c, http.StatusOK, nil) })
	g.POST("/objects/:object/records/:id/delete", h.deleteRecord)
	g.POST("/objects/:object/records/:id/restore", h.restoreRecord)
}

func (h *Handler) showTrash(c echo.Context, status int, problem *fault.Error) error {
	object, err := objectParam(c)
	if err != nil {
		return err
	}
	trash := views.Trash{Search: strings.TrimSpace(c.QueryParam("q")), Problem: problem}
	query := record.Query{
		Object: object.Name, Trashed: true, Sorts: []record.Sort{{Attribute: record.UpdatedAt, Descending: true}},
		Limit: views.RecordsPerPage, Cursor: c.QueryParam("after"),
	}
	if trash.Search != "" {
		part, _ := jsontext.AppendQuote(nil, trash.Search) // browser has checked that it is text
		query.Filter.Rules = []record.Rule{{Attribute: object.Title().Name, Operator: record.Contains, Value: part}}
	}
	if trash.Page, trash.Next, err = h.queryPage(c.Request().Context(), principal(c), query); err != nil {
		return err
	}
	return h.render(c, status, views.RecordTrash(trash))
}

// deleteRecord takes a second press for the first.
func (h *Handler) deleteRecord(c echo.Context) error {
	r, err := h.storedRecord(c)
	if err != nil {
		return err
	}
	if r.TrashedAt == nil {
		if _, err := h.Records.Delete(c.Request().Context(), principal(c), r.ID.String()); err != nil {
			return err
		}
	}
	return h.done(c, workspacePath(c, "objects", r.Object.Name), "The record is in the trash, where it can be restored.")
}

func (h *Handler) restoreRecord(c echo.Context) error {
	r, err := h.storedRecord(c)
	if err != nil {
		return err
	}
	_, err = h.Records.Write(c.Request().Context(), principal(c), record.Write{Action: record.Restore, Items: []record.Item{{Ref: r.ID.String()}}})
	if refusal, ok := fault.As(err); ok {
		return h.showTrash(c, statusOf(refusal), refusal)
	}
	if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "objects", r.Object.Name, "records", r.ID.ID.String()), "Record restored.")
}
