package web

import (
	"cmp"
	"mime/multipart"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/views"
)

const previewBytes = 3000

func (h *Handler) documentParam(c echo.Context) (document.Located, error) {
	id, err := idParam(c, "id")
	if err != nil {
		return document.Located{}, err
	}
	return h.Documents.Get(c.Request().Context(), principal(c), ref.Ref{Kind: ref.Document, ID: id})
}

func (h *Handler) showDocument(c echo.Context, status int, form views.Form) error {
	ctx := c.Request().Context()
	item, err := h.documentParam(c)
	if err != nil {
		return err
	}
	d := item.Document
	view := views.DocumentView{Document: d}
	if view.DriveView, err = h.drivePanel(c, item.Record); err != nil {
		return err
	}
	view.Folder, view.Form = d.Folder, form
	if i := slices.IndexFunc(d.Files, func(f *document.File) bool { return f.TextBytes > 0 }); i >= 0 {
		view.Previewed = d.Files[i]
		if view.Preview, err = h.Documents.Text(ctx, d, view.Previewed, 0, previewBytes); err != nil {
			return err
		}
	}
	return h.render(c, status, views.DocumentPage(view))
}

// organizeDocument changes the document, or the file of it that the query names.
func (h *Handler) organizeDocument(c echo.Context) error {
	item, err := h.documentParam(c)
	if err != nil {
		return err
	}
	request := organizeRequest(c, cmp.Or(c.QueryParam("file"), item.Ref().String()))
	if _, err := h.Documents.Organize(c.Request().Context(), principal(c), request); err != nil {
		return showRefusal(c, err, h.showDocument)
	}
	message := driveMessages[request.Action]
	if request.Action == document.Detach {
		message = "The file is in the trash."
	}
	return h.done(c, workspacePath(c, "documents", c.Param("id")), message)
}

func (h *Handler) uploadToDocument(c echo.Context, parts *multipart.Reader) error {
	item, err := h.documentParam(c)
	if err != nil {
		return err
	}
	message, err := h.putFiles(c, document.Placement{Target: item.Ref()}, parts)
	if err != nil {
		return showRefusal(c, err, h.showDocument)
	}
	return h.done(c, workspacePath(c, "documents", c.Param("id")), message)
}

func (h *Handler) deleteDocument(c echo.Context) error {
	item, err := h.documentParam(c)
	if err != nil {
		return err
	}
	if _, err := h.Documents.Delete(c.Request().Context(), principal(c), item.Ref().String()); err != nil {
		return err
	}
	return h.done(c, views.FolderPath(principal(c), item.Record, item.Document.Folder), "The document is in the trash.")
}
