package calendar

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// The limits of a question about availability, and of its answer.
const (
	MaxAsked     = 50
	MaxAskedDays = 92
	maxFreeSlots = 80
	maxBusySpans = 200
	spanSize     = len(`{"start":"2006-01-02T15:04:05+07:00","end":"2006-01-02T15:04:05+07:00"},`)
	// slotStep is what the present is rounded up to, so that the first free slot starts at a time that people would name.
	slotStep = 15 * time.Minute
)

// Question asks when people are free. It defaults to the caller, and to seven days from now.
type Question struct {
	People   []string
	From, To string
	Length   time.Duration
	// AnyHour also finds slots outside working hours.
	AnyHour bool
}

// Availability is when people are busy, and when all of them are free. It never says with what.
type Availability struct {
	From     string `json:"from"`
	To       string `json:"to"`
	TimeZone string `json:"timeZone"`
	// FreeSlots are whole gaps, each at least as long as was asked.
	FreeSlots []Span     `json:"freeSlots"`
	People    []Schedule `json:"people"`
	// Note says what was left out, and how to get it.
	Note string `json:"note,omitzero"`
}

// Schedule is one person's part of an Availability. The zone and the hours need the right to look them up.
type Schedule struct {
	people.Mention `json:",embed"`

	TimeZone     string `json:"timeZone,omitzero"`
	WorkingHours string `json:"workingHours,omitzero"`
	Busy         []Span `json:"busy"`
}

// Availability answers a question in a fixed number of queries, none of which reads an event that is over.
func (s *Service) Availability(ctx context.Context, p access.Principal, q Question) (answer Availability, err error) {
	if len(q.People) > MaxAsked {
		return answer, fault.New(fault.TooLarge, "userIds may name at most %d people.", MaxAsked)
	}
	if len(q.People) == 0 {
		q.People = []string{people.Me}
	}
	err = s.read(ctx, p, func(v *Visit) error {
		soonest := v.Now.Truncate(slotStep).Add(slotStep)
		window, err := readWindow(q.From, q.To, soonest, v.Zone, MaxAskedDays)
		if err != nil {
			return err
		}
		asked, err := v.People.FindAll("userIds", q.People)
		if err != nil {
			return err
		}
		members := make([]uuid.UUID, len(asked))
		for i, person := range asked {
			members[i] = person.ID
		}
		busy, profiles, err := v.busy(members, window, uuid.Nil)
		if err != nil {
			return err
		}

		answer = Availability{From: when.Format(window.Start, v.Zone), To: when.Format(window.End, v.Zone), TimeZone: v.Zone.String()}
		var taken []Span
		if window.meets(Span{v.Now, v.Now}) {
			taken = append(taken, Span{window.Start, soonest})
		}
		for _, person := range asked {
			hours, schedule := profiles[person.ID], Schedule{Mention: person.Mention(), Busy: busy[person.ID]}
			if person.Name != "" {
				schedule.TimeZone, schedule.WorkingHours = hours.Zone.String(), hours.Hours()
			}
			if taken = append(taken, schedule.Busy...); !q.AnyHour {
				taken = append(taken, gaps(window, shifts(hours, window))...)
			}
			answer.People = append(answer.People, schedule)
		}
		answer.FreeSlots = slices.DeleteFunc(gaps(window, taken), func(slot Span) bool { return slot.length() < q.Length })
		answer.fit(v.Zone)
		return nil
	}, q.People...)
	return answer, err
}

// busy returns when each member is busy within a window, but for one event or series.
func (v *Visit) busy(members []uuid.UUID, window Span, except uuid.UUID) (busy map[uuid.UUID][]Span, profiles map[uuid.UUID]profile.Profile, err error) {
	var stored []Event
	err = v.Tx.Batch(func(batch *pgx.Batch) {
		profiles = profile.Queue(batch, members...)
		search{members: members, window: window, columns: withoutText}.queue(batch, &stored)
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read the agendas: %w", err)
	}
	busy = make(map[uuid.UUID][]Span, len(members))
	// A day either side holds every all-day event that some zone has within the window.
	wide := Span{window.Start.Add(-when.Day), window.End.Add(when.Day)}
	for _, e := range stored {
		if !e.Busy || e.ID == except {
			continue
		}
		involved := e.People()
		for occurrence := range e.during(wide, time.UTC) {
			for _, member := range involved {
				if hours, asked := profiles[member]; asked {
					busy[member] = append(busy[member], occurrence.In(hours.Zone))
				}
			}
		}
	}
	for member, spans := range busy {
		busy[member] = merged(window, spans)
	}
	return busy, profiles, nil
}

func shifts(hours profile.Profile, window Span) (spans []Span) {
	from, to := datesAround(window)
	for date := from; !date.After(to); date = date.Add(when.Day) {
		if start, end, works := hours.Shift(date); works {
			spans = append(spans, Span{start, end})
		}
	}
	return spans
}

// fit cuts the answer to the size of a result, at a time that it names, and puts it in the caller's zone.
func (a *Availability) fit(zone *time.Location) {
	if len(a.FreeSlots) > maxFreeSlots {
		a.Note = fmt.Sprintf("freeSlots stops early: ask again with from %s. ", when.Format(a.FreeSlots[maxFreeSlots].Start, zone))
		a.FreeSlots = a.FreeSlots[:maxFreeSlots]
	}
	var starts []time.Time
	room := cursor.Budget - len(a.FreeSlots)*spanSize
	for _, person := range a.People {
		for _, span := range person.Busy {
			starts = append(starts, span.Start)
		}
		person.Busy = nil
		room -= cursor.Size(person)
	}
	// With no more spans than people, all could start at once, and asking again would get no further.
	if most := max(min(maxBusySpans, room/spanSize), MaxAsked); len(starts) > most {
		slices.SortFunc(starts, time.Time.Compare)
		until := starts[most]
		a.Note += fmt.Sprintf("busy lists only what starts before %s: ask again from then for the rest. freeSlots allows for all of it.", when.Format(until, zone))
		for i, person := range a.People {
			a.People[i].Busy = slices.DeleteFunc(person.Busy, func(span Span) bool { return !span.Start.Before(until) })
		}
	}
	inZone := func(spans []Span) {
		for i := range spans {
			spans[i] = spans[i].in(zone)
		}
	}
	inZone(a.FreeSlots)
	for _, person := range a.People {
		inZone(person.Busy)
	}
}

// Clashes returns the people of a single event or an occurrence who are otherwise busy during it.
func (v *Visit) Clashes(e Event) (clashing []people.Mention, err error) {
	if e.IsSeries() || !e.Busy || e.Cancelled() || !v.p.Opens(access.CalendarRead) {
		return nil, nil
	}
	busy, _, err := v.busy(e.People(), e.In(e.Zone), e.ID)
	for _, member := range e.People() {
		if len(busy[member]) > 0 {
			clashing = append(clashing, v.People.Mention(member))
		}
	}
	return clashing, err
}
