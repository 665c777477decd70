package ical_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/ical"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

var owner = ical.Owner{Zone: time.UTC, Email: "owner@acme.example", Now: time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// occurrences lists what takes place in 2027 and 2028, in UTC.
func occurrences(events []ical.Event) (lines []string) {
	add := func(e ical.Event, start time.Time) {
		line := fmt.Sprint(start.UTC().Format("2006-01-02 15:04 "), e.End.Sub(e.Start), " ", e.Title)
		lines = append(lines, line+map[bool]string{true: " all-day"}[e.AllDay]+map[bool]string{true: " free"}[e.Free])
	}
	for _, e := range events {
		if e.Series.Rule == "" && !e.Cancelled {
			add(e, e.Start)
		}
		for date := range e.Series.Dates(owner.Now, owner.Now.AddDate(2, 0, 0)) {
			if !slices.ContainsFunc(e.Skipped, date.Equal) {
				add(e, recur.Start{Time: e.Start}.On(date))
			}
		}
		for _, exception := range e.Exceptions {
			add(exception, exception.Start)
		}
	}
	slices.Sort(lines)
	return lines
}

func read(t *testing.T, file string) []ical.Event {
	t.Helper()
	events, problems, err := ical.Read(t.Context(), []byte(file), owner)
	if err != nil || len(problems) > 0 {
		t.Fatal(problems, err)
	}
	return events
}

func zipped(content string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(must(w.Create("Takeout/Work.ics")).Write([]byte(content)))
	must(0, w.Close())
	return archive.String()
}

func TestOneCalendarReadsAlikeHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	google, outlook := string(must(os.ReadFile("testdata/google.ics"))), string(must(os.ReadFile("testdata/outlook.ics")))
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	const windows, shown = "W. Europe Standard Time", "(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"
	exchange := strings.NewReplacer(windows, "Customized Time Zone", "16011028", "16010101", "16010325", "16010101", "YEARLY;", "YEARLY;INTERVAL=1;")
	want := []string{
		"2027-03-15 08:00 1h0m0s Planning, Café", "2027-03-17 00:00 48h0m0s Trade fair all-day free", "2027-03-29 07:00 1h0m0s Planning, Café",
		"2027-03-30 10:30 1h0m0s Lunch free", "2027-04-06 12:00 1h0m0s Planning, Café", "2027-04-12 07:00 1h0m0s Planning, Café",
	}
	for name, file := range map[string]string{
		"Google": crlf(google), "Google's archive": zipped(crlf(google)), "Outlook": crlf(outlook), "Apple": string(must(os.ReadFile("testdata/apple.ics"))),
		"a zone of Outlook's own":     exchange.Replace(outlook),
		"a zone as Outlook shows it":  strings.NewReplacer("TZID:"+windows, "TZID:"+strings.ReplaceAll(shown, ",", `\,`), windows, shown).Replace(outlook),
		"a zone behind a prefix":      strings.ReplaceAll(google, "=Europe/", "=/mozilla.org/20050126_1/Europe/"),
		"a byte order mark":           "\ufeff" + strings.TrimSpace(outlook),
		"UTF-16":                      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(outlook))),
		"Windows-1252":                must(charmap.Windows1252.NewEncoder().String(outlook)),
		"a fold inside a character":   strings.ReplaceAll(google, "é", "\xc3\r\n \xa9"),
		"the same calendar, repeated": google + "\n" + google,
	} {
		if diff := cmp.Diff(want, occurrences(read(t, file))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func oneEvent(lines string) string {
	return "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:A\nDURATION:PT1H\n" + strings.Join(strings.Fields(lines), "\n") + "\nEND:VEVENT\nEND:VCALENDAR\n"
}

func TestUnusualRecurrences(t *testing.T) {
	t.Parallel()
	for lines, want := range map[string]string{
		"DTSTART:20270301T090000Z RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=3":                              "03-01 09:00,03-02 09:00,03-09 09:00",
		"DTSTART;TZID=Europe/Berlin:20270328T023000 RRULE:FREQ=DAILY;COUNT=2":                      "03-28 01:30,03-29 00:30",
		"DTSTART:20270301T090000Z RDATE:20270301T090000Z,20270301T150000Z,20270305T100000Z":        "03-01 09:00,03-01 15:00,03-05 10:00",
		"DTSTART:20270301T090000Z RRULE:FREQ=DAILY;COUNT=3 EXDATE;VALUE=DATE:20270301,20270303":    "03-02 09:00",
		"DTSTART;TZID=Asia/Tokyo:20270302T080000 RRULE:FREQ=DAILY;COUNT=2 EXDATE:20270302T230000Z": "03-01 23:00",
		"DTSTART;VALUE=DATE:16040229 RRULE:FREQ=YEARLY":                                            "02-29 00:00",
		"DTSTART:20270301T090000Z RRULE:FREQ=DAILY;UNTIL=20270228T235959Z":                         "",
		"DTSTART:20270301T090000Z RECURRENCE-ID:20270302T090000Z":                                  "03-01 09:00",
	} {
		var got []string
		for _, line := range occurrences(read(t, oneEvent(lines))) {
			got = append(got, line[5:16])
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s gives %v, want %s", lines, got, want)
		}
	}
}

// Each starts another VEVENT of the same series.
const (
	another  = " END:VEVENT BEGIN:VEVENT UID:1 DURATION:PT1H "
	andLater = another + "RECURRENCE-ID;RANGE=THISANDFUTURE:"
)

func TestAChangeToLaterOccurrencesReachesThemAll(t *testing.T) {
	t.Parallel()
	const weekly = "DTSTART;TZID=Europe/Berlin:20270315T090000 RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=5"
	for lines, want := range map[string]string{
		// It keeps to Berlin's clock, though the change is in UTC.
		weekly + andLater + "20270322T080000Z DTSTART:20270322T100000Z SUMMARY:B": "03-15 08 A,03-22 10 B,03-29 09 B,04-05 09 B,04-12 09 B",
		weekly + andLater + "20270315T080000Z DTSTART:20270314T080000Z":           "03-14 08 A,03-21 08 A,03-28 07 A,04-04 07 A,04-11 07 A",
		weekly + andLater + "20270329T070000Z STATUS:CANCELLED":                   "03-15 08 A,03-22 08 A",
		weekly + " EXDATE:20270329T070000Z" + andLater + "20270322T080000Z DTSTART:20270323T080000Z" +
			another + "RECURRENCE-ID:20270405T070000Z DTSTART:20270408T120000Z SUMMARY:C": "03-15 08 A,03-23 08 A,04-08 12 C,04-13 07 A",
		weekly + andLater + "20270405T070000Z DTSTART:20270407T070000Z SUMMARY:C" +
			andLater + "20270322T080000Z DTSTART:20270323T080000Z SUMMARY:B": "03-15 08 A,03-23 08 B,03-30 07 B,04-07 07 C,04-14 07 C",
		"DTSTART:20270306T090000Z RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=SA,SU;UNTIL=20270321T090000Z" +
			andLater + "20270307T090000Z DTSTART:20270308T090000Z": "03-06 09 A,03-08 09 A,03-21 09 A,03-22 09 A",
		"DTSTART:20270310T090000Z RRULE:FREQ=MONTHLY;BYMONTHDAY=10;COUNT=3" + andLater + "20270410T090000Z DTSTART:20270412T090000Z": "03-10 09 A,04-12 09 A,05-12 09 A",
	} {
		var got []string
		for _, line := range occurrences(read(t, oneEvent(lines))) {
			got = append(got, line[5:13]+line[len(line)-2:])
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s gives %v, want %s", lines, got, want)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	for lines, want := range map[string]string{
		"DTSTART;TZID=Mars/Olympus:20270301T090000": "Mars/Olympus", "DTSTART:20270230T090000Z": "20270230", "": "no start",
		"DTSTART:20270301T090000Z DTEND:20270301T080000Z": "ends before", "DTSTART:20270301T090000Z RRULE:FREQ=MINUTELY": "MINUTELY",
		"DTSTART:20270301T090000Z RRULE:FREQ=MONTHLY;BYDAY=1MO" + andLater + "20270405T090000Z DTSTART:20270404T090000Z": "no rule gives",
		"DTSTART:20270301T090000Z RRULE:FREQ=WEEKLY" + andLater + "20270302T090000Z DTSTART:20270302T100000Z":            "not the rest of its rule",
	} {
		events, problems, err := ical.Read(t.Context(), []byte(oneEvent(lines)), owner)
		if err != nil || len(events) > 0 || len(problems) != 1 || !strings.Contains(problems[0].Reason, want) {
			t.Errorf("%s: %v, %v, %v; want a problem with %q", lines, events, problems, err, want)
		}
	}
	for file, want := range map[string]fault.Code{
		"": fault.ValueInvalid, "Subject,Start Date\n": fault.ValueInvalid, "PK broken": fault.ValueInvalid, oneEvent("")[:50]: fault.ValueInvalid,
		"BEGIN:VCALENDAR\n" + strings.Repeat("BEGIN:VEVENT\nEND:VEVENT\n", ical.MaxEvents+1): fault.TooLarge,
		zipped(strings.Repeat(" ", ical.MaxBytes+1)):                                         fault.TooLarge,
	} {
		if _, _, err := ical.Read(t.Context(), []byte(file), owner); fault.CodeOf(err) != want {
			t.Errorf("%.30q: %v, want %s", file, err, want)
		}
	}
}

// The zones' names are taken out, so that the reader has only the definitions to go by.
func TestAFeedReadsBackByItsOwnDefinitionsOfZones(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "America/Santiago", "Africa/Casablanca"} {
		start := time.Date(2026, 1, 5, 9, 0, 0, 0, must(when.Zone("", name)))
		date := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
		events := []ical.Event{{
			UID: "1", Title: "A; b, c\\d\nEND:VEVENT " + strings.Repeat("é", 80), Start: start, End: start.Add(time.Hour),
			Series: must(recur.Parse("FREQ=WEEKLY;COUNT=104", recur.Start{Time: start})), Skipped: []time.Time{date, date.AddDate(0, 0, 7)},
			Exceptions: []ical.Event{{Title: "Moved", Start: date.Add(time.Hour), End: date.Add(3 * time.Hour), Replaces: date}},
		}}
		var feed strings.Builder
		must(0, ical.Write(&feed, "Acme", events, owner.Now))
		if diff := cmp.Diff(occurrences(events), occurrences(read(t, strings.ReplaceAll(feed.String(), name, "Unnamed")))); diff != "" {
			t.Errorf("%s:\n%s\n%s", name, diff, &feed)
		}
		if name == "Europe/Berlin" && !strings.Contains(feed.String(), "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU\r\n") {
			t.Errorf("Berlin's changes are not written as a rule:\n%s", &feed)
		}
	}
}
