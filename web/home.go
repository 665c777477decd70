package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) home(c echo.Context) error {
	ctx, p := c.Request().Context(), principal(c)
	counts, err := h.Records.Counts(ctx, p)
	if err != nil {
		return err
	}
	tally, err := h.Credentials.Tally(ctx, p)
	if err != nil {
		return err
	}
	own, err := h.Profiles.Get(ctx, p)
	if err != nil {
		return err
	}
	overview := views.Overview{
		Objects: visitOf(c).objects, Counts: counts, Tally: tally, Endpoint: h.link(mcp.Path),
		HasZone: own.Chosen, OffersMail: h.Mailboxes.Configured() && mailbox.Require(p, access.GmailRead) == nil,
	}
	if overview.OffersMail {
		linked, err := h.Mailboxes.Accounts(ctx, p)
		if err != nil {
			return err
		}
		overview.HasMailbox = len(linked) > 0
	}
	return h.render(c, http.StatusOK, views.Home(overview))
}
