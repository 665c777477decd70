package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) policyRoutes(g *echo.Group) {
	g.GET("/policy", h.policyPage)
	g.POST("/policy", h.savePolicy)
	g.POST("/policy/review", h.reviewPolicy)
	g.POST("/policy/edit", h.policyPage)
}

func (h *Handler) policyPage(c echo.Context) error {
	return h.renderPolicy(c, http.StatusOK, views.Form{Values: c.Request().PostForm})
}

// renderPolicy shows the saved policy unless form holds an admin's own changes.
func (h *Handler) renderPolicy(c echo.Context, status int, form views.Form) error {
	present, err := h.Policies.Get(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	if c.Request().Method != http.MethodPost {
		form.Values = views.PolicyValues(present.Settings)
	}
	return h.render(c, status, views.Policy(form, present, h.Tools.All()))
}

func (h *Handler) retryPolicy(c echo.Context, err error) error {
	form, status, ok := refused(c, err)
	if !ok {
		return err
	}
	return h.renderPolicy(c, status, form)
}

func (h *Handler) reviewPolicy(c echo.Context) error {
	settings, err := views.PolicyFrom(c.Request().PostForm)
	var review policy.Review
	if err == nil {
		review, err = h.Policies.Review(c.Request().Context(), principal(c), settings)
	}
	switch {
	case err != nil:
		return h.retryPolicy(c, err)
	case len(review.Changes) == 0:
		return h.done(c, workspacePath(c, "policy"), "That is the policy already, so there is nothing to save.")
	}
	return h.render(c, http.StatusOK, views.PolicyReview(views.Form{Values: c.Request().PostForm}, review, h.Tools.All(), gridObjects(c)))
}

func (h *Handler) savePolicy(c echo.Context) error {
	settings, err := views.PolicyFrom(c.Request().PostForm)
	if err == nil {
		err = h.Policies.Set(c.Request().Context(), principal(c), settings)
	}
	if err != nil {
		return h.retryPolicy(c, err)
	}
	return h.done(c, workspacePath(c, "policy"), "The policy is saved, and holds from the next request.")
}
