package web

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/views"
)

const (
	callsListed   = 50
	callsOnRecord = 3
)

func (h *Handler) callRoutes(g *echo.Group) {
	g.GET("/calls", h.callsPage)
	g.GET("/calls/schedule", func(c echo.Context) error {
		return h.showCallEditor(c, http.StatusOK, views.CallEditor{Schedules: true})
	})
	g.POST("/calls/schedule", h.scheduleCall)
	g.GET("/calls/log", h.logCallPage)
	g.POST("/calls/log", h.logCall)
	g.GET("/calls/:id", h.callPage)
	g.GET("/calls/:id/log", h.logCallPage)
	g.POST("/calls/:id/log", h.logCall)
	g.POST("/calls/:id/delete", func(c echo.Context) error {
		return h.act(c, h.Calls.Delete, workspacePath(c, "calls"), "Deleted the call.")
	})
}

// calledRecord returns the record that a page of calls keeps to, or nil.
func (h *Handler) calledRecord(c echo.Context, reference string) (*record.Record, error) {
	if reference == "" {
		return nil, nil
	}
	id, err := ref.ParseID("record", ref.Record, reference, "")
	if err != nil {
		return nil, errNoPage
	}
	r, err := h.Records.Get(c.Request().Context(), principal(c), id)
	return &r, err
}

func (h *Handler) callsPage(c echo.Context) (err error) {
	index := views.CallIndex{Query: call.Query{
		Record: c.QueryParam("record"), Status: call.Status(c.QueryParam("status")), Cursor: c.QueryParam("cursor"), Limit: callsListed,
	}}
	if index.On, err = h.calledRecord(c, index.Query.Record); err != nil {
		return err
	}
	if index.List, err = h.Calls.List(c.Request().Context(), principal(c), index.Query); err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Calls(index))
}

// latestCalls returns what a record's page shows of its calls.
func (h *Handler) latestCalls(c echo.Context, r record.Record) (call.List, error) {
	return h.Calls.List(c.Request().Context(), principal(c), call.Query{Record: r.ID.String(), Limit: callsOnRecord})
}

// callParam returns the call in the path, or nil on a route without one.
func (h *Handler) callParam(c echo.Context) (*call.Call, error) {
	if c.Param("id") == "" {
		return nil, nil
	}
	id, err := idParam(c, "id")
	if err != nil {
		return nil, err
	}
	found, err := h.Calls.Get(c.Request().Context(), principal(c), id)
	return &found, err
}

func (h *Handler) callPage(c echo.Context) error {
	found, err := h.callParam(c)
	if err != nil || found == nil {
		return cmp.Or[error](err, errNoPage)
	}
	return h.render(c, http.StatusOK, views.CallPage(*found))
}

func (h *Handler) logCallPage(c echo.Context) error {
	of, err := h.callParam(c)
	if err != nil {
		return err
	}
	return h.showCallEditor(c, http.StatusOK, views.CallEditor{Of: of})
}

// showCallEditor starts the form if that has no values yet.
func (h *Handler) showCallEditor(c echo.Context, status int, editor views.CallEditor) error {
	p := principal(c)
	if !p.Opens(access.CallsWrite) || editor.Of != nil && !editor.Of.MayLog {
		return access.Denied(access.Update, "calls")
	}
	own, err := h.Profiles.Get(c.Request().Context(), p)
	if err != nil {
		return err
	}
	of := editor.Of
	if of == nil {
		of = &call.Call{Start: h.Calendars.Now().In(own.Zone)}
		if editor.Schedules {
			of.Start, of.Minutes = of.Start.Truncate(time.Hour).Add(time.Hour), 30
		}
		on, err := h.calledRecord(c, cmp.Or(c.QueryParam("record"), editor.Values.Get("recordId")))
		if err != nil {
			return err
		}
		if on != nil {
			of.Record = &call.About{Link: record.Link{ID: on.ID, Label: on.Title}}
		}
	}
	if editor.Zone = own.Zone; of.Record != nil {
		editor.Record = &of.Record.Link
	}
	if editor.Values == nil {
		editor.Values = views.CallValues(*of)
	}
	if editor.Guests, err = h.chooseGuests(c, editor.Values["participantIds"]); err != nil {
		return err
	}
	allowOverwrite(editor.Form, of.Version)
	return h.render(c, status, views.EditCall(editor))
}

func postedParticipants(c echo.Context) []string {
	return views.PickedPeople(c.Request().PostForm["participantIds"])
}

func minutesParam(c echo.Context) (int, error) {
	minutes, err := strconv.Atoi(cmp.Or(c.FormValue("durationMinutes"), "0"))
	if err != nil {
		return 0, fault.New(fault.ValueInvalid, "Enter a whole number of minutes.").On("durationMinutes")
	}
	return minutes, nil
}

func (h *Handler) scheduleCall(c echo.Context) (err error) {
	plan := call.Plan{
		Title: c.FormValue("title"), Start: views.JoinTime(c.FormValue("start"), c.FormValue("startTime")), Participants: postedParticipants(c),
		JoinURL: c.FormValue("joinUrl"), Agenda: c.FormValue("agenda"), Record: c.FormValue("recordId"),
	}
	var saved call.Call
	if plan.Minutes, err = minutesParam(c); err == nil {
		saved, err = h.Calls.Schedule(c.Request().Context(), principal(c), plan)
	}
	return h.savedCall(c, views.CallEditor{Schedules: true}, saved, err)
}

func (h *Handler) logCall(c echo.Context) error {
	of, err := h.callParam(c)
	if err != nil {
		return err
	}
	report := call.Report{
		Title: c.FormValue("title"), Start: views.JoinTime(c.FormValue("start"), c.FormValue("startTime")), Participants: new(postedParticipants(c)),
		Outcome: new(c.FormValue("outcome")), Notes: new(c.FormValue("notes")), Record: new(c.FormValue("recordId")),
	}
	if of != nil {
		report.ID = of.ID
		report.Version, _ = strconv.Atoi(c.FormValue("version")) // without one, nothing is checked
		if shown := views.CallValues(*of); report.Start == views.JoinTime(shown.Get("start"), shown.Get("startTime")) {
			report.Start = "" // the form has neither its seconds nor its offset
		}
	}
	var saved call.Call
	if report.Minutes, err = minutesParam(c); err == nil {
		saved, err = h.Calls.Log(c.Request().Context(), principal(c), report)
	}
	return h.savedCall(c, views.CallEditor{Of: of}, saved, err)
}

func (h *Handler) savedCall(c echo.Context, editor views.CallEditor, saved call.Call, err error) error {
	if form, status, ok := refused(c, err); ok {
		editor.Form = form
		return h.showCallEditor(c, status, editor)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "calls", saved.ID.String()), "Saved the call."+conflictNote(len(saved.Conflicts)))
}
