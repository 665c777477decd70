package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

func attributeAt(c echo.Context) record.Path {
	return record.Path{Object: c.Param("object"), Attribute: c.Param("attribute")}
}

// chosenShape returns the zero shape, which every change refuses, for one that does not exist.
func chosenShape(c echo.Context) record.Shape {
	for _, shape := range record.Shapes() {
		if shape.String() == c.FormValue("shape") {
			return shape
		}
	}
	return record.Shape{}
}

// chosenPlace returns -1, which every move refuses, for anything but a number.
func chosenPlace(c echo.Context) int {
	place, err := strconv.Atoi(c.FormValue("place"))
	if err != nil {
		return -1
	}
	return place
}

func hasRule(c echo.Context, rule string) bool {
	return slices.Contains(c.Request().PostForm["rules"], rule)
}

func (h *Handler) newAttributePage(c echo.Context, form views.SchemaForm) (templ.Component, error) {
	outline, err := h.Records.Sketch(c.Request().Context(), principal(c), c.Param("object"))
	return views.NewAttribute(form, outline, gridObjects(c)), err
}

func (h *Handler) attributePage(c echo.Context, form views.SchemaForm) (templ.Component, error) {
	outline, err := h.Records.Outline(c.Request().Context(), principal(c), attributeAt(c))
	return views.SchemaAttribute(form, outline), err
}

// addAttribute ignores the fields that the page hides for the chosen type.
func (h *Handler) addAttribute(c echo.Context) error {
	shape := chosenShape(c)
	a := record.Attribute{Type: shape.Type, Format: shape.Format, Many: shape.Many}
	a.Name, a.Label = naming(c)
	a.Required, a.Unique = hasRule(c, "required") && a.Type != record.Checkbox, hasRule(c, "unique") && a.CanBeUnique()
	if a.HasOptions() {
		a.Options = linesField(c, "options")
	} else if a.Type == record.Relation {
		a.Target = c.FormValue("target")
	}
	err := h.Records.AddAttribute(lasting(c), principal(c), c.Param("object"), a)
	return h.altered(c, err, h.newAttributePage, schemaPath(c, objectAt(c)), "The attribute is added.")
}

func (h *Handler) changeAttribute(c echo.Context) error {
	settings := record.Settings{Label: trimmedField(c, "label"), Required: hasRule(c, "required"), Unique: hasRule(c, "unique")}
	err := h.Records.ChangeAttribute(lasting(c), principal(c), attributeAt(c), settings)
	return h.altered(c, err, h.attributePage, schemaPath(c, attributeAt(c)), "The settings are saved.")
}

func (h *Handler) moveAttribute(c echo.Context) error {
	err := h.Records.MoveAttribute(c.Request().Context(), principal(c), attributeAt(c), chosenPlace(c))
	return h.altered(c, err, h.objectPage, schemaPath(c, objectAt(c)), "The order is saved.")
}

func (h *Handler) convertAttribute(c echo.Context) error {
	err := h.Records.ConvertAttribute(lasting(c), principal(c), attributeAt(c), chosenShape(c))
	return h.altered(c, err, h.attributePage, schemaPath(c, attributeAt(c)), "The type is changed, and every value is kept.")
}

func (h *Handler) removeAttribute(c echo.Context) error {
	err := h.Records.RemoveAttribute(lasting(c), principal(c), attributeAt(c))
	return h.altered(c, err, h.attributePage, schemaPath(c, objectAt(c)), "The attribute is removed. You can restore it below.")
}

func (h *Handler) restoreAttribute(c echo.Context) error {
	lost, err := h.Records.RestoreAttribute(lasting(c), principal(c), attributeAt(c))
	message := "The attribute is back, with its values."
	if len(lost) > 0 {
		message += " It is no longer " + strings.Join(lost, " or ") + ", because some records do not meet that now."
	}
	return h.altered(c, err, h.objectPage, schemaPath(c, objectAt(c)), message)
}
