package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

func (h *Handler) storagePage(c echo.Context) error {
	usage, err := h.Storage.Usage(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Storage(usage))
}

func (h *Handler) measureStorage(c echo.Context) error {
	if _, err := h.Storage.Remeasure(c.Request().Context(), principal(c)); err != nil {
		return err
	}
	return redirect(c, workspacePath(c, "storage"))
}
