package views

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	iconCalendar Glyph = "M2.5 3.5h11v10h-11ZM2.5 6.7h11M5.5 2v2.8M10.5 2v2.8"
	iconPhone    Glyph = "M3.2 2.3h2.4l1.2 3-1.5 1.2a8 8 0 0 0 4.2 4.2l1.2-1.5 3 1.2v2.4a1 1 0 0 1-1.1 1A11.2 11.2 0 0 1 2.2 3.4a1 1 0 0 1 1-1.1Z"

	clockLayout   = "3:04 PM"
	weekdayLayout = "Mon, " + dateLayout
	// clockInputLayout is what an input of type time holds.
	clockInputLayout = "15:04"
)

func mayPlan(ctx context.Context) bool { return frameOf(ctx).Principal.Opens(access.CalendarWrite) }

func calendarEventPath(ctx context.Context, ref string, rest ...string) string {
	return here(ctx, append([]string{"calendar", "events", ref}, rest...)...)
}

func weekPath(ctx context.Context, date time.Time) string {
	return here(ctx, "calendar") + "?week=" + date.Format(time.DateOnly)
}

func zoneLabel(zone *time.Location) string { return strings.ReplaceAll(zone.String(), "_", " ") }

// zoneOptions include the current zone, which may have an older name.
func zoneOptions(current string) (options []Option) {
	names := when.ZoneNames()
	if !slices.Contains(names, current) && current != "" {
		names = append([]string{current}, names...)
	}
	for _, name := range names {
		options = append(options, Option{Value: name, Label: strings.ReplaceAll(name, "_", " ")})
	}
	return options
}

func weekTitle(monday time.Time) string {
	return monday.Format("Jan 2") + " – " + monday.AddDate(0, 0, 6).Format(dateLayout)
}

// hoursOn says how much of one day an entry takes.
func hoursOn(entry calendar.Entry, date time.Time) string {
	start, end := entry.Span.Start, entry.Span.End
	startsToday, endsToday := when.Date(start).Equal(date), when.Date(end).Equal(date)
	switch {
	case entry.AllDay || !startsToday && !endsToday:
		return "All day"
	case !startsToday:
		return "Until " + end.Format(clockLayout)
	case !endsToday:
		return "From " + start.Format(clockLayout)
	case start.Equal(end):
		return start.Format(clockLayout)
	}
	return start.Format(clockLayout) + " – " + end.Format(clockLayout)
}

func spanText(span calendar.Span, allDay bool) string {
	start, end := span.Start, span.End
	switch last := end.Add(-time.Second); {
	case allDay && when.Date(last).Equal(when.Date(start)):
		return start.Format(weekdayLayout) + ", all day"
	case allDay:
		return start.Format(weekdayLayout) + " – " + last.Format(weekdayLayout)
	case when.Date(end).Equal(when.Date(start)):
		return start.Format(weekdayLayout+", "+clockLayout) + " – " + end.Format(clockLayout+" MST")
	}
	return start.Format(weekdayLayout+", "+clockLayout) + " – " + end.Format(weekdayLayout+", "+clockLayout+" MST")
}

// companyOf names everyone but the reader.
func companyOf(ctx context.Context, organizer people.Mention, guests []people.Mention) string {
	const named = 3
	var names []string
	for _, person := range append([]people.Mention{organizer}, guests...) {
		if person.ID != frameOf(ctx).Principal.Member.ID {
			names = append(names, person.Label())
		}
	}
	if len(names) > named+1 {
		return strings.Join(names[:named], ", ") + " and " + Count(len(names)-named, "other", "others")
	}
	return strings.Join(names, ", ")
}

