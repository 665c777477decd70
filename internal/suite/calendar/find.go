package calendar

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Target names an event, a whole series, or one occurrence.
type Target struct {
	// Ref is an Event's.
	Ref string
	// Occurrence is a date or a time that picks one occurrence, if Ref names a series.
	Occurrence string
	// Following widens an occurrence to the rest of its series.
	Following bool
}

// It does not name the id, so that someone else's event and a missing one give the same bytes.
var errNoEvent = fault.New(fault.NotFound, "There is no such event on your calendar.").Then("calendar_list_events")

// find returns the event that the caller means. With lock, changes to its series wait for the transaction.
func (v *Visit) find(target Target, lock bool) (Event, error) {
	head, day, dated := strings.Cut(strings.TrimSpace(target.Ref), "_")
	id, err := uuid.Parse(head)
	var date time.Time
	if err == nil && dated {
		date, err = time.Parse(recur.DateLayout, day)
	}
	if err != nil {
		return Event{}, errNoEvent
	}
	e, err := v.load(id, date, lock)
	if err != nil || target.Occurrence == "" {
		return e, err
	}
	if !e.IsSeries() && !dated {
		return Event{}, fault.New(fault.ValueInvalid, "occurrence: this event does not recur.")
	}
	at, err := when.Parse("occurrence", target.Occurrence, v.Zone)
	if err != nil {
		return Event{}, err
	}
	picked := when.Date(at.Time.In(e.Zone))
	if at.DateOnly || e.AllDay {
		picked = writtenDate(target.Occurrence)
	}
	if dated && !picked.Equal(date) {
		return Event{}, fault.New(fault.ValueInvalid, "occurrence: eventId already names the occurrence of %s.", date.Format(time.DateOnly))
	}
	if e, err = v.load(id, picked, false); fault.CodeOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "occurrence: the series has none on %s.", picked.Format(time.DateOnly)).Then("calendar_list_events")
	}
	return e, err
}

// writtenDate returns the date in a time that when.Parse took, whatever its offset.
func writtenDate(text string) time.Time {
	date, _ := time.Parse(time.DateOnly, strings.TrimSpace(text)[:len(time.DateOnly)])
	return date
}

func (v *Visit) load(id uuid.UUID, date time.Time, lock bool) (Event, error) {
	var rows, exceptions []Event
	err := v.Tx.Batch(func(batch *pgx.Batch) {
		if lock {
			batch.Queue(`SELECT FROM events WHERE id = (SELECT coalesce(series_id, id) FROM events WHERE id = $1) FOR NO KEY UPDATE`, id)
		}
		queueEvents(batch, &rows, `SELECT `+withNames+`ARRAY(SELECT day FROM event_skips WHERE event_id = e.id AND day = $2) FROM events e WHERE id = $1`, id, date)
		queueEvents(batch, &exceptions, `SELECT `+withNames+noSkips+` FROM events e WHERE series_id = $1 AND occurrence = $2`, id, date)
	})
	if err != nil {
		return Event{}, err
	}
	v.learn(slices.Concat(rows, exceptions))
	var e Event
	switch {
	case len(exceptions) > 0:
		e = exceptions[0]
	case len(rows) > 0 && date.IsZero():
		e = rows[0]
	case len(rows) > 0 && rows[0].IsSeries() && len(rows[0].skipped) == 0 && rows[0].Series.Has(date):
		e = rows[0].on(date)
	}
	if e.ID == uuid.Nil || !e.includes(v.p.Member.ID) {
		return Event{}, errNoEvent
	}
	return e, nil
}

// mayChange lets attendees take over an event whose organizer has left, which nobody could otherwise cancel.
func (v *Visit) mayChange(e Event) bool {
	return e.Organizer == v.p.Member.ID || v.People.Removed(e.Organizer)
}

// findToChange is find for a caller who must be the organizer.
func (v *Visit) findToChange(target Target) (Event, error) {
	e, err := v.find(target, true)
	if err == nil && !v.mayChange(e) {
		return Event{}, fault.New(fault.AccessDenied, "Only its organizer can change or cancel an event. An attendee can decline it on its page.")
	}
	return e, err
}

// Detail is one event, as its page shows it.
type Detail struct {
	Entry
	// Via names the key or the connection that made it.
	Via string
	// Rule is that of its series, if the caller is in that.
	Rule      recur.Series
	MayChange bool
	// Zone is the caller's.
	Zone *time.Location
}

// Get returns one of the events of p's member.
func (s *Service) Get(ctx context.Context, p access.Principal, ref string) (detail Detail, err error) {
	err = s.read(ctx, p, func(v *Visit) error {
		e, err := v.find(Target{Ref: ref}, false)
		if err != nil {
			return err
		}
		detail = Detail{Entry: v.entry(e, v.Zone), Zone: v.Zone, Rule: e.Series, MayChange: v.mayChange(e) && p.Opens(access.CalendarWrite)}
		if e.SeriesID != uuid.Nil && !e.followsRule() {
			series, err := v.load(e.SeriesID, time.Time{}, false)
			if err != nil && fault.CodeOf(err) == "" {
				return err
			}
			detail.Rule = series.Series
		}
		detail.Via, err = v.Via(e.Organizer, e.credential)
		return err
	})
	return detail, err
}

// Via is people.Directory.Via for a credential's id.
func (v *Visit) Via(member, credential uuid.UUID) (name string, err error) {
	err = v.Tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT coalesce((SELECT name FROM credentials WHERE id = $1), '')`, credential).QueryRow(func(row pgx.Row) error { return row.Scan(&name) })
	})
	return v.People.Via(member, name), err
}
