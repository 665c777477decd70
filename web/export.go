package web

import (
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

// byteOrderMark makes Excel read the file as UTF-8.
const byteOrderMark = "\ufeff"

// export states the file's length, so a browser marks a download that is cut short as failed.
func (h *Handler) export(c echo.Context) error {
	object, err := objectParam(c)
	if err != nil {
		return err
	}
	p := principal(c)
	file, err := h.Transfer.Export(c.Request().Context(), p, object.Name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	filename := strings.Join([]string{p.Workspace.Slug, object.Name, time.Now().UTC().Format(time.DateOnly)}, "-") + ".csv"
	header := c.Response().Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	header.Set("Content-Length", strconv.FormatInt(int64(len(byteOrderMark))+file.Size(), 10))
	return c.Stream(http.StatusOK, "text/csv; charset=utf-8", io.MultiReader(strings.NewReader(byteOrderMark), file))
}
