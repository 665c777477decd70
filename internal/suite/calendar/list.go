package calendar

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Entry is an event as a tool's result shows it.
type Entry struct {
	ID    string `json:"id"`
	Title string `json:"title,omitzero"`
	// Start and End are times with an offset, or the first and the last day of an all-day event.
	Start       string `json:"start,omitzero"`
	End         string `json:"end,omitzero"`
	AllDay      bool   `json:"allDay,omitzero"`
	TimeZone    string `json:"timeZone,omitzero"`
	Free        bool   `json:"free,omitzero"`
	Cancelled   bool   `json:"cancelled,omitzero"`
	Location    string `json:"location,omitzero"`
	JoinURL     string `json:"joinUrl,omitzero"`
	Description string `json:"description,omitzero"`
	// DescriptionCut says that asking for this one event gives more.
	DescriptionCut bool             `json:"descriptionCut,omitzero"`
	Organizer      people.Mention   `json:"organizer,omitzero"`
	Attendees      []people.Mention `json:"attendees,omitempty"`
	SeriesID       uuid.UUID        `json:"seriesId,omitzero"`
	Recurrence     string           `json:"recurrence,omitzero"`
	// NamesOmitted says that its people's names would not fit in a result.
	NamesOmitted bool `json:"namesOmitted,omitzero"`

	Event Event `json:"-"`
	// Span is when it takes place, in the zone of Start and End.
	Span Span `json:"-"`
}

func (v *Visit) entry(e Event, zone *time.Location) Entry {
	entry := Entry{
		ID: e.Ref(), Title: e.Title, Start: when.Format(e.Start, zone), End: when.Format(e.End, zone), AllDay: e.AllDay, TimeZone: e.Zone.String(),
		Free: !e.Busy, Cancelled: e.Cancelled(), Location: e.Location, JoinURL: e.JoinURL, Description: e.Description,
		Organizer: v.People.Mention(e.Organizer), SeriesID: e.SeriesID, Recurrence: e.Series.Rule, Event: e, Span: e.In(zone),
	}
	if e.AllDay {
		entry.Start, entry.End, entry.TimeZone = e.Start.Format(time.DateOnly), e.End.Add(-when.Day).Format(time.DateOnly), ""
	}
	for _, attendee := range e.Attendees {
		entry.Attendees = append(entry.Attendees, v.People.Mention(attendee))
	}
	return entry
}

// Query asks for the caller's events. From and To default to the seven days that begin with today.
type Query struct {
	From, To string
	// EventID asks for one event instead, with all its description.
	EventID string
	Limit   int    `json:"-"`
	Cursor  string `json:"-"`
}

// List is one page of events, in the order of their starts.
type List struct {
	Events     []Entry `json:"events"`
	From       string  `json:"from,omitzero"`
	To         string  `json:"to,omitzero"`
	TimeZone   string  `json:"timeZone"`
	NextCursor string  `json:"next_cursor,omitzero"`
}

// listPlace keeps the first page's window, which a default would move at midnight.
type listPlace struct {
	After place     `json:"a"`
	Today time.Time `json:"t"`
}

// List returns the events of p's member, with each series expanded into its occurrences.
func (s *Service) List(ctx context.Context, p access.Principal, q Query) (list List, err error) {
	err = s.read(ctx, p, func(v *Visit) error {
		list.TimeZone = v.Zone.String()
		if q.EventID != "" {
			e, err := v.find(Target{Ref: q.EventID}, false)
			if err == nil {
				list.Events = []Entry{v.entry(e, v.Zone)}
				v.fitEntry(&list.Events[0])
			}
			return err
		}
		at, err := cursor.Decode[listPlace](q, q.Cursor)
		if err != nil {
			return err
		}
		at.Today = cmp.Or(at.Today, when.At(when.Date(v.Now.In(v.Zone)), v.Zone))
		window, err := readWindow(q.From, q.To, at.Today, v.Zone, MaxDays)
		if err != nil {
			return err
		}
		list.From, list.To = when.Format(window.Start, v.Zone), when.Format(window.End, v.Zone)
		found, err := v.agenda(search{window: window, after: at.After}, q.Limit+1)
		if err != nil {
			return err
		}
		for _, e := range found {
			entry := v.entry(e, v.Zone)
			if entry.cutDescription(); len(list.Events) == 0 { // the first is listed whatever its size
				v.fitEntry(&entry)
			}
			list.Events = append(list.Events, entry)
		}
		if list.Events = list.Events[:cursor.Fit(list.Events, q.Limit, cursor.Budget)]; len(list.Events) == len(found) {
			return nil
		}
		at.After = v.placeOf(found[len(list.Events)-1])
		list.NextCursor, err = cursor.Encode(q, at)
		return err
	})
	return list, err
}

