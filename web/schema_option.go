package web

import (
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

// An option is named in the query, since its text may hold anything that a path cannot.

func (h *Handler) optionPage(c echo.Context, form views.SchemaForm) (templ.Component, error) {
	outline, err := h.Records.Outline(c.Request().Context(), principal(c), attributeAt(c))
	if err != nil {
		return nil, err
	}
	place := slices.Index(outline.Attribute.Options, c.QueryParam("option"))
	if place < 0 {
		return nil, errNoPage
	}
	return views.SchemaOption(form, outline, place), nil
}

func (h *Handler) addOption(c echo.Context) error {
	err := h.Records.AddOption(c.Request().Context(), principal(c), attributeAt(c), trimmedField(c, "option"))
	return h.altered(c, err, h.attributePage, schemaPath(c, attributeAt(c)), "The option is added.")
}

func (h *Handler) moveOption(c echo.Context) error {
	err := h.Records.MoveOption(lasting(c), principal(c), attributeAt(c), c.QueryParam("option"), chosenPlace(c))
	return h.altered(c, err, h.attributePage, schemaPath(c, attributeAt(c)), "The order is saved.")
}

func (h *Handler) renameOption(c echo.Context) error {
	err := h.Records.RenameOption(lasting(c), principal(c), attributeAt(c), c.QueryParam("option"), trimmedField(c, "rename"))
	return h.altered(c, err, h.optionPage, schemaPath(c, attributeAt(c)), "The option is renamed.")
}

func (h *Handler) removeOption(c echo.Context) error {
	err := h.Records.RemoveOption(lasting(c), principal(c), attributeAt(c), c.QueryParam("option"), c.FormValue("move_to"))
	return h.altered(c, err, h.optionPage, schemaPath(c, attributeAt(c)), "The option is removed.")
}

func (h *Handler) restoreOption(c echo.Context) error {
	batch, err := idParam(c, "id")
	if err != nil {
		return err
	}
	err = h.Records.RestoreOption(lasting(c), principal(c), attributeAt(c), batch)
	return h.altered(c, err, h.attributePage, schemaPath(c, attributeAt(c)), "The option is back.")
}
