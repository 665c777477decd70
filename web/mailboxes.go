package web

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) googleRoutes(e *echo.Echo) {
	e.GET(mailbox.CallbackPath, h.returnFromGoogle, h.browser, h.identify)
}

func (h *Handler) mailboxRoutes(g *echo.Group) {
	g.GET("/mailboxes", h.mailboxesPage)
	g.POST("/mailboxes", h.linkMailbox)
	g.GET("/mailboxes/connect", h.followOffer)
	g.GET("/mailboxes/finish", h.finishLink)
	g.POST("/mailboxes/:id/weights", h.weighLabel)
	g.POST("/mailboxes/:id/watch", h.switchWatch)
	g.POST("/mailboxes/:id/disconnect", h.disconnectMailbox)
}

func (h *Handler) mailboxesPage(c echo.Context) error {
	return h.renderMailboxes(c, http.StatusOK, views.Form{})
}

func (h *Handler) renderMailboxes(c echo.Context, status int, form views.Form) (err error) {
	ctx, p := c.Request().Context(), principal(c)
	list := views.MailboxList{Configured: h.Mailboxes.Configured(), Form: form, FormOf: c.Param("id")}
	if list.Status, err = h.Mailboxes.Status(ctx, p); err != nil {
		return err
	}
	if list.Watches, err = h.Watches.List(ctx, p); err != nil {
		return err
	}
	letFormsLeave(c)
	return h.render(c, status, views.Mailboxes(list))
}

// backToMailboxes ends a change with its message, or shows its refusal on the page.
func (h *Handler) backToMailboxes(c echo.Context, err error, message string) error {
	if form, status, ok := refused(c, err); ok {
		return h.renderMailboxes(c, status, form)
	}
	if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "mailboxes"), message)
}

func (h *Handler) linkMailbox(c echo.Context) error {
	offer, err := h.Mailboxes.Connect(c.Request().Context(), principal(c), c.FormValue("account"))
	if err != nil {
		return h.backToMailboxes(c, err, "")
	}
	return h.leaveForGoogle(c, offer.State)
}

func (h *Handler) followOffer(c echo.Context) error {
	return h.leaveForGoogle(c, c.QueryParam("state"))
}

func (h *Handler) leaveForGoogle(c echo.Context, offered string) error {
	consent, err := h.Mailboxes.Begin(c.Request().Context(), principal(c), offered, h.cookie(c, sessionCookie))
	if err != nil {
		return h.backToMailboxes(c, err, "")
	}
	return redirect(c, consent)
}

// returnFromGoogle passes the answer on to its workspace, because Google takes only one fixed address.
func (h *Handler) returnFromGoogle(c echo.Context) error {
	slug, ok := mailbox.WorkspaceOf(c.QueryParam("state"))
	if !ok {
		return errNoPage
	}
	answer := url.Values{"state": {c.QueryParam("state")}, "code": {c.QueryParam("code")}}
	return redirect(c, views.WorkspacePath(slug, "mailboxes", "finish")+"?"+answer.Encode())
}

func (h *Handler) finishLink(c echo.Context) error {
	address, err := h.Mailboxes.Finish(c.Request().Context(), principal(c), c.QueryParam("state"), c.QueryParam("code"), h.cookie(c, sessionCookie))
	return h.backToMailboxes(c, err, address+" is linked. Your assistants can use it from their next call.")
}

func (h *Handler) namedMailbox(c echo.Context) (mailbox.Account, error) {
	accounts, err := h.Mailboxes.Accounts(c.Request().Context(), principal(c))
	if err != nil {
		return mailbox.Account{}, err
	}
	for _, account := range accounts {
		if account.ID.String() == c.Param("id") {
			return account, nil
		}
	}
	return mailbox.Account{}, errNoPage
}

func (h *Handler) weighLabel(c echo.Context) error {
	account, err := h.namedMailbox(c)
	if err != nil {
		return err
	}
	points, err := strconv.Atoi(strings.TrimSpace(c.FormValue("points")))
	if err != nil {
		return h.backToMailboxes(c, mailbox.ErrPoints, "")
	}
	err = h.Mailboxes.Weigh(c.Request().Context(), principal(c), account.ID, c.FormValue("label"), points)
	return h.backToMailboxes(c, err, "The label weights are saved.")
}

func (h *Handler) switchWatch(c echo.Context) error {
	account, err := h.namedMailbox(c)
	if err != nil {
		return err
	}
	if c.FormValue("watch") == "on" {
		_, err := h.Watches.Start(c.Request().Context(), principal(c), account.Address)
		return h.backToMailboxes(c, err, "The watch is switched on.")
	}
	_, err = h.Watches.Stop(c.Request().Context(), principal(c), account.Address)
	return h.backToMailboxes(c, err, "The watch is stopped.")
}

func (h *Handler) disconnectMailbox(c echo.Context) error {
	account, err := h.namedMailbox(c)
	if err != nil {
		return err
	}
	parting, err := h.Mailboxes.Disconnect(c.Request().Context(), principal(c), account.Address)
	return h.backToMailboxes(c, err, parting.String())
}
