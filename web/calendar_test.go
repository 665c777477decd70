package web_test

import (
	"net/http"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func wantWeek(t *testing.T, b *webtest.Browser, date, want string) {
	t.Helper()
	page := b.Get("/w/acme/calendar?week=" + date).Expect(http.StatusOK)
	if got := strings.Join(page.Texts(".agenda-entry:not([data-cancelled]) .agenda-hours, .agenda-entry:not([data-cancelled]) strong"), " | "); got != want {
		t.Errorf("the week of %s shows %q, want %q", date, got, want)
	}
}

func TestAnEventIsMadeCorrectedAndCancelledOnItsPage(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	organizer, guest, viewer := browserOf(t, s, member), browserOf(t, s, owner), browserOf(t, s, s.Member(owner, access.ViewerRole))
	organizer.Get("/w/acme/profile").Submit("Save", webtest.Fields{"timeZone": {"Europe/Berlin"}}).Expect(http.StatusOK, "Saved")

	refused := organizer.Get("/w/acme/calendar/new").Submit("Save", webtest.Fields{
		"title": {"<b>Sync</b>"}, "start": {"2027-03-01"}, "startTime": {"10:00"}, "endTime": {"09:00"},
		"repeat": {"FREQ=DAILY"}, "until": {"2027-03-03"}, "attendeeIds": {owner.Member.ID.String()},
	})
	if got := refused.FieldError("end"); got != "The end must be after the start." {
		t.Errorf("beside the end: %q", got)
	}
	series := refused.Submit("Save", webtest.Fields{"endTime": {"11:00"}}).Expect(http.StatusOK, "Every day, until Mar 3, 2027")
	address := series.URL.Path
	stale := series.Follow("Edit")
	series.Follow("Edit").Submit("Save", webtest.Fields{"title": {"S"}}).Expect(http.StatusOK, "Every day, until Mar 3, 2027")
	stale.Submit("Save", nil).Expect(http.StatusConflict, "has changed since").Submit("Save", webtest.Fields{"title": {"S"}}).Expect(http.StatusOK, "Saved")

	organizer.Get(address+"_20270302/edit").Submit("Save", webtest.Fields{"start": {"2027-03-05"}}).Expect(http.StatusOK, "Fri, Mar 5, 2027")
	cancelled := organizer.Get(address+"_20270301").Submit("Cancel for everyone", nil).Expect(http.StatusOK, "is cancelled")
	const hour = "9:00 AM – 10:00 AM | S"
	wantWeek(t, guest, "2027-03-03", hour+" | "+hour)
	cancelled.Submit("Restore", nil).Expect(http.StatusOK, "Restored")
	wantWeek(t, guest, "2027-03-03", hour+" | "+hour+" | "+hour)

	guest.Post(address+"/cancel", nil).Expect(http.StatusForbidden)
	guest.Get(address+"_20270303").Submit("Take me out", nil).Expect(http.StatusOK, "Declined")
	wantWeek(t, guest, "2027-03-03", hour+" | "+hour)
	guest.Get(address).Submit("Take me out", nil)
	wantWeek(t, guest, "2027-03-03", "")
	guest.Get(address + "_20270302").Expect(http.StatusNotFound)
	if page := guest.Get("/w/acme/activity").Expect(http.StatusOK, "Created an event"); strings.Contains(page.Body, "Sync") {
		t.Error("Activity names the event")
	}

	viewer.Get("/w/acme/calendar/new").Expect(http.StatusForbidden)
	viewer.Post("/w/acme/calendar/new", webtest.Fields{"title": {"A"}, "start": {"2027-03-01"}, "allDay": {"on"}}).Expect(http.StatusForbidden)
	viewer.Post("/w/acme/calls/log", webtest.Fields{"title": {"A"}}).Expect(http.StatusForbidden)
	if _, err := s.Calendars.Import(t.Context(), s.Member(owner, access.ViewerRole).Principal, []byte("BEGIN:VCALENDAR\nEND:VCALENDAR"), false); err == nil {
		t.Error("a viewer imported a calendar")
	}
}

func importInto(b *webtest.Browser, file string, fields webtest.Fields) *webtest.Page {
	return b.Get("/w/acme/calendar/sync").Submit("Import", fields, webtest.File{Field: "file", Name: "work.ics", Content: strings.NewReader(file)})
}

func TestASecondImportUpdates(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	saved, err := os.ReadFile("../internal/suite/ical/testdata/google.ics")
	if err != nil {
		t.Fatal(err)
	}
	file := string(saved)

	importInto(b, file, nil).Expect(http.StatusOK, "3 events added")
	importInto(b, strings.ReplaceAll(file, "DTSTAMP:20270104", "DTSTAMP:20270105"), nil).Expect(http.StatusOK, "0 events added, 0 updated, 0 removed and 3 unchanged")
	wantWeek(t, b, "2027-03-22", "")
	wantWeek(t, b, "2027-04-05", "12:00 PM – 1:00 PM | Planning, Café")
	busy := mcptest.New(t, s.URL+"/mcp", s.Key(owner, access.CalendarRead).Token).Call("calendar_check_availability", `{"from":"2027-03-29","to":"2027-03-30"}`).OK()
	if !strings.Contains(busy, `"busy":[{"start":"2027-03-29T07:00:00Z","end":"2027-03-29T08:00:00Z"}]`) {
		t.Errorf("the series should count as busy, and the declined lunch not: %s", busy)
	}

	file = strings.NewReplacer("EXDATE", "X-GONE", "20270406T1", "20270407T0", "fair@", "show@", "DTSTART:20270330T103000Z", "DTSTART;TZID=Mars:20270330T103000").Replace(file)
	importInto(b, file, nil).Expect(http.StatusOK, "1 event added, 1 updated, 0 removed", "1 event was left out", "Mars")
	importInto(b, file, webtest.Fields{"prune": {"on"}}).Expect(http.StatusOK, "0 events added, 0 updated, 1 removed")
	wantWeek(t, b, "2027-03-22", "8:00 AM – 9:00 AM | Planning, Café")
	wantWeek(t, b, "2027-03-29", "7:00 AM – 8:00 AM | Planning, Café | 10:30 AM – 11:30 AM | Lunch")
	wantWeek(t, b, "2027-04-05", "2:00 AM – 3:00 AM | Planning, Café")

	if got := importInto(b, file[:len(file)/2], nil).FieldError("file"); !strings.Contains(got, "cut short") {
		t.Errorf("half a file: %q", got)
	}
}

func TestChangedOccurrencesAreImportedOnceAndTakenBack(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	file := func(events ...string) string {
		const event = "BEGIN:VEVENT UID:1 DURATION:PT1H "
		return strings.ReplaceAll("BEGIN:VCALENDAR "+event+strings.Join(events, " END:VEVENT "+event)+" END:VEVENT END:VCALENDAR", " ", "\n")
	}
	const series, later = "SUMMARY:A DTSTART:20270301T090000Z RRULE:FREQ=DAILY;COUNT=2", "SUMMARY:B RECURRENCE-ID;RANGE=THISANDFUTURE:20270302T090000Z DTSTART:20270302T100000Z"
	const unchanged = "9:00 AM – 10:00 AM | A"
	for _, step := range []struct{ file, want string }{
		{file(series), unchanged + " | " + unchanged},
		{file(series, later), unchanged + " | 10:00 AM – 11:00 AM | B"},
		{file(series, later+" DTEND:Never"), unchanged + " | 10:00 AM – 11:00 AM | B"},
		{file(series), unchanged + " | " + unchanged},
	} {
		importInto(b, step.file, nil).Expect(http.StatusOK)
		wantWeek(t, b, "2027-03-01", step.want)
	}

	// An invitation to one occurrence comes without its series.
	const lone, moved = "SUMMARY:B RECURRENCE-ID;TZID=Pacific/Honolulu:20270301T230000 DTSTART:20270302T100000Z", "10:00 AM – 11:00 AM | B"
	prune := webtest.Fields{"prune": {"on"}}
	for _, step := range []struct {
		file       string
		fields     webtest.Fields
		says, want string
	}{
		{file(lone), nil, "0 events added, 1 updated", unchanged + " | " + moved},
		{file(lone), nil, "0 updated, 0 removed and 1 unchanged", unchanged + " | " + moved},
		{file(series), prune, "0 updated, 0 removed and 1 unchanged", unchanged + " | " + moved},
		{file(lone + " STATUS:CANCELLED"), nil, "1 removed", unchanged},
		{file(lone + " STATUS:CANCELLED"), nil, "0 removed", unchanged},
		{file(lone), prune, "1 event added, 0 updated, 1 removed", moved},
		{file(lone + " DTEND:Never"), prune, "0 removed", moved},
		{file(series, lone), nil, "1 event added, 0 updated, 1 removed", unchanged + " | " + moved},
	} {
		importInto(b, step.file, step.fields).Expect(http.StatusOK, step.says)
		wantWeek(t, b, "2027-03-01", step.want)
	}
	floating := strings.Replace(file("RECURRENCE-ID:20270402T090000 DTSTART:20270402T100000Z"), "UID:1", "UID:2", 1)
	importInto(b, floating, nil).Expect(http.StatusOK, "1 event added")
	importInto(b, strings.Replace(floating, "\n", "\nX-WR-TIMEZONE:Asia/Tokyo\n", 1), nil).Expect(http.StatusOK, "0 events added")
}

func TestAFeedShowsItsMembersEventsUntilItEnds(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	b, subscriber := browserOf(t, s, member), webtest.NewBrowser(t, s.URL)
	for title, with := range map[string][]string{"Shared": {member.Email}, "Private": nil} {
		patch := calendar.Patch{Title: title, Start: "2020-01-06T09:00", TimeZone: "Europe/Berlin", Recurrence: new("FREQ=WEEKLY"), Attendees: &with}
		made, err := s.Calendars.Create(t.Context(), owner.Principal, patch, "")
		if err == nil {
			_, err = s.Calendars.Cancel(t.Context(), owner.Principal, calendar.Target{Ref: made.ID + "_20200113"})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	importInto(b, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Private\nDTSTART:20200101\nRRULE:FREQ=YEARLY\nEND:VEVENT\nEND:VCALENDAR", nil).Expect(http.StatusOK, "1 event added")

	page := b.Get("/w/acme/calendar/sync").Submit("Turn on the link", nil)
	first := page.Text("#feed-link pre")
	feed := subscriber.Get(first)
	for _, want := range []string{"SUMMARY:Shared\r\n", "DTSTART;TZID=Europe/Berlin:20200106T090000", "EXDATE;TZID=Europe/Berlin:20200113T090000", "BEGIN:VTIMEZONE"} {
		if !strings.Contains(feed.Body, want) || strings.Contains(feed.Body, "Private") || !strings.HasPrefix(feed.Header.Get("Content-Type"), "text/calendar") {
			t.Fatalf("the feed should hold %q and nothing private:\n%s", want, feed.Body)
		}
	}
	importInto(b, feed.Body, nil).Expect(http.StatusOK, "0 events added")
	admin := browserOf(t, s, owner)
	if token := path.Base(path.Dir(first)); strings.Contains(admin.Get("/w/acme/calendar/sync").Body+admin.Get("/w/acme/activity").Body+s.Logs(), token) {
		t.Error("the link shows to someone else")
	}

	page = page.Submit("Replace the link", nil)
	second := page.Text("#feed-link pre")
	subscriber.Get(first).Expect(http.StatusNotFound)
	subscriber.Get(second).Expect(http.StatusOK)
	page = page.Submit("Turn off the link", nil)
	subscriber.Get(second).Expect(http.StatusNotFound)

	third := page.Submit("Turn on the link", nil).Text("#feed-link pre")
	if removal, err := s.Accounts.PreviewRemoval(t.Context(), owner.Principal, member.Member.ID); err != nil || len(removal.Held) != 1 {
		t.Errorf("removing the member would end %+v, %v", removal.Held, err)
	}
	subscriber.Get(third).Expect(http.StatusOK)
	if err := s.Accounts.Remove(t.Context(), owner.Principal, member.Member.ID); err != nil {
		t.Fatal(err)
	}
	subscriber.Get(third).Expect(http.StatusNotFound)
}

func TestCalendarAndCallsInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	s.Member(owner, access.MemberRole)
	company := addRecords(t, s, owner.Principal, "companies", `{"name":"Harbour Freight"}`)
	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	c.SignIn(owner.Email, owner.Password)

	c.Follow("#sidebar [href$=calendar]")
	c.Follow(".notice a")
	c.Fill("[name=timeZone]", "Europe/Berlin")
	c.Screenshot("profile")
	c.Follow("main .primary")

	c.Open("/w/acme/calendar/new")
	c.Fill("[name=title]", "Stand-up")
	c.Click("[name=attendeeIds]")
	if c.Visible("[name=until], [name=recurrence]") {
		t.Error("fields show before they are asked for")
	}
	c.Fill("[name=repeat]", "FREQ=DAILY")
	if !c.Visible("[name=until]") || c.Visible("[name=recurrence]") {
		t.Error("a daily event should ask only until when")
	}
	c.Screenshot("calendar-editor")
	c.Follow("main .primary")
	c.Follow(".crumbs a")
	c.Follow(".agenda-entry")
	c.Screenshot("calendar-event")

	c.Open(company)
	c.Follow("[href*='calls/schedule']")
	c.Fill("[name=title]", "Renewal")
	c.Fill("[name=joinUrl]", "https://meet.example/renewal")
	c.Follow("main .primary")
	c.Follow("main [href$=log]")
	c.Fill("[name=outcome]", "Agreed to renew")
	c.Fill("[name=notes]", "Twelve months.")
	c.Screenshot("call-editor")
	c.Follow("main .primary")
	c.Screenshot("call")
	c.Follow("#sidebar [href$=calls]")
	c.Screenshot("calls")
	if got := c.Text("tbody"); !strings.Contains(got, "Agreed to renew") || !strings.Contains(got, "Harbour Freight") || !strings.Contains(got, "Logged") {
		t.Errorf("the list shows %q", got)
	}
	c.Follow("tbody a")
	c.Click(".page-header .danger")
	c.Follow("dialog .primary")
	c.AwaitText(".empty", "No calls")

	c.Open("/w/acme/calendar/sync")
	c.Follow("[action$=feed] button")
	c.Screenshot("calendar-sync")
}