func entryNote(ctx context.Context, entry calendar.Entry) string {
	parts := []string{companyOf(ctx, entry.Organizer, entry.Attendees), entry.Location}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func idsOf(mentions []people.Mention) []string { return uuid.UUIDs(mentioned(mentions)).Strings() }

// EventEditor is the form for a new event, or for the one in Of.
type EventEditor struct {
	Form
	Of     *calendar.Detail
	Guests people.Choice
}

// customRule is the choice of repeat that takes the rule as it is typed.
const customRule = "custom"

var repeatOptions = []Option{
	{Label: "Does not repeat"},
	{Value: "FREQ=DAILY", Label: "Every day"},
	{Value: "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", Label: "Monday to Friday"},
	{Value: "FREQ=WEEKLY", Label: "Every week"},
	{Value: "FREQ=WEEKLY;INTERVAL=2", Label: "Every 2 weeks"},
	{Value: "FREQ=MONTHLY", Label: "Every month"},
	{Value: "FREQ=YEARLY", Label: "Every year"},
	{Value: customRule, Label: "By a rule of my own"},
}

// EventValues returns the fields of an event's form.
func EventValues(d calendar.Detail) url.Values {
	e := d.Event
	values := url.Values{
		"title": {e.Title}, "location": {e.Location}, "joinUrl": {e.JoinURL}, "description": {e.Description}, "attendeeIds": idsOf(d.Attendees),
		"timeZone": {e.Zone.String()}, "start": {e.Start.Format(time.DateOnly)}, "end": {e.End.Format(time.DateOnly)},
		"startTime": {e.Start.Format(clockInputLayout)}, "endTime": {e.End.Format(clockInputLayout)}, "version": {strconv.Itoa(e.Version)},
	}
	if e.AllDay {
		values["allDay"], values["end"], values["startTime"], values["endTime"] = []string{"on"}, []string{d.End}, []string{"09:00"}, []string{"09:30"}
	}
	if values.Get("end") == values.Get("start") {
		values.Del("end") // so that changing the date moves the whole event
	}
	if !e.Busy {
		values.Set("free", "on")
	}
	pattern, until, _ := strings.Cut(e.Series.Rule, ";UNTIL=")
	last, err := time.Parse(recur.DateLayout, until)
	if slices.ContainsFunc(repeatOptions, func(o Option) bool { return o.Value == pattern }) && (until == "" || err == nil) {
		if values.Set("repeat", pattern); until != "" {
			values.Set("until", last.Format(time.DateOnly))
		}
	} else {
		values["repeat"], values["recurrence"] = []string{customRule}, []string{e.Series.Rule}
	}
	return values
}

// EventPatch reads an event's form. It leaves out the times if they are still those in shown, which has neither seconds nor offsets.
func EventPatch(values, shown url.Values) calendar.Patch {
	patch := calendar.Patch{
		Title: cmp.Or(values.Get("title"), " "), Location: new(values.Get("location")), JoinURL: new(values.Get("joinUrl")),
		Description: new(values.Get("description")), Attendees: new(PickedPeople(values["attendeeIds"])), Busy: new(!values.Has("free")),
	}
	patch.Version, _ = strconv.Atoi(values.Get("version")) // a new event has none
	if values.Has("repeat") {
		rule := values.Get("repeat")
		if rule == customRule {
			rule = values.Get("recurrence")
		} else if rule != "" && values.Get("until") != "" {
			rule += ";UNTIL=" + values.Get("until")
		}
		patch.Recurrence = &rule
	}
	moved := func(name string) bool { return values.Get(name) != shown.Get(name) }
	if slices.ContainsFunc([]string{"start", "startTime", "end", "endTime", "allDay", "timeZone"}, moved) {
		patch.Start, patch.End = values.Get("start"), cmp.Or(values.Get("end"), values.Get("start"))
		if patch.TimeZone, patch.AllDay = values.Get("timeZone"), new(values.Has("allDay")); !*patch.AllDay {
			patch.Start, patch.End = JoinTime(patch.Start, values.Get("startTime")), JoinTime(patch.End, values.Get("endTime"))
		}
	}
	return patch
}

// JoinTime returns a form's date and time of day as ISO 8601.
func JoinTime(date, clock string) string { return strings.TrimSuffix(date+"T"+clock, "T") }

// forPeople drops the name of the argument from a refusal, and its example for tools, since a form shows it beside the field.
func forPeople(form Form) Form {
	if form.Problem == nil {
		return form
	}
	problem := *form.Problem
	if rest, named := strings.CutPrefix(problem.Message, problem.Field+": "); named {
		problem.Message, problem.Expected = strings.ToUpper(rest[:1])+rest[1:], ""
	}
	form.Problem = &problem
	return form
}

// CalendarSync is the page that links a member's calendar with their others.
type CalendarSync struct {
	// Feed is nil if there is none, and Link is its address.
	Feed *calendar.Feed
	Link string
	// Form is the import's, and Imported is what it has just done.
	Form     Form
	Imported *calendar.Imported
}

// problemsShown is the most events that an import's report names.
const problemsShown = 50
