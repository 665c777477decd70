package calendar

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// Patch is what to set on an event. An empty string and a nil pointer keep what it has.
type Patch struct {
	Title string
	// Start alone moves the event and keeps its length. The End of an all-day event is its last day.
	Start, End string
	// Minutes stands in for End.
	Minutes int
	// TimeZone is the zone of Start and End if they have no offset, and the one that a series keeps to.
	TimeZone                                   string
	AllDay, Busy                               *bool
	Description, Location, JoinURL, Recurrence *string
	Attendees                                  *[]string
	// Version, if set, is the one that the patch was made against.
	Version int
}

func (p Patch) names() []string {
	if p.Attendees == nil {
		return nil
	}
	return *p.Attendees
}

// usualLength is that of a new event without an end.
const usualLength = 30 * time.Minute

func invalid(field, format string, args ...any) *fault.Error {
	return fault.New(fault.ValueInvalid, field+": "+format, args...).On(field)
}

// apply returns e with a patch, checked. The event is new if it has no start.
func (v *Visit) apply(e Event, patch Patch) (_ Event, err error) {
	if patch.Title != "" || e.Title == "" {
		if e.Title, err = label.Line("title", patch.Title, MaxTitle); err != nil {
			return e, err
		}
	}
	if patch.Description != nil {
		if e.Description, err = label.Text("description", *patch.Description, MaxDescription); err != nil {
			return e, err
		}
	}
	if patch.Location != nil {
		if e.Location, err = label.Text("location", strings.Join(strings.Fields(*patch.Location), " "), MaxLocation); err != nil {
			return e, err
		}
	}
	if patch.JoinURL != nil {
		if e.JoinURL, err = cleanJoinURL(*patch.JoinURL); err != nil {
			return e, err
		}
	}
	if patch.Attendees != nil {
		if e.Attendees, err = v.Guests("attendeeIds", *patch.Attendees, e.Organizer, e.Attendees); err != nil {
			return e, err
		}
	}
	if patch.Busy != nil {
		e.Busy = *patch.Busy
	}
	before := e
	if err := v.setTimes(&e, patch); err != nil {
		return e, err
	}
	return e, setRule(&e, before, patch.Recurrence)
}

// cleanJoinURL takes only what is safe to show as a link.
func cleanJoinURL(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	link, err := url.Parse(text)
	if err != nil || len(text) > MaxJoinURL || link.Scheme != "https" && link.Scheme != "http" || link.Hostname() == "" || link.User != nil {
		return "", invalid("joinUrl", "this is not a link to join by.").Expecting("an https:// address of at most %d characters.", MaxJoinURL)
	}
	return link.String(), nil
}

// Guests returns the members that names stand for, without the organizer. Those who are in already may have left the workspace since.
func (v *Visit) Guests(field string, names []string, organizer uuid.UUID, already []uuid.UUID) ([]uuid.UUID, error) {
	if len(names) > MaxAttendees {
		return nil, fault.New(fault.TooLarge, "%s may name at most %d people.", field, MaxAttendees).On(field)
	}
	guests := []uuid.UUID{}
	for _, name := range names {
		person, err := v.People.FindEver(field, name)
		if err != nil || !slices.Contains(already, person.ID) {
			person, err = v.People.Find(field, name)
		}
		if refusal, ok := fault.As(err); ok && refusal.Code == fault.NotFound && strings.Contains(name, "@") {
			refusal.Message += " Only members can be invited, and Postern mails nobody."
		}
		if err != nil {
			return nil, err
		}
		if person.ID != organizer && !slices.Contains(guests, person.ID) {
			guests = append(guests, person.ID)
		}
	}
	return guests, nil
}

func (v *Visit) setTimes(e *Event, patch Patch) (err error) {
	zone, isNew := v.Zone, e.Start.IsZero()
	if patch.TimeZone != "" {
		if zone, err = when.Zone("timeZone", patch.TimeZone); err != nil {
			return err
		}
		e.Zone = zone
	}
	var start, end when.Moment
	if patch.Start != "" || isNew {
		if start, err = when.Parse("start", patch.Start, zone); err != nil {
			return err
		}
	}
	if patch.End != "" {
		if end, err = when.Parse("end", patch.End, zone); err != nil {
			return err
		}
	}
	allDay := e.AllDay && patch.Start == "" || start.DateOnly && (isNew || e.AllDay)
	if patch.AllDay != nil {
		allDay = *patch.AllDay
	}
	if allDay {
		setDays(e, patch, end)
	} else if err := setMoments(e, patch, start, end); err != nil {
		return err
	}
	switch length := e.End.Sub(e.Start); {
	case length < 0 || length == 0 && (patch.End != "" || allDay):
		return invalid("end", "the end must be after the start.")
	case length > MaxDays*when.Day:
		return invalid("end", "an event may last at most %d days.", MaxDays)
	}
	return nil
}

// setDays goes by the dates as they were written: clients send midnight with any offset.
func setDays(e *Event, patch Patch, end when.Moment) {
	length := when.Day
	if e.AllDay {
		length = e.End.Sub(e.Start)
	}
	if e.AllDay, e.Start = true, when.Date(e.Start); patch.Start != "" {
		e.Start = writtenDate(patch.Start)
	}
	if e.End = e.Start.Add(length); patch.End != "" {
		last := writtenDate(patch.End)
		atMidnight := !end.DateOnly && strings.HasPrefix(strings.TrimSpace(patch.End)[len(time.DateOnly)+1:], "00:00")
		if e.End = last.Add(when.Day); atMidnight && last.After(e.Start) {
			e.End = last
		}
	}
}

func setMoments(e *Event, patch Patch, start, end when.Moment) error {
	length := e.End.Sub(e.Start)
	if e.AllDay || e.Start.IsZero() {
		length = usualLength
	}
	switch {
	case start.DateOnly || e.AllDay && patch.Start == "":
		return invalid("start", "give a time of day, or make the event all-day.")
	case end.DateOnly:
		return invalid("end", "give a time of day, or make the event all-day.")
	}
	e.AllDay, e.Start = false, cmp.Or(start.Time, e.Start).In(e.Zone)
	e.End = cmp.Or(end.Time, e.Start.Add(cmp.Or(time.Duration(patch.Minutes)*time.Minute, length))).In(e.Zone)
	return nil
}

// setRule reads the given rule, or e's own again if its start has moved.
func setRule(e *Event, before Event, given *string) (err error) {
	rule := e.Series.Rule
	if given != nil {
		rule = strings.TrimSpace(*given)
	}
	switch {
	case rule == "":
		e.Series = recur.Series{}
		return nil
	case e.SeriesID != uuid.Nil:
		return invalid(recur.Field, "one occurrence has no rule of its own. Change the series, by its seriesId, or this and the following ones.")
	case e.IsCall:
		return invalid(recur.Field, "a call takes place once. For a regular one, create a recurring event with a joinUrl.")
	case e.End.Sub(e.Start) > MaxRecurringDays*when.Day:
		return invalid("end", "each occurrence may last at most %d days.", MaxRecurringDays)
	case rule == before.Series.Rule && when.Date(e.Start).Equal(before.Series.First):
		return nil
	}
	if e.Series, err = recur.Parse(rule, e.start()); err == nil && !e.Series.First.Equal(when.Date(e.Start)) {
		const day = "Monday 2006-01-02"
		return invalid(recur.Field, "%s does not give the start, %s. Start on its first date, %s, or change the rule.",
			e.Series.Rule, e.Start.Format(day), e.Series.First.Format(day))
	}
	return err
}