func (v *Visit) placeOf(e Event) place { return place{e.In(v.Zone).Start.UTC(), e.ID} }

func (a place) compare(b place) int {
	return cmp.Or(a.Start.Compare(b.Start), bytes.Compare(a.ID[:], b.ID[:]))
}

// agenda returns the first occurrences on the caller's own agenda that a search finds, up to limit.
func (v *Visit) agenda(s search, limit int) ([]Event, error) {
	s.members, s.columns, s.limit = []uuid.UUID{v.p.Member.ID}, withNames, &limit
	var stored []Event
	if err := v.Tx.Batch(func(batch *pgx.Batch) { s.queue(batch, &stored) }); err != nil {
		return nil, err
	}
	v.learn(stored)
	type placed struct {
		place
		event *Event
	}
	var found []placed
	keepFirst := func() {
		slices.SortFunc(found, func(a, b placed) int { return a.compare(b.place) })
		found = found[:min(len(found), limit)]
	}
	window := Span{later(s.window.Start, s.after.Start), s.window.End}
	for _, e := range stored {
		taken := 0
		for occurrence := range e.during(window, v.Zone) {
			if at := v.placeOf(occurrence); at.compare(s.after) > 0 {
				found, taken = append(found, placed{at, &occurrence}), taken+1
			}
			if taken == limit {
				break
			}
		}
		// Once the page is full, later series need not be expanded past its end.
		if len(found) >= 2*limit {
			keepFirst()
			window.End = earlier(window.End, later(window.Start, found[limit-1].Start).Add(time.Second))
		}
	}
	keepFirst()
	events := make([]Event, len(found))
	for i := range found {
		events[i] = *found[i].event
	}
	return events, nil
}

// MaxInWeek is the most events that a week shows.
const MaxInWeek = 1000

// Week is seven days of one member's agenda, from a Monday.
type Week struct {
	Zone *time.Location
	// Monday and Today are dates.
	Monday, Today time.Time
	// Entries include those cancelled lately.
	Entries []Entry
	// Cut is set if there are more than MaxInWeek.
	Cut bool
}

// Week returns the week that holds a date, or the present one if that is empty.
func (s *Service) Week(ctx context.Context, p access.Principal, date string) (week Week, err error) {
	err = s.read(ctx, p, func(v *Visit) error {
		week = Week{Zone: v.Zone, Today: when.Date(v.Now.In(v.Zone))}
		day := week.Today
		if date != "" {
			asked, err := when.Parse("week", date, v.Zone)
			if err != nil {
				return err
			}
			day = when.Date(asked.Time)
		}
		week.Monday = day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
		window := Span{when.At(week.Monday, v.Zone), when.At(week.Monday.AddDate(0, 0, 7), v.Zone)}
		found, err := v.agenda(search{window: window, withCancelled: true}, MaxInWeek+1)
		week.Cut = len(found) > MaxInWeek
		for _, e := range found[:min(len(found), MaxInWeek)] {
			week.Entries = append(week.Entries, v.entry(e, v.Zone))
		}
		return err
	})
	return week, err
}

// On returns the entries that take place on a date of the week.
func (w Week) On(date time.Time) (entries []Entry) {
	day := Span{when.At(date, w.Zone), when.At(date.Add(when.Day), w.Zone)}
	for _, entry := range w.Entries {
		if day.meets(entry.Span) {
			entries = append(entries, entry)
		}
	}
	return entries
}
