package web

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) webhookRoutes(g *echo.Group) {
	g.GET("/webhooks", h.webhooksPage)
	g.GET("/webhooks/new", h.newWebhookPage)
	g.POST("/webhooks/new", h.addWebhook)
	g.GET("/webhooks/:id", h.webhookPage)
	g.POST("/webhooks/:id/test", h.testWebhook)
	g.POST("/webhooks/:id/resume", h.resumeWebhook)
	g.POST("/webhooks/:id/resend/:event", h.resendEvent)
	g.POST("/webhooks/:id/cover/:mailbox", h.coverMailbox)
	g.POST("/webhooks/:id/rotate", h.rotateWebhook)
	g.POST("/webhooks/:id/remove", h.removeWebhook)
	g.POST("/approvals/:id/subscribe", h.approveWebhook)
}

func (h *Handler) webhooksPage(c echo.Context) error {
	overview, err := h.Webhooks.Overview(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Webhooks(overview))
}

func (h *Handler) newWebhookPage(c echo.Context) error {
	return h.renderWebhookForm(c, http.StatusOK, views.Form{Values: url.Values{
		"event_types": {string(event.RecordCreated), string(event.RecordUpdated), string(event.RecordDeleted)},
	}})
}

func (h *Handler) renderWebhookForm(c echo.Context, status int, form views.Form) error {
	usable, err := h.Webhooks.Usable(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, status, views.NewWebhook(form, usable))
}

func (h *Handler) addWebhook(c echo.Context) error {
	made, err := h.describedWebhook(c, c.Request().PostForm)
	if form, status, ok := refused(c, err); ok {
		return h.renderWebhookForm(c, status, form)
	} else if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.RevealWebhookSecret(made))
}

func (h *Handler) describedWebhook(c echo.Context, values url.Values) (webhook.Subscribed, error) {
	request := webhook.Request{URL: values.Get("url"), Types: views.Texts[event.Type](values["event_types"])}
	if len(request.Types) == 0 { // to the service, none would mean all
		return webhook.Subscribed{}, fault.New(fault.ValueInvalid, "Choose at least one event.").On("event_types")
	}
	credentialID, _ := uuid.Parse(values.Get("credential")) // the service refuses the nil id
	return h.Webhooks.Add(c.Request().Context(), principal(c), credentialID, request)
}

func (h *Handler) webhookPage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	query := webhook.HistoryQuery{Undelivered: c.QueryParam("show") == "undelivered"}
	query.Before, _ = uuid.Parse(c.QueryParam("before")) // anything else is the first page
	history, err := h.Webhooks.History(c.Request().Context(), principal(c), id, query)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.WebhookHistory(history, query))
}

func webhookPath(c echo.Context) string { return workspacePath(c, "webhooks", c.Param("id")) }

func (h *Handler) testWebhook(c echo.Context) error {
	return h.act(c, h.Webhooks.SendTest, webhookPath(c), "A test event is on its way.")
}

func (h *Handler) resumeWebhook(c echo.Context) error {
	missed, message := true, "The events that had not arrived are on their way."
	if c.FormValue("missed") == "skip" {
		missed, message = false, "The webhook gets new events again."
	}
	return h.act(c, func(ctx context.Context, p access.Principal, id uuid.UUID) error {
		return h.Webhooks.Resume(ctx, p, id, missed)
	}, webhookPath(c), message)
}

func (h *Handler) resendEvent(c echo.Context) error {
	return h.actOnWebhookWith(c, "event", h.Webhooks.Resend, "The event is on its way.")
}

func (h *Handler) coverMailbox(c echo.Context) error {
	return h.actOnWebhookWith(c, "mailbox", h.Webhooks.Cover, "The webhook now covers that mailbox.")
}

// actOnWebhookWith is act for a change that takes a second id from the path.
func (h *Handler) actOnWebhookWith(c echo.Context, param string, change func(context.Context, access.Principal, uuid.UUID, uuid.UUID) error, message string) error {
	second, err := idParam(c, param)
	if err != nil {
		return err
	}
	return h.act(c, func(ctx context.Context, p access.Principal, id uuid.UUID) error {
		return change(ctx, p, id, second)
	}, webhookPath(c), message)
}

// rotateWebhook answers the POST itself, as revealKey does.
func (h *Handler) rotateWebhook(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	hours, err := strconv.ParseUint(c.FormValue("overlap"), 10, 16)
	if err != nil {
		return fault.New(fault.ValueInvalid, "Choose when the old secret stops.")
	}
	rotated, err := h.Webhooks.Rotate(c.Request().Context(), principal(c), id, time.Duration(hours)*time.Hour)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.RevealWebhookSecret(rotated))
}

func (h *Handler) removeWebhook(c echo.Context) error {
	return h.act(c, h.Webhooks.Unsubscribe, workspacePath(c, "webhooks"), "The webhook is removed.")
}

func (h *Handler) approveWebhook(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	err = h.Webhooks.Approve(c.Request().Context(), principal(c), id, c.FormValue("digest"))
	return h.decidedApproval(c, id, err, "The webhook is open. Tell your assistant, so that it fetches the signing secret.")
}
