package web

import (
	"context"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// act is the whole handler of a button: it applies change to the id in the path, and is done.
func (h *Handler) act(c echo.Context, change func(context.Context, access.Principal, uuid.UUID) error, path, message string) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	if err := change(c.Request().Context(), principal(c), id); err != nil {
		return err
	}
	return h.done(c, path, message)
}
