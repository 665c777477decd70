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
	overview := views.Overview{Objects: visitOf(c).objects, Counts: counts, Endpoint: h.link(mcp.Path)}
	for _, key := range keys {
		overview.HasKey = true
		overview.HasCalled = overview.HasCalled || key.LastUsedAt != nil
	}
	return h.render(c, http.StatusOK, views.Home(overview))
}
