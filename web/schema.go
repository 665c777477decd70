package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) schemaRoutes(g *echo.Group) {
	g.GET("/schema", h.showSchema(h.schemaPage))
	g.GET("/schema/new", h.showSchema(newObjectPage))
	g.POST("/schema/new", h.createObject)

	const object = "/schema/objects/:object"
	g.GET(object, h.showSchema(h.objectPage))
	g.POST(object, h.changeObject)
	g.POST(object+"/remove", h.removeObject)
	g.POST(object+"/restore", h.restoreObject)
	g.GET(object+"/new", h.showSchema(h.newAttributePage))
	g.POST(object+"/new", h.addAttribute)

	const attribute = object + "/attributes/:attribute"
	g.GET(attribute, h.showSchema(h.attributePage))
	g.POST(attribute, h.changeAttribute)
	g.POST(attribute+"/move", h.moveAttribute)
	g.POST(attribute+"/convert", h.convertAttribute)
	g.POST(attribute+"/remove", h.removeAttribute)
	g.POST(attribute+"/restore", h.restoreAttribute)
	g.POST(attribute+"/options", h.addOption)
	g.POST(attribute+"/options/:id/restore", h.restoreOption)
	g.GET(attribute+"/option", h.showSchema(h.optionPage))
	g.POST(attribute+"/option/move", h.moveOption)
	g.POST(attribute+"/option/rename", h.renameOption)
	g.POST(attribute+"/option/remove", h.removeOption)
}

// schemaView is one of the editor's pages, new or after a refusal.
type schemaView func(echo.Context, views.SchemaForm) (templ.Component, error)

func (h *Handler) showSchema(view schemaView) echo.HandlerFunc {
	return func(c echo.Context) error {
		page, err := view(c, views.SchemaForm{})
		if err != nil {
			return err
		}
		return h.render(c, http.StatusOK, page)
	}
}

// altered ends a change of schema: at path with message, or back on the page that it came from if it was refused.
func (h *Handler) altered(c echo.Context, err error, from schemaView, path, message string) error {
	if err == nil {
		return h.done(c, path, message)
	}
	form, status, ok := refused(c, err)
	if !ok {
		return err
	}
	blocked, _ := errors.AsType[*record.BlockedError](err)
	page, err := from(c, views.SchemaForm{Form: form, Blocked: blocked})
	if err != nil {
		return err
	}
	return h.render(c, status, page)
}

// lasting is the context of a change that may rewrite many records, which a proxy's timeout must not roll back.
func lasting(c echo.Context) context.Context { return context.WithoutCancel(c.Request().Context()) }

func objectAt(c echo.Context) record.Path { return record.Path{Object: c.Param("object")} }

func schemaPath(c echo.Context, at record.Path) string {
	return views.SchemaPath(principal(c).Workspace.Slug, at)
}

func trimmedField(c echo.Context, name string) string { return strings.TrimSpace(c.FormValue(name)) }

func linesField(c echo.Context, name string) []string {
	var lines []string
	for line := range strings.Lines(c.FormValue(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func naming(c echo.Context) (name, label string) {
	label = trimmedField(c, "label")
	return cmp.Or(trimmedField(c, "name"), record.NameFor(label)), label
}

func (h *Handler) schemaPage(c echo.Context, form views.SchemaForm) (templ.Component, error) {
	removed, err := h.Records.RemovedObjects(c.Request().Context(), principal(c))
	return views.Schema(form, visitOf(c).objects, removed), err
}

func newObjectPage(c echo.Context, form views.SchemaForm) (templ.Component, error) {
	return views.NewObject(form.Form), principal(c).RequirePermission(access.ManageSchema)
}

func (h *Handler) objectPage(c echo.Context, form views.SchemaForm) (templ.Component, error) {
	outline, err := h.Records.Outline(c.Request().Context(), principal(c), objectAt(c))
	return views.SchemaObject(form, outline), err
}

func (h *Handler) createObject(c echo.Context) error {
	p := principal(c)
	name, label := naming(c)
	title := &record.Attribute{Name: "name", Type: record.Text, Required: true}
	err := h.Records.CreateObject(c.Request().Context(), p, record.Object{Name: name, Label: label, Attributes: []*record.Attribute{title}})
	if !slices.Contains(p.Rights.Everywhere, access.Read) {
		return h.altered(c, err, newObjectPage, workspacePath(c, "schema"), "The object is made. You will see it once your role may read it.")
	}
	return h.altered(c, err, newObjectPage, schemaPath(c, record.Path{Object: name}), "The object is ready. Add its attributes.")
}

func (h *Handler) changeObject(c echo.Context) error {
	folders := linesField(c, "folders")
	for i, path := range folders {
		names := strings.Split(strings.Trim(path, "/"), "/")
		for j := range names {
			names[j] = strings.TrimSpace(names[j])
		}
		folders[i] = strings.Join(names, "/")
	}
	err := h.Records.ChangeObject(c.Request().Context(), principal(c), c.Param("object"), trimmedField(c, "label"), folders)
	return h.altered(c, err, h.objectPage, schemaPath(c, objectAt(c)), "The settings are saved.")
}

func (h *Handler) removeObject(c echo.Context) error {
	err := h.Records.RemoveObject(c.Request().Context(), principal(c), c.Param("object"))
	return h.altered(c, err, h.objectPage, workspacePath(c, "schema"), "The object is removed. You can restore it below.")
}

func (h *Handler) restoreObject(c echo.Context) error {
	err := h.Records.RestoreObject(c.Request().Context(), principal(c), c.Param("object"))
	return h.altered(c, err, h.schemaPage, schemaPath(c, objectAt(c)), "The object is back, with its records.")
}
