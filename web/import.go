package web

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
	"github.com/postern-mcp/postern/views"
)

// uploadEnvelope is room for the parts of an upload that are not the file.
const uploadEnvelope = 64 << 10

var errNoFile = fault.New(fault.ValueInvalid, "Choose a CSV file.")

func (h *Handler) importRoutes(g *echo.Group) {
	g.GET("/objects/:object/import", h.importStart)
	h.upload(g, "/objects/:object/import", sheet.MaxBytes+uploadEnvelope, h.receiveUpload)
	g.GET("/objects/:object/import/:transfer", h.importPage)
	g.POST("/objects/:object/import/:transfer", h.importUpload)
	g.POST("/objects/:object/import/:transfer/discard", func(c echo.Context) error { return h.discardTransfer(c, "import", "import") })
	h.exportRoutes(g)
}

// destinationParam returns the object in the path, if the member may import into it.
func (h *Handler) destinationParam(c echo.Context) (*record.Object, error) {
	object, err := objectParam(c)
	if err != nil {
		return nil, err
	}
	return h.Transfer.Destination(c.Request().Context(), principal(c), object.Name)
}

func (h *Handler) uploadParam(c echo.Context) (views.Import, error) {
	object, status, err := h.transferParam(c, false)
	return views.Import{Status: status, Into: object}, err
}

func (h *Handler) importStart(c echo.Context) error {
	object, err := h.destinationParam(c)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.ImportStart(object, views.Form{}))
}

func (h *Handler) receiveUpload(c echo.Context, parts *multipart.Reader) error {
	object, err := h.destinationParam(c)
	if err != nil {
		return err
	}
	path, err := h.storeUpload(c, object, parts)
	if form, status, ok := refused(c, err); ok {
		form.Problem = form.Problem.On(views.ImportFileField)
		return h.render(c, status, views.ImportStart(object, form))
	}
	if err != nil {
		return err
	}
	return redirect(c, path)
}

// storeUpload returns the path of the upload's page.
func (h *Handler) storeUpload(c echo.Context, object *record.Object, parts *multipart.Reader) (string, error) {
	part, err := parts.NextPart()
	switch {
	case errors.Is(err, io.EOF) || err == nil && part.FileName() == "":
		return "", errNoFile
	case err != nil:
		return "", unreadable(err)
	}
	id, err := h.Transfer.Upload(c.Request().Context(), principal(c), object.Name, part.FileName(), sentFile{part})
	return transferPath(c, "import", id), err
}

// sentFile keeps a broken upload from passing for a failure of ours.
type sentFile struct{ io.Reader }

func (f sentFile) Read(buf []byte) (int, error) {
	n, err := f.Reader.Read(buf)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end of the file
		err = unreadable(err)
	}
	return n, err
}

func (h *Handler) importPage(c echo.Context) error {
	page, err := h.uploadParam(c)
	if err != nil {
		return err
	}
	refreshWhile(c, page.Status)
	switch {
	case page.Running:
		return h.render(c, http.StatusOK, views.ImportProgress(page))
	case page.Finished:
		return h.render(c, http.StatusOK, views.ImportResult(page))
	case page.IsUnread():
		problem := &fault.Error{Message: page.Failure, Field: views.ImportFileField}
		return h.render(c, http.StatusOK, views.ImportStart(page.Into, views.Form{Problem: problem}))
	default:
		return h.render(c, http.StatusOK, views.ImportPreview(page))
	}
}

// importUpload ends at importPage however it went, so reloading sends nothing again.
func (h *Handler) importUpload(c echo.Context) error {
	page, err := h.uploadParam(c)
	if err != nil {
		return err
	}
	mapping, confirmed := page.ParseMapping(c.Request().PostForm)
	if err := h.Transfer.ImportUpload(c.Request().Context(), principal(c), page.ID, mapping, !confirmed); err != nil {
		return err
	}
	return redirect(c, transferPath(c, "import", page.ID))
}
