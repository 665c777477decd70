package tools_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server/servertest"
)

var calendarScopes = []access.Scope{access.CalendarRead, access.CalendarWrite}

// working returns the calendar of a user who works from nine to five in a zone.
func (w workspace) working(user servertest.User, zone string) workspace {
	w.t.Helper()
	if err := w.server.Profiles.Set(w.t.Context(), user.Principal, profile.Settings{TimeZone: zone, Days: profile.Default().Days, Start: "09:00", End: "17:00"}); err != nil {
		w.t.Fatal(err)
	}
	return w.keyed(user, calendarScopes...)
}

func (w workspace) event(format string, args ...any) (outcome calendar.Outcome) {
	w.t.Helper()
	w.call("calendar_"+format, args...).Into(&outcome)
	return outcome
}

// agenda follows a list to its end, two events at a time. It leaves out the year and the seconds.
func (w workspace) agenda(from, to string) string {
	w.t.Helper()
	var lines []string
	for next := ""; ; {
		var list calendar.List
		w.call(`calendar_list_events {"from":%q,"to":%q,"limit":2,"cursor":%q}`, from, to, next).Into(&list)
		for _, e := range list.Events {
			lines = append(lines, strings.NewReplacer(":00+", "+", ":00-", "-", ":00Z", "Z").Replace(e.Start[5:])+" "+e.Title)
		}
		if next = list.NextCursor; next == "" {
			return strings.Join(lines, ", ")
		}
	}
}

func TestASeriesKeepsToItsClockWhenClocksChange(t *testing.T) {
	t.Parallel()
	w := setup(t)
	berlin, abroad := w.working(w.owner, "Europe/Berlin"), w.server.Member(w.owner, access.MemberRole)
	newYork := w.working(abroad, "America/New_York")

	berlin.event(`create_event {"title":"W","start":"2021-03-01T15:00","recurrence":"FREQ=WEEKLY;UNTIL=20270329T130000Z","attendeeIds":[%q]}`, abroad.Email)
	same(t, "in New York", newYork.agenda("2027-03-08", "2027-04-30"), "03-08T09:00-05:00 W, 03-15T10:00-04:00 W, 03-22T10:00-04:00 W, 03-29T09:00-04:00 W")

	berlin.event(`create_event {"title":"N","start":"2028-03-25T02:30","recurrence":"FREQ=DAILY"}`)
	same(t, "a skipped hour", berlin.agenda("2028-03-25", "2028-03-27"), "03-25T02:30+01:00 N, 03-26T03:30+02:00 N, 03-27T02:30+02:00 N")
	same(t, "a repeated hour", berlin.agenda("2028-10-28", "2028-10-30"), "10-28T02:30+02:00 N, 10-29T02:30+02:00 N, 10-30T02:30+01:00 N")

	berlin.event(`create_event {"title":"Fair","start":"2027-06-02T00:00:00Z","end":"2027-06-03","allDay":true,"attendeeIds":[%q]}`, abroad.Email)
	newYork.event(`create_event {"title":"Late","start":"2027-06-01T23:00","end":"2027-06-02T00:00"}`)
	newYork.event(`create_event {"title":"Long","start":"2027-05-20T08:00","end":"2027-06-04T08:00"}`)
	same(t, "the day before", newYork.agenda("2027-06-01", "2027-06-01"), "05-20T08:00-04:00 Long, 06-01T23:00-04:00 Late")
	same(t, "its dates, anywhere", newYork.agenda("2027-06-02", "2027-06-02"), "05-20T08:00-04:00 Long, 06-02 Fair")
	same(t, "the day after", newYork.agenda("2027-06-04", "2027-06-05"), "05-20T08:00-04:00 Long")
}

