package web

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

// maxFilesBytes is for all the files of one form.
const maxFilesBytes = 10 * blob.MaxSize

// A drive's forms name their folder in the query, so that an upload knows it before its first byte.
func (h *Handler) driveRoutes(g *echo.Group) {
	g.GET("/drives/:id", func(c echo.Context) error { return h.showDrive(c, http.StatusOK, views.Form{}) })
	g.POST("/drives/:id", h.organizeDrive)
	h.upload(g, "/drives/:id/upload", maxFilesBytes, h.uploadToDrive)
	g.POST("/drives/:id/restore", h.restoreToDrive)

	g.GET("/documents/:id", func(c echo.Context) error { return h.showDocument(c, http.StatusOK, views.Form{}) })
	g.POST("/documents/:id", h.organizeDocument)
	h.upload(g, "/documents/:id/upload", maxFilesBytes, h.uploadToDocument)
	g.POST("/documents/:id/delete", h.deleteDocument)
	g.GET("/files/:id", h.downloadFile)
}

// drivePanel returns the top of a record's drive.
func (h *Handler) drivePanel(c echo.Context, r record.Record) (views.DriveView, error) {
	drive, err := h.Documents.Drive(c.Request().Context(), principal(c), r)
	return views.DriveView{Drive: drive, Record: r, Folder: document.Root}, err
}

// driveParam returns the drive in the path, open at the folder in the query. One that has gone since opens at the top.
func (h *Handler) driveParam(c echo.Context) (views.DriveView, error) {
	id, err := idParam(c, "id")
	if err != nil {
		return views.DriveView{}, err
	}
	r, err := h.Records.Get(c.Request().Context(), principal(c), id)
	if err != nil {
		return views.DriveView{}, err
	}
	view, err := h.drivePanel(c, r)
	if folder := c.QueryParam("folder"); slices.Contains(view.Folders, folder) {
		view.Folder = folder
	}
	return view, err
}

func (h *Handler) showDrive(c echo.Context, status int, form views.Form) error {
	view, err := h.driveParam(c)
	if err != nil {
		return err
	}
	view.Form = form
	view.Page, _ = strconv.Atoi(c.QueryParam("page")) // anything else is the first page
	view.TrashPage, _ = strconv.Atoi(c.QueryParam("trash"))
	return h.render(c, status, views.DrivePage(view))
}

// showRefusal shows a page again with the refusal in err, or returns any other error.
func showRefusal(c echo.Context, err error, show func(echo.Context, int, views.Form) error) error {
	if form, status, ok := refused(c, err); ok {
		return show(c, status, form)
	}
	return err
}

var driveMessages = map[document.Action]string{
	document.CreateFolder: "Folder made.", document.InitStructure: "Folders made.",
	document.Rename: "Renamed.", document.Move: "Moved.", document.Detach: "Folder removed.",
}

// organizeRequest reads a form whose fields are named like the tool's arguments.
func organizeRequest(c echo.Context, target string) document.Request {
	form := c.Request().PostForm
	return document.Request{
		Action: document.Action(form.Get("action")), Target: target, FolderPath: c.QueryParam("folder"),
		To: form.Get(document.FieldTo), Name: form.Get(document.FieldName),
	}
}

func (h *Handler) organizeDrive(c echo.Context) error {
	view, err := h.driveParam(c)
	if err != nil {
		return err
	}
	request := organizeRequest(c, view.Record.ID.String())
	entry, err := h.Documents.Organize(c.Request().Context(), principal(c), request)
	if err != nil {
		return showRefusal(c, err, h.showDrive)
	}
	if entry.Removed || request.Action == document.CreateFolder {
		entry.FolderPath = document.Parent(entry.FolderPath)
	}
	return h.done(c, views.FolderPath(principal(c), view.Record, entry.FolderPath), driveMessages[request.Action])
}

func (h *Handler) uploadToDrive(c echo.Context, parts *multipart.Reader) error {
	view, err := h.driveParam(c)
	if err != nil {
		return err
	}
	message, err := h.putFiles(c, document.Placement{Target: view.Record.ID, Folder: view.Folder}, parts)
	if err != nil {
		return showRefusal(c, err, h.showDrive)
	}
	return h.done(c, views.FolderPath(principal(c), view.Record, view.Folder), message)
}

// putFiles stores each file of a form as it arrives. A refusal names every file that was left out; the others stay.
func (h *Handler) putFiles(c echo.Context, to document.Placement, parts *multipart.Reader) (message string, err error) {
	var stored int
	var problem *fault.Error
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", unreadable(err)
		}
		if part.FileName() == "" {
			continue
		}
		upload := document.Upload{Name: part.FileName(), Type: part.Header.Get("Content-Type"), Content: sentFile{part}}
		_, err = h.Documents.Put(c.Request().Context(), principal(c), to, upload)
		switch refusal, ok := fault.As(err); {
		case err == nil:
			stored++
		case !ok || refusal.Code == fault.AccessDenied:
			return "", err
		case problem == nil:
			problem = fault.New(refusal.Code, "%.80q was not uploaded. %s", upload.Name, refusal.Message)
		default:
			problem = fault.New(problem.Code, "%s Nor was %.80q. %s", problem.Message, upload.Name, refusal.Message)
		}
	}
	message = views.Count(stored, "file", "files") + " uploaded."
	switch {
	case problem == nil && stored == 0:
		problem = fault.New(fault.ValueInvalid, "Choose a file first.")
	case problem == nil:
		return message, nil
	case stored > 0:
		problem.Message = message + " " + problem.Message
	}
	return "", problem.On(document.FieldFile)
}

func (h *Handler) restoreToDrive(c echo.Context) error {
	view, err := h.driveParam(c)
	if err != nil {
		return err
	}
	sent := c.Request().PostForm.Get("ref")
	i := slices.IndexFunc(view.Trash, func(item document.Item) bool { return item.Ref().String() == sent })
	if i < 0 {
		return h.done(c, views.FolderPath(principal(c), view.Record, view.Folder), "That is no longer in the trash.")
	}
	_, err = h.Documents.Write(c.Request().Context(), principal(c), record.Write{Action: record.Restore, Items: []record.Item{{Ref: sent}}})
	if err != nil {
		return showRefusal(c, err, h.showDrive)
	}
	return h.done(c, views.FolderPath(principal(c), view.Record, view.Trash[i].Document.Folder), "Restored.")
}
