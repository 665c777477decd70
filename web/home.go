package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) home(c echo.Context) error {
	ctx, p := c.Request().Context(), principal(c)
	counts, err := h.Records.Counts(ctx, p)
	if err != nil {
		return err
	}
	keys, err := h.Credentials.List(ctx, p, credential.Key)
	if err != nil {
		return err
	}
	_, apps, err := h.Credentials.Connections(ctx, p, credential.ConnectionQuery{})
	if err != nil {
		return err
	}
	overview := views.Overview{Objects: visitOf(c).objects, Counts: counts, HasKey: len(keys) > 0, Apps: apps, Endpoint: h.link(mcp.Path)}
	return h.render(c, http.StatusOK, views.Home(overview))
}