func TestExceptionsFollowTheirSeries(t *testing.T) {
	t.Parallel()
	w := setup(t)
	mate := w.server.Member(w.owner, access.MemberRole)
	id := w.event(`create_event {"title":"A","start":"2027-03-01T09:00","recurrence":"FREQ=DAILY;COUNT=6"}`).ID
	week := func(what, want string) {
		t.Helper()
		same(t, what, strings.ReplaceAll(w.agenda("2027-03-01", "2027-03-31"), "03-", ""), want)
	}

	moved := w.event(`update_event {"eventId":"%s_20270302","start":"2027-03-20T14:00"}`, id)
	same(t, "a moved occurrence's id and end", moved.ID+" "+moved.End, id+"_20270302 2027-03-20T14:30:00Z")
	w.event(`update_event {"eventId":%q,"occurrence":"2027-03-03","title":"B"}`, id)
	for range 2 {
		w.event(`cancel_event {"eventId":%q,"occurrence":"2027-03-04T09:00"}`, id)
	}
	week("three exceptions", "01T09:00Z A, 03T09:00Z B, 05T09:00Z A, 06T09:00Z A, 20T14:00Z A")

	w.event(`update_event {"eventId":%q,"title":"C","start":"2027-03-01T10:00","attendeeIds":[%q]}`, id, mate.Email)
	week("the series changed", "01T10:00Z C, 03T10:00Z B, 05T10:00Z C, 06T10:00Z C, 20T14:00Z C")
	same(t, "a new attendee", w.keyed(mate, access.CalendarRead).agenda("2027-03-01", "2027-03-31"), w.agenda("2027-03-01", "2027-03-31"))

	w.event(`update_event {"eventId":"%s_20270303","start":"2027-03-03T16:00"}`, id)
	rest := w.event(`update_event {"eventId":"%s_20270303","following":true,"start":"2027-03-03T11:00"}`, id)
	same(t, "what is left of the count", rest.Recurrence, "FREQ=DAILY;COUNT=4")
	week("the rest changed", "01T10:00Z C, 03T11:00Z B, 05T11:00Z C, 06T11:00Z C, 20T14:00Z C")
	w.event(`cancel_event {"eventId":"%s_20270306","following":true}`, rest.ID)
	same(t, "exceptions off the new rule", w.event(`update_event {"eventId":%q,"recurrence":null}`, id).Dropped, 1)
	week("the ends cut off", "01T10:00Z C, 03T11:00Z B, 05T11:00Z C")

	w.event(`cancel_event {"eventId":%q}`, rest.ID)
	week("the rest cancelled", "01T10:00Z C")
	w.refuses(fault.Conflict, `calendar_update_event {"eventId":%q,"title":"D"}`, rest.ID)
	if err := w.server.Calendars.Restore(t.Context(), w.owner.Principal, rest.ID+"_20270305"); err != nil {
		t.Fatal(err)
	}
	week("restored, but for the one cancelled alone", "01T10:00Z C, 03T11:00Z B, 05T11:00Z C")

	w.exec(`UPDATE events SET cancelled_at = cancelled_at - interval '31 days'`)
	if err := calendar.Sweep(t.Context(), w.server.DB); err != nil {
		t.Fatal(err)
	}
	w.refuses(fault.NotFound, `calendar_list_events {"eventId":"%s_20270304"}`, rest.ID)
	week("swept", "01T10:00Z C, 03T11:00Z B, 05T11:00Z C")
}

func (w workspace) exec(statement string) {
	w.t.Helper()
	_, pool := w.server.DB.Drivers()
	if _, err := pool.Exec(w.t.Context(), statement); err != nil {
		w.t.Fatal(err)
	}
}

