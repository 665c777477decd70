package web

import (
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/views"
)

const approvalsShown = 20

// ApprovalPath returns the path of the page at which a request is decided.
func ApprovalPath(slug string, id uuid.UUID) string {
	return views.WorkspacePath(slug, "approvals", id.String())
}

func (h *Handler) approvalRoutes(g *echo.Group) {
	g.GET("/approvals", h.approvalsPage)
	g.GET("/approvals/:id", h.approvalPage)
	g.POST("/approvals/:id/decline", h.declineApproval)
	h.sendRoutes(g)
}

// approvalCards shows pending requests. form is empty unless the wanted one was just refused.
func (h *Handler) approvalCards(c echo.Context, pending []approval.Asked, wanted uuid.UUID, form views.Form) ([]templ.Component, error) {
	mailOf, err := h.Drafts.Previews(c.Request().Context(), principal(c), pending)
	if err != nil {
		return nil, err
	}
	proposalOf, err := h.Webhooks.Proposals(c.Request().Context(), principal(c), pending)
	if err != nil {
		return nil, err
	}
	cardOf := func(asked approval.Asked, form views.Form) (templ.Component, error) {
		switch asked.Kind {
		case approval.Send:
			mail, err := mailOf(asked)
			return views.SendApproval(asked, mail, form), err
		case approval.Subscribe:
			proposal, err := proposalOf(asked)
			return views.WebhookApproval(asked, proposal, form), err
		}
		return nil, fault.New(fault.Conflict, "This version of Postern cannot show this request.")
	}
	cards := make([]templ.Component, len(pending))
	for i, asked := range pending {
		if asked.ID != wanted {
			form = views.Form{}
		}
		cards[i], err = cardOf(asked, form)
		if refusal, ok := fault.As(err); ok {
			cards[i] = views.BlockedApproval(asked, refusal.Message)
		} else if err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func (h *Handler) approvalsPage(c echo.Context) error {
	return h.showApprovals(c, http.StatusOK, uuid.Nil, views.Form{})
}

func (h *Handler) approvalPage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	return h.showApprovals(c, http.StatusOK, id, views.Form{})
}

// showApprovals puts the wanted request first, with form, and the others that wait after it.
func (h *Handler) showApprovals(c echo.Context, status int, wanted uuid.UUID, form views.Form) error {
	if err := h.Drafts.VoidOutdated(c.Request().Context(), principal(c)); err != nil {
		return err
	}
	queue, err := h.Approvals.List(c.Request().Context(), principal(c), wanted)
	if err != nil {
		return err
	}
	page := views.ApprovalQueue{Waiting: len(queue.Pending), Ended: queue.Ended}
	switch asked, ok := queue.Find(wanted); {
	case wanted == uuid.Nil:
	case !ok:
		status, page.Notice = http.StatusNotFound, "That request is not yours to decide, or its key or app has ended. Check that you are signed in as the member whose assistant asked."
	case asked.State != approval.Pending:
		page.Notice = "That request is not waiting. " + asked.Outcome()
		if (asked.State == approval.Voided || asked.State == approval.Lapsed) && form.Values.Has("body") {
			page.Cards = append(page.Cards, views.UnusedCorrection(form))
		}
	default:
		queue.Pending = slices.Insert(slices.DeleteFunc(queue.Pending, func(a approval.Asked) bool { return a.ID == wanted }), 0, asked)
	}
	cards, err := h.approvalCards(c, queue.Pending[:min(len(queue.Pending), approvalsShown)], wanted, form)
	if err != nil {
		return err
	}
	page.Cards = append(page.Cards, cards...)
	visitOf(c).approvals = page.Waiting
	return h.render(c, status, views.Approvals(page))
}

// decidedApproval ends a decision on a request: with message if err is nil, and otherwise with the refusal in its card.
func (h *Handler) decidedApproval(c echo.Context, id uuid.UUID, err error, message string) error {
	if form, status, ok := refused(c, err); ok {
		return h.showApprovals(c, status, id, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "approvals"), message)
}

func (h *Handler) declineApproval(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	return h.decidedApproval(c, id, h.Approvals.Decline(c.Request().Context(), principal(c), id), "Declined. Nothing was done.")
}
