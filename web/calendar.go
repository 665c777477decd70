package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) calendarRoutes(g *echo.Group) {
	g.GET("/calendar", h.agendaPage)
	g.GET("/calendar/new", h.newEventPage)
	g.POST("/calendar/new", h.createEvent)
	g.GET("/calendar/events/:event", h.eventPage)
	g.GET("/calendar/events/:event/edit", h.editEventPage)
	g.POST("/calendar/events/:event/edit", h.updateEvent)
	g.POST("/calendar/events/:event/cancel", h.cancelEvent)
	g.POST("/calendar/events/:event/restore", h.restoreEvent)
	g.POST("/calendar/events/:event/decline", h.declineEvent)
	h.calendarSyncRoutes(g)
}

func (h *Handler) agendaPage(c echo.Context) error {
	ctx, p := c.Request().Context(), principal(c)
	week, err := h.Calendars.Week(ctx, p, c.QueryParam("week"))
	if err != nil {
		return err
	}
	own, err := h.Profiles.Get(ctx, p)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Agenda(week, own.Chosen))
}

func (h *Handler) eventParam(c echo.Context) (calendar.Detail, error) {
	return h.Calendars.Get(c.Request().Context(), principal(c), c.Param("event"))
}

func eventPagePath(c echo.Context, ref string) string {
	return workspacePath(c, "calendar", "events", ref)
}

func (h *Handler) eventPage(c echo.Context) error {
	event, err := h.eventParam(c)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.CalendarEvent(event))
}

// showEventEditor starts a new event's form if that has no values yet.
func (h *Handler) showEventEditor(c echo.Context, status int, editor views.EventEditor) error {
	p := principal(c)
	if !p.Opens(access.CalendarWrite) || editor.Of != nil && !editor.Of.MayChange {
		return access.Denied(access.Update, "calendar")
	}
	own, err := h.Profiles.Get(c.Request().Context(), p)
	if err != nil {
		return err
	}
	of := cmp.Or(editor.Of, &calendar.Detail{})
	if editor.Guests, err = h.chooseGuests(c, editor.Values["attendeeIds"]); err != nil {
		return err
	}
	if editor.Values == nil {
		date := cmp.Or(c.QueryParam("date"), h.Calendars.Now().In(own.Zone).Format(time.DateOnly))
		editor.Values = url.Values{"start": {date}, "startTime": {"10:00"}, "endTime": {"10:30"}, "timeZone": {own.Zone.String()}}
	}
	allowOverwrite(editor.Form, of.Event.Version)
	return h.render(c, status, views.EditEvent(editor))
}

// allowOverwrite lets a form that was refused as stale be saved the second time, so that what was typed is not lost.
func allowOverwrite(form views.Form, version int) {
	if form.Problem != nil && form.Problem.Code == fault.StaleVersion {
		form.Values.Set("version", strconv.Itoa(version))
	}
}

func (h *Handler) newEventPage(c echo.Context) error {
	return h.showEventEditor(c, http.StatusOK, views.EventEditor{})
}

func (h *Handler) createEvent(c echo.Context) error {
	outcome, err := h.Calendars.Create(c.Request().Context(), principal(c), views.EventPatch(c.Request().PostForm, nil), "")
	return h.savedEvent(c, nil, outcome, err)
}

func (h *Handler) savedEvent(c echo.Context, of *calendar.Detail, outcome calendar.Outcome, err error) error {
	if form, status, ok := refused(c, err); ok {
		return h.showEventEditor(c, status, views.EventEditor{Form: form, Of: of})
	} else if err != nil {
		return err
	}
	message := "Saved the event." + conflictNote(len(outcome.Conflicts))
	if outcome.Dropped > 0 {
		message += " " + views.Count(outcome.Dropped, "changed occurrence is no longer in the series, and was", "changed occurrences are no longer in the series, and were") + " cancelled."
	}
	return h.done(c, eventPagePath(c, outcome.ID), message)
}

func conflictNote(busy int) string {
	if busy == 0 {
		return ""
	}
	return " " + views.Count(busy, "of its people has", "of its people have") + " something else at that time."
}

func (h *Handler) editEventPage(c echo.Context) error {
	event, err := h.eventParam(c)
	if err != nil {
		return err
	}
	values := views.EventValues(event)
	values.Set("reach", "one")
	return h.showEventEditor(c, http.StatusOK, views.EventEditor{Form: views.Form{Values: values}, Of: &event})
}

// eventTarget reads how much of a series the form applies to.
func eventTarget(c echo.Context, event calendar.Detail) calendar.Target {
	if c.FormValue("reach") == "all" {
		return calendar.Target{Ref: event.SeriesID.String()}
	}
	return calendar.Target{Ref: event.ID, Following: c.FormValue("reach") == "following"}
}

func (h *Handler) updateEvent(c echo.Context) error {
	event, err := h.eventParam(c)
	if err != nil {
		return err
	}
	patch := views.EventPatch(c.Request().PostForm, views.EventValues(event))
	outcome, err := h.Calendars.Update(c.Request().Context(), principal(c), eventTarget(c, event), patch)
	return h.savedEvent(c, &event, outcome, err)
}

func (h *Handler) cancelEvent(c echo.Context) error {
	event, err := h.eventParam(c)
	if err != nil {
		return err
	}
	outcome, err := h.Calendars.Cancel(c.Request().Context(), principal(c), eventTarget(c, event))
	if err != nil {
		return err
	}
	return redirect(c, eventPagePath(c, outcome.ID))
}

func (h *Handler) restoreEvent(c echo.Context) error {
	if err := h.Calendars.Restore(c.Request().Context(), principal(c), c.Param("event")); err != nil {
		return err
	}
	return h.done(c, eventPagePath(c, c.Param("event")), "Restored the event.")
}

func (h *Handler) declineEvent(c echo.Context) error {
	if err := h.Calendars.Decline(c.Request().Context(), principal(c), c.Param("event")); err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "calendar"), "Declined the event.")
}
