package web

import (
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

const (
	versionsInPanel = 4
	versionsPerPage = 25
	batchesPerPage  = 50
)

func (h *Handler) historyRoutes(g *echo.Group) {
	g.GET("/history", h.batchesPage)
	g.GET("/history/undo", h.undoPage)
	g.POST("/history/undo", h.undo)
	g.GET("/objects/:object/records/:id/history", h.historyPage)
	g.GET("/objects/:object/records/:id/merge", h.mergePage)
	g.POST("/objects/:object/records/:id/merge", h.merge)
}

// recentHistory is what a record's page shows.
func (h *Handler) recentHistory(c echo.Context, r record.Record) (record.History, error) {
	return h.Records.History(c.Request().Context(), principal(c), r.ID.ID, r.Version, versionsInPanel)
}

func (h *Handler) historyPage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	from, _ := strconv.Atoi(c.QueryParam("from")) // a broken one starts from the newest
	history, err := h.Records.History(c.Request().Context(), principal(c), id, from, versionsPerPage)
	if err != nil {
		return err
	}
	if history.Object.Name != c.Param("object") {
		return errNoPage
	}
	return h.render(c, http.StatusOK, views.RecordHistory(history, from > 0))
}

func (h *Handler) batchesPage(c echo.Context) error {
	before, _ := uuid.Parse(c.QueryParam("before")) // a broken one starts from the newest
	list := views.BatchList{Tab: views.BatchTabNamed(c.QueryParam("kind")), Paged: before != uuid.Nil}
	batches, err := h.Records.Batches(c.Request().Context(), principal(c), record.BatchQuery{Kinds: list.Tab.Kinds, Before: before, Limit: batchesPerPage + 1})
	if err != nil {
		return err
	}
	if list.Batches = batches; len(batches) > batchesPerPage {
		list.Batches, list.Older = batches[:batchesPerPage], batches[batchesPerPage-1].ID
	}
	return h.render(c, http.StatusOK, views.Batches(list))
}
