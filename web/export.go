package web

import (
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

// byteOrderMark makes Excel read the file as UTF-8.
const byteOrderMark = "\ufeff"

func (h *Handler) exportRoutes(g *echo.Group) {
	g.POST("/objects/:object/export", h.beginExport)
	g.GET("/objects/:object/export/:transfer", h.exportPage)
	g.GET("/objects/:object/export/:transfer/file", h.downloadExport)
	g.POST("/objects/:object/export/:transfer/discard", func(c echo.Context) error { return h.discardTransfer(c, "export") })
}

// beginExport goes straight to the file if that is ready.
func (h *Handler) beginExport(c echo.Context) error {
	object, err := objectParam(c)
	if err != nil {
		return err
	}
	status, err := h.Transfer.BeginExport(c.Request().Context(), principal(c), object.Name)
	if err != nil {
		return err
	}
	path := transferPath(c, "export", status.ID)
	if status.Finished {
		path += "/file"
	}
	return redirect(c, path)
}

func (h *Handler) exportPage(c echo.Context) error {
	object, status, err := h.transferParam(c, true)
	if err != nil {
		return err
	}
	refreshWhile(c, status)
	return h.render(c, http.StatusOK, views.Export(object, status))
}

// downloadExport states the file's length, so a browser marks a download that is cut short as failed.
func (h *Handler) downloadExport(c echo.Context) error {
	_, status, err := h.transferParam(c, true)
	if err != nil {
		return err
	}
	file, filename, err := h.Transfer.Download(c.Request().Context(), principal(c), status.ID)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	header := c.Response().Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	header.Set("Content-Length", strconv.FormatInt(int64(len(byteOrderMark))+file.Size(), 10))
	return c.Stream(http.StatusOK, "text/csv; charset=utf-8", io.MultiReader(strings.NewReader(byteOrderMark), file))
}
