package views

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// CallIndex is a page of the reader's calls, or of everyone's on a record.
type CallIndex struct {
	call.List
	Query call.Query
	// On is nil for the reader's own.
	On *record.Record
}

// callsPath returns the address of a list, or of a form below it, that keeps to a query's record.
func callsPath(ctx context.Context, q call.Query, segments ...string) string {
	values := url.Values{}
	for name, value := range map[string]string{"record": q.Record, "status": string(q.Status), "cursor": q.Cursor} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return (&url.URL{Path: here(ctx, append([]string{"calls"}, segments...)...), RawQuery: values.Encode()}).String()
}

func (index CallIndex) tab(ctx context.Context, label string, status call.Status) Link {
	return Link{label, callsPath(ctx, call.Query{Record: index.Query.Record, Status: status})}
}

func mayCall(ctx context.Context, on *record.Record) bool {
	p := frameOf(ctx).Principal
	return p.Opens(access.CallsWrite) && (on == nil || p.Can(access.Update, on.Object.Name))
}

// CallEditor is the form that schedules a call, logs a new one, or logs the one in Of.
type CallEditor struct {
	Form
	Schedules bool
	Of        *call.Call
	// Record is the one that the call is on, or may be put on.
	Record *record.Link
	Guests people.Choice
	Zone   *time.Location
}

// CallValues returns the fields of a call's form.
func CallValues(c call.Call) url.Values {
	values := url.Values{
		"title": {c.Title}, "start": {c.Start.Format(time.DateOnly)}, "startTime": {c.Start.Format(clockInputLayout)},
		"outcome": {c.Outcome}, "notes": {c.Notes}, "participantIds": idsOf(c.Participants), "version": {strconv.Itoa(c.Version)},
	}
	if c.Minutes > 0 {
		values.Set("durationMinutes", strconv.Itoa(c.Minutes))
	}
	if c.Record != nil {
		values.Set("recordId", c.Record.ID.String())
	}
	return values
}
