package web

import (
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

const refreshSeconds = "2"

// transferParam returns the import or the export in the path, and its object.
func (h *Handler) transferParam(c echo.Context, isExport bool) (*record.Object, transfer.Status, error) {
	object, err := objectParam(c)
	if err != nil {
		return nil, transfer.Status{}, err
	}
	id, err := idParam(c, "transfer")
	if err != nil {
		return nil, transfer.Status{}, err
	}
	status, err := h.Transfer.Status(c.Request().Context(), principal(c), id)
	if err == nil && (status.Object != object.Name || isExport != (status.Task == transfer.ExportTask)) {
		err = errNoPage
	}
	return object, status, err
}

// transferPath takes "import" or "export" as its direction.
func transferPath(c echo.Context, direction string, id uuid.UUID) string {
	return workspacePath(c, "objects", c.Param("object"), direction, id.String())
}

// refreshWhile has the browser load the page again while the work goes on. That needs no script.
func refreshWhile(c echo.Context, status transfer.Status) {
	if status.Running {
		c.Response().Header().Set("Refresh", refreshSeconds)
	}
}

// discardTransfer goes on to a page of the object or, if it is too late to cancel, to the result.
func (h *Handler) discardTransfer(c echo.Context, direction string, onTo ...string) error {
	id, err := idParam(c, "transfer")
	if err != nil {
		return err
	}
	finished, err := h.Transfer.Discard(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	if finished {
		return redirect(c, transferPath(c, direction, id))
	}
	return h.done(c, workspacePath(c, append([]string{"objects", c.Param("object")}, onTo...)...), "Cancelled. Nothing was changed.")
}
