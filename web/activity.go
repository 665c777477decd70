package web

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) activityRoutes(g *echo.Group) {
	g.GET("/activity", h.activityPage)
	g.GET("/activity/export.csv", h.exportActivity)
	g.POST("/activity/retention", h.setRetention)
}

func (h *Handler) activityPage(c echo.Context) error {
	query := c.QueryParams()
	actors, err := h.chooseActor(c, query)
	if err != nil {
		return err
	}
	filter, problem := activityFilter(query)
	if problem != nil && problem.Field == "member" && len(actors.Candidates) > 0 {
		problem.Message = "Choose whom you mean."
	}
	before, _ := uuid.Parse(query.Get("before")) // a broken one starts from the newest
	page, err := h.Activity.Page(c.Request().Context(), principal(c), filter, before)
	if refusal, ok := fault.As(err); ok {
		problem = cmp.Or(problem, refusal)
	} else if err != nil {
		return err
	}
	status := http.StatusOK
	if problem != nil {
		status = statusOf(problem)
	}
	return h.render(c, status, views.Activity(views.ActivityScreen{
		Page: page, Actors: actors, Filter: views.Form{Values: query, Problem: problem}, Tools: h.Tools,
	}))
}

// chooseActor puts an id in place of whatever the choice of a person sent, if that stands for someone.
func (h *Handler) chooseActor(c echo.Context, query url.Values) (people.Choice, error) {
	if !principal(c).May(access.ManageAudit) {
		return people.Choice{}, nil
	}
	name := views.PickedPerson(query["member"])
	choice, err := h.chooseOne(c, people.Actors, query["member"])
	if len(choice.Chosen) > 0 {
		name = choice.Chosen[0].ID.String()
	} else if strings.EqualFold(name, people.Mention{}.Label()) {
		name = uuid.Nil.String()
	}
	query.Set("member", name)
	return choice, err
}

// activityFilter returns as much of the filter as it could read, and what is wrong with the rest.
func activityFilter(query url.Values) (f audit.Filter, problem *fault.Error) {
	id := func(name string) *uuid.UUID {
		if query.Get(name) == "" {
			return nil
		}
		parsed, err := uuid.Parse(query.Get(name))
		if err != nil {
			problem = fault.New(fault.NotFound, "There is no such %s.", name).On(name)
		}
		return &parsed
	}
	date := func(name string) time.Time {
		parsed, err := time.Parse(time.DateOnly, query.Get(name))
		if query.Get(name) != "" && (err != nil || parsed.Year() < 1970) {
			problem = fault.New(fault.ValueInvalid, "Give a date such as 2026-03-31.").On(name)
		}
		return parsed
	}
	f = audit.Filter{Member: id("member"), Credential: id("credential"), FirstDay: date("from"), LastDay: date("to")}
	if tool := query.Get("tool"); tool == views.NoTool {
		f.Tool = new("")
	} else if tool != "" {
		f.Tool = &tool
	}
	f.Outcome = audit.Outcome(query.Get("outcome"))
	if !slices.Contains([]audit.Outcome{"", audit.OK, audit.Partial, audit.Refused, audit.Failed}, f.Outcome) {
		problem = fault.New(fault.ValueInvalid, "Choose one of the outcomes.").On("outcome")
	}
	return f, problem
}

func (h *Handler) exportActivity(c echo.Context) error {
	filter, problem := activityFilter(c.QueryParams())
	if problem != nil {
		return problem
	}
	p := principal(c)
	write, err := h.Activity.Export(c.Request().Context(), p, filter)
	if err != nil {
		return err
	}
	filename := p.Workspace.Slug + "-activity-" + time.Now().UTC().Format(time.DateOnly) + ".csv"
	header := c.Response().Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	header.Set("Content-Type", "text/csv; charset=utf-8")
	if _, err := io.WriteString(c.Response(), byteOrderMark); err != nil {
		return err
	}
	return write(c.Response())
}

func (h *Handler) setRetention(c echo.Context) error {
	days, _ := strconv.Atoi(c.FormValue("days")) // the service refuses zero
	if err := h.Activity.SetRetention(c.Request().Context(), principal(c), days); err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "activity"), "Activity is now kept for "+views.Count(days, "day", "days")+".")
}
