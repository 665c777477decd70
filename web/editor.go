package web

import (
	"net/http"
	"slices"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

// maxSaves bounds the tries of one save. Each that fails does so because another edit was stored.
const maxSaves = 100

func (h *Handler) editorRoutes(g *echo.Group) {
	for _, path := range []string{"/objects/:object/records/new", "/objects/:object/records/:id/edit"} {
		g.GET(path, h.editorPage)
		g.POST(path, h.saveRecord)
	}
	g.GET("/objects/:object/matches", h.typeAhead)
}

// storedRecord returns the record in the path, even from the trash.
func (h *Handler) storedRecord(c echo.Context) (record.Record, error) {
	id, err := idParam(c, "id")
	if err != nil {
		return record.Record{}, err
	}
	found, err := h.Records.Find(c.Request().Context(), principal(c), []uuid.UUID{id})
	if err != nil {
		return record.Record{}, err
	}
	r, ok := found[id]
	if !ok || r.Object.Name != c.Param("object") {
		return record.Record{}, errNoPage
	}
	return r, nil
}

// editor returns the form for the record in the path, or for a new one, with whatever was posted to it.
func (h *Handler) editor(c echo.Context) (*views.Editor, error) {
	object, err := objectParam(c)
	if err != nil {
		return nil, err
	}
	r, action := record.Record{Object: object}, access.Create
	if c.Param("id") != "" {
		if r, err = h.storedRecord(c); err != nil {
			return nil, err
		}
		action = access.Update
	}
	return views.NewEditor(r, c.Request().PostForm), principal(c).Require(action, object.Name)
}

func (h *Handler) editorPage(c echo.Context) error {
	editor, err := h.editor(c)
	if err != nil {
		return err
	}
	if editor.TrashedAt != nil {
		return errNoPage
	}
	return h.showEditor(c, http.StatusOK, editor)
}

// saveRecord lays the form over the record again if that changes meanwhile, so only a change to the same attribute is a conflict.
func (h *Handler) saveRecord(c echo.Context) error {
	for try := 1; ; try++ {
		editor, err := h.editor(c)
		if err != nil {
			return err
		}
		if editor.Problem != nil {
			return h.showEditor(c, statusOf(editor.Problem), editor)
		}
		written, err := h.Records.Write(c.Request().Context(), principal(c), editor.Write())
		switch refusal, refused := fault.As(err); {
		case err == nil:
			stored := written.Records[0]
			return h.done(c, workspacePath(c, "objects", editor.Object.Name, "records", stored.ID.ID.String()), savedMessages[stored.Outcome])
		case !refused:
			return err
		case refusal.Code != fault.StaleVersion || try == maxSaves:
			editor.Refuse(refusal)
			return h.showEditor(c, statusOf(refusal), editor)
		}
	}
}

var savedMessages = map[record.Outcome]string{record.Created: "Record created.", record.Updated: "Saved.", record.Unchanged: "Nothing had changed."}

func (h *Handler) showEditor(c echo.Context, status int, editor *views.Editor) (err error) {
	ctx, p := c.Request().Context(), principal(c)
	hasMembers := slices.ContainsFunc(editor.Object.Attributes, func(a *record.Attribute) bool { return a.Type == record.User })
	if editor.Directory, err = h.directory(ctx, p, editor.Links(), hasMembers); err != nil {
		return err
	}
	for _, a := range editor.Object.Attributes {
		switch field, name := editor.Unresolved(a); {
		case name == "":
		case a.Type == record.User:
			editor.Candidates[field], err = h.peopleMatching(ctx, p, people.Members, name)
		default:
			editor.Candidates[field], err = h.matches(ctx, p, a.Target, name)
		}
		if err != nil {
			return err
		}
	}
	return h.render(c, status, views.RecordEditor(editor))
}
