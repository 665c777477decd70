package web

import (
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/mail/draft"
)

func (h *Handler) sendRoutes(g *echo.Group) {
	g.POST("/approvals/:id/send", h.approveSend)
	g.GET("/approvals/:id/files/:file", h.downloadUnsent)
}

func (h *Handler) approveSend(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	corrected := func(name string) *string {
		if form := c.Request().PostForm; form.Has(name) {
			return new(form.Get(name))
		}
		return nil
	}
	yes := draft.Approval{ID: id, Digest: c.FormValue("digest"), Subject: corrected("subject"), Body: corrected("body")}
	outcome, err := h.Drafts.Approve(c.Request().Context(), principal(c), yes)
	if outcome.Status == draft.StatusUnknown {
		return h.decidedApproval(c, id, err, "Approved, but Gmail has not confirmed it. Postern is finding out, and will not send it twice.")
	}
	return h.decidedApproval(c, id, err, "Sent.")
}

func (h *Handler) downloadUnsent(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	file, err := h.Drafts.PreviewFile(c.Request().Context(), principal(c), id, c.Param("file"))
	if err != nil {
		return err
	}
	return sendFile(c, file.Open())
}
