package web

import (
	"net/http"
	"regexp"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/views"
)

const suggestedTopics = 200

func (h *Handler) reviewPage(c echo.Context) error {
	return h.showReview(c, http.StatusOK, uuid.Nil, views.Form{})
}

func (h *Handler) showReview(c echo.Context, status int, proposal uuid.UUID, form views.Form) (err error) {
	ctx, p := c.Request().Context(), principal(c)
	review := views.ReviewQueue{Skipped: skippedParam(c), Refused: proposal, Form: form}
	if review.Skipped >= visitOf(c).proposals {
		review.Skipped = 0
	}
	if review.Proposals, err = h.Memory.Proposals(ctx, p, views.ProposalsListed, review.Skipped); err != nil {
		return err
	}
	if review.Topics, err = h.Memory.Pages(ctx, p, suggestedTopics, 0, memory.Topic); err != nil {
		return err
	}
	return h.render(c, status, views.Review(review))
}

func (h *Handler) acceptProposal(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	if c.FormValue("page") == views.ToManagers {
		err := h.Memory.PassOn(c.Request().Context(), principal(c), id, c.FormValue("text"), c.FormValue("evidence") != "")
		return h.decided(c, err, id, "Passed it to those who manage memory.")
	}
	page, err := chosenPage(c)
	if err == nil {
		err = h.Memory.Accept(c.Request().Context(), principal(c), id, page, c.FormValue("text"))
	}
	return h.decided(c, err, id, "Accepted. Assistants can read it from now on.")
}

// pastedID finds a record's id in its reference or in the address of its page.
var pastedID = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

func chosenPage(c echo.Context) (memory.Page, error) {
	switch choice := c.FormValue("page"); memory.Kind(choice) {
	case memory.Topic:
		return memory.TopicPage(c.FormValue("topic"))
	case memory.Record:
		id, err := uuid.Parse(pastedID.FindString(c.FormValue("record")))
		if err != nil {
			return memory.Page{}, fault.New(fault.ValueInvalid, "Paste the record's reference, or the address of its page.").On("record")
		}
		return memory.RecordPage(id), nil
	default:
		page, err := memory.ParsePage(choice)
		if err != nil {
			return page, fault.New(fault.ValueInvalid, "Choose a page.").On("page")
		}
		return page, nil
	}
}

func (h *Handler) rejectProposals(c echo.Context) error {
	var ids []uuid.UUID
	for _, text := range c.Request().PostForm["proposal"] {
		if id, err := uuid.Parse(text); err == nil {
			ids = append(ids, id)
		}
	}
	return h.decided(c, h.Memory.Reject(c.Request().Context(), principal(c), ids...), uuid.Nil, "Rejected and erased.")
}

func (h *Handler) decided(c echo.Context, err error, proposal uuid.UUID, message string) error {
	if form, status, ok := refused(c, err); ok {
		return h.showReview(c, status, proposal, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "memory", "review"), message)
}