func TestFreeSlotsLieInEveryonesHoursAndShowNothingElse(t *testing.T) {
	t.Parallel()
	w := setup(t)
	second, third := w.server.Member(w.owner, access.MemberRole), w.server.Member(w.owner, access.MemberRole)
	london, berlin, newYork := w.working(w.owner, "Europe/London"), w.working(second, "Europe/Berlin"), w.working(third, "America/New_York")
	private := berlin.event(`create_event {"title":"Walrus","description":"Walrus","start":"2020-03-02T15:00","end":"2020-03-02T15:45","recurrence":"FREQ=WEEKLY"}`)
	berlin.event(`create_event {"title":"Walrus","start":"2047-03-08T15:00","end":"2047-03-08T17:00","busy":false}`)
	newYork.event(`create_event {"title":"Walrus","start":"2047-03-12"}`)
	slots := func(extra string) string {
		t.Helper()
		var answer calendar.Availability
		response := london.call(`calendar_check_availability {"userIds":["me",%q,%q],"from":"2047-03-08","to":"2047-03-13"%s}`, second.Email, third.Member.ID, extra)
		if response.Into(&answer); strings.Contains(response.Body, "Walrus") || strings.Contains(response.Body, private.ID) {
			t.Errorf("it tells of an event: %s", response.Body)
		}
		var found []string
		for _, slot := range answer.FreeSlots {
			found = append(found, slot.Start.Format("Mon 15:04-")+slot.End.Format("15:04"))
		}
		return strings.Join(found, ", ")
	}
	// New York's clocks go forward on that Sunday, three weeks before Europe's.
	same(t, "half an hour", slots(""), "Fri 14:00-16:00, Mon 13:00-14:00, Mon 14:45-16:00, Wed 13:00-16:00")
	same(t, "two hours", slots(`,"durationMinutes":120`), "Fri 14:00-16:00, Wed 13:00-16:00")
	same(t, "at any hour", slots(`,"outsideWorkingHours":true`), "Fri 00:00-14:00, Mon 14:45-04:00, Wed 04:00-00:00")

	clash := london.event(`create_event {"title":"A","start":"2047-03-11T14:30","attendeeIds":[%q,%q]}`, second.Email, third.Email)
	if len(clash.Conflicts) != 1 || clash.Conflicts[0].ID != second.Member.ID {
		t.Errorf("conflicts = %v, want only the person in Berlin", clash.Conflicts)
	}

	for _, tool := range []string{"list_events", "update_event", "cancel_event"} {
		missing := london.refuses(fault.NotFound, `calendar_%s {"eventId":%q}`, tool, third.Member.ID)
		for _, ref := range []string{private.ID, private.ID + "_20200309"} {
			same(t, "the owner's "+tool, london.refuses(fault.NotFound, `calendar_%s {"eventId":%q}`, tool, ref), missing)
		}
	}
	same(t, "an attendee cancels", strings.HasPrefix(berlin.call(`calendar_cancel_event {"eventId":%q}`, clash.ID).Refusal().Message, "Only its organizer"), true)
	if got := w.keyed(w.owner, access.CalendarWrite).call(`calendar_update_event {"eventId":%q,"location":"B"}`, clash.ID).OK(); got != fmt.Sprintf(`{"id":%q}`, clash.ID) {
		t.Errorf("without the read scope, a change shows %s", got)
	}
	viewer := w.keyed(w.server.Member(w.owner, access.ViewerRole), append(calendarScopes, access.CallsRead, access.CallsWrite)...)
	same(t, "a viewer's tools", strings.Join(viewer.Names(), " "), "calendar_list_events calendar_check_availability call_list_calls call_get_call")

	var now calendar.Availability
	london.call(`calendar_check_availability {"from":%q,"outsideWorkingHours":true}`, time.Now().AddDate(0, 0, -1).Format(time.DateOnly)).Into(&now)
	if now.FreeSlots[0].Start.Before(time.Now().Add(-time.Minute)) {
		t.Errorf("it offers %v, which has passed", now.FreeSlots[0])
	}
	for hour := range 4 {
		london.event(`create_event {"title":"A","description":%q,"start":"2048-01-01T1%d:00","recurrence":"FREQ=DAILY"}`, strings.Repeat("long ", 1000), hour)
	}
	for call, want := range map[string]string{
		`check_availability {"from":"2048-01-01","to":"2048-03-31"}`:      "busy lists only what starts before 2048-02-20T10:00:00Z",
		`list_events {"from":"2048-01-01","to":"2048-03-31","limit":200}`: "next_cursor",
	} {
		if got := london.call("calendar_%s", call).OK(); len(got) > 30_000 || !strings.Contains(got, want) {
			t.Errorf("%s gives %d bytes, which should say %q", call, len(got), want)
		}
	}
}

func TestABadEventIsRefusedByName(t *testing.T) {
	t.Parallel()
	w := setup(t)
	for arguments, want := range map[string]string{
		`"start":"2027-03-01T10:00","end":"2027-03-01T09:00"`:              "end: ",
		`"start":"2027-03-02","end":"2027-03-01"`:                          "end: ",
		`"start":"2027-03-01T10:00","end":"2029-03-01T09:00"`:              "366 days",
		`"start":"2027-02-30T10:00"`:                                       "start: there is no such date",
		`"start":"2027-03-01","allDay":false`:                              "start: give a time",
		`"start":"2027-03-01T10:00","timeZone":"Mars/Olympus"`:             "Mars/Olympus",
		`"start":"2027-03-28T02:30","timeZone":"Europe/Berlin"`:            "skip 02:30",
		`"start":"2027-03-01T10:00","recurrence":"FREQ=SECONDLY"`:          "recurrence: FREQ=SECONDLY",
		`"start":"2027-03-01T10:00","recurrence":"FREQ=WEEKLY;BYDAY=TU"`:   "Tuesday 2027-03-02",
		`"start":"2027-03-01T10:00","attendeeIds":["Nobody"]`:              w.owner.Email,
		`"start":"2027-03-01T10:00","attendeeIds":["ida@harbour.example"]`: "Only members",
		`"start":"2027-03-01T10:00","joinUrl":"javascript:alert(1)"`:       "joinUrl: ",
	} {
		if refusal := w.call(`calendar_create_event {"title":"A",%s}`, arguments).Refusal(); !strings.Contains(refusal.Error(), want) {
			t.Errorf("%s: %v, want it to say %q", arguments, &refusal, want)
		}
	}
	w.refuses(fault.ValueInvalid, `calendar_list_events {"from":"2027-03-02","to":"2027-03-01"}`)
	w.refuses(fault.TooLarge, `calendar_check_availability {"from":"2027-01-01","to":"2028-01-01"}`)
	for range 2 {
		w.event(`create_event {"title":"Once","start":"2027-03-01T10:00","idempotency_key":"k"}`)
	}
	same(t, "all that was stored", w.agenda("2027-01-01", "2027-12-31"), "03-01T10:00Z Once")
}
