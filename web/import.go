package web

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/google/uuid"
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
	g.GET("/objects/:object/import/:upload", h.importPage)
	g.POST("/objects/:object/import/:upload", h.importUpload)
	g.POST("/objects/:object/import/:upload/discard", h.discardUpload)
	g.GET("/objects/:object/export.csv", h.export)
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
	object, err := h.destinationParam(c)
	if err != nil {
		return views.Import{}, err
	}
	id, err := idParam(c, "upload")
	if err != nil {
		return views.Import{}, err
	}
	upload, err := h.Transfer.Uploaded(c.Request().Context(), principal(c), id)
	if err == nil && upload.Object != object.Name {
		err = errNoPage
	}
	return views.Import{Upload: upload, Into: object}, err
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
	return uploadPath(c, id), err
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
	if page.Imported {
		return h.render(c, http.StatusOK, views.ImportResult(page))
	}
	return h.render(c, http.StatusOK, views.ImportPreview(page))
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
	return redirect(c, uploadPath(c, page.ID))
}

func (h *Handler) discardUpload(c echo.Context) error {
	id, err := idParam(c, "upload")
	if err != nil {
		return err
	}
	if err := h.Transfer.Discard(c.Request().Context(), principal(c), id); err != nil {
		return err
	}
	return redirect(c, workspacePath(c, "objects", c.Param("object"), "import"))
}

func uploadPath(c echo.Context, id uuid.UUID) string {
	return workspacePath(c, "objects", c.Param("object"), "import", id.String())
}
