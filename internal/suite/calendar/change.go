package calendar

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
)

// Outcome is an event after a change.
type Outcome struct {
	Entry `json:",embed"`

	// Conflicts are those of its people who have something else at that time.
	Conflicts []people.Mention `json:"conflicts,omitempty"`
	// Dropped counts the changed occurrences that were cancelled because their dates left the series.
	Dropped int `json:"exceptionsCancelled,omitzero"`
}

// Create puts an event on the calendars of p's member and its attendees.
func (s *Service) Create(ctx context.Context, p access.Principal, patch Patch, idempotencyKey string) (outcome Outcome, err error) {
	err = s.write(ctx, p, func(v *Visit) error {
		var replayed bool
		outcome, replayed, err = idempotency.Once(v.Tx, p, idempotencyKey, patch, func() (Outcome, error) {
			e, err := v.create(Event{}, patch)
			if err != nil {
				return Outcome{}, err
			}
			clashing, err := v.Clashes(e)
			return v.fitOutcome(Outcome{Entry: v.entry(e, e.Zone), Conflicts: clashing}), err
		})
		if err != nil || replayed {
			return err
		}
		return v.audit("event.create", outcome.Event)
	}, patch.names()...)
	return outcome, err
}

// Book makes the event of a call.
func (v *Visit) Book(patch Patch) (Event, error) { return v.create(Event{IsCall: true}, patch) }

func (v *Visit) create(e Event, patch Patch) (Event, error) {
	e.ID, e.Organizer, e.credential, e.Zone, e.Busy = db.NewID(), v.p.Member.ID, v.p.CredentialID(), v.Zone, true
	e, err := v.apply(e, patch)
	if err != nil {
		return e, err
	}
	return e, v.Tx.Batch(func(batch *pgx.Batch) { v.save(batch, e) })
}

func (v *Visit) audit(action string, e Event) error {
	return audit.Append(v.Tx, v.p, audit.Change{Action: action, Targets: []string{"event:" + e.ID.String()}})
}

// edit is one change to an event. It returns the event as it should be.
type edit func(Event) (Event, error)

// commit makes an edit to an event, an occurrence or a whole series, and audits it.
func (s *Service) commit(v *Visit, action string, e Event, change edit) (outcome Outcome, err error) {
	if e.IsSeries() {
		e, outcome.Dropped, err = v.editSeries(e, time.Time{}, change)
	} else {
		e, err = v.editOne(e, change)
	}
	if err != nil {
		return outcome, err
	}
	return s.conclude(v, action, e, outcome.Dropped)
}

// editOne gives an occurrence a row of its own, if it has none yet.
func (v *Visit) editOne(e Event, change edit) (Event, error) {
	detached := e.followsRule()
	if detached {
		e.ID, e.Series, e.origin.key = db.NewID(), recur.Series{}, uuid.Nil
	}
	e, err := change(e)
	if err != nil {
		return e, err
	}
	return e, v.Tx.Batch(func(batch *pgx.Batch) {
		if v.save(batch, e); detached {
			batch.Queue(`INSERT INTO event_skips (workspace_id, event_id, day) VALUES ($1, $2, $3)`, v.p.Workspace.ID, e.SeriesID, e.Occurrence)
		}
	})
}

// conclude shows a caller without the read scope only the id.
func (s *Service) conclude(v *Visit, action string, e Event, dropped int) (outcome Outcome, err error) {
	outcome = Outcome{Entry: Entry{ID: e.Ref(), Cancelled: e.Cancelled()}, Dropped: dropped}
	if v.p.Opens(access.CalendarRead) {
		outcome.Entry = v.entry(e, e.Zone)
	}
	if outcome.Conflicts, err = v.Clashes(e); err != nil {
		return outcome, err
	}
	if e.IsCall && s.callChanged != nil {
		if err := s.callChanged(v.Tx, e); err != nil {
			return outcome, err
		}
	}
	return v.fitOutcome(outcome), v.audit(action, e)
}

// Update changes an event that p's member organizes. A change to a series reaches
// its changed occurrences too, in whatever they still had in common with it.
func (s *Service) Update(ctx context.Context, p access.Principal, target Target, patch Patch) (outcome Outcome, err error) {
	err = s.write(ctx, p, func(v *Visit) error {
		e, err := v.findToChange(target)
		switch {
		case err != nil:
			return err
		case e.Cancelled():
			return fault.New(fault.Conflict, "This event is cancelled. Restore it on its page, or create a new one.")
		case target.Following && e.Imported():
			return fault.New(fault.Conflict, "An imported series cannot be split, or the next import would double it. Change one occurrence, or all.")
		case patch.Version != 0 && patch.Version != e.Version:
			return fault.New(fault.StaleVersion, "This event has changed since you opened it. Open it in another tab to see how, or save again to keep your version.")
		}
		change := func(e Event) (Event, error) { return v.apply(e, patch) }
		if target.Following && !e.Occurrence.IsZero() {
			outcome, err = s.commitFollowing(v, "event.update", e, change)
		} else {
			outcome, err = s.commit(v, "event.update", e, change)
		}
		return err
	}, patch.names()...)
	return outcome, err
}

// commitFollowing is commit for an occurrence and those after it, which become a series of their own.
func (s *Service) commitFollowing(v *Visit, action string, from Event, change edit) (Outcome, error) {
	series, err := v.load(from.SeriesID, time.Time{}, false)
	if err != nil {
		return Outcome{}, err
	}
	rest, dropped, err := v.editSeries(series, from.Occurrence, change)
	if err != nil {
		return Outcome{}, err
	}
	return s.conclude(v, action, rest, dropped)
}

// Cancel calls off an event that p's member organizes. It can be restored for CancelledKept, and cancelling it again changes nothing.
func (s *Service) Cancel(ctx context.Context, p access.Principal, target Target) (outcome Outcome, err error) {
	err = s.write(ctx, p, func(v *Visit) error {
		e, err := v.findToChange(target)
		if err != nil {
			return err
		}
		cancel := func(e Event) (Event, error) {
			if !e.Cancelled() {
				e.CancelledAt = v.Now
			}
			return e, nil
		}
		switch {
		case target.Following && !e.Occurrence.IsZero():
			outcome, err = s.commitFollowing(v, "event.cancel", e, cancel)
		case e.Cancelled():
			outcome = Outcome{Entry: Entry{ID: e.Ref(), Cancelled: true}}
		default:
			outcome, err = s.commit(v, "event.cancel", e, cancel)
		}
		return err
	})
	return outcome, err
}

// Restore takes back a cancellation. That of a series is taken back whole, from any of its occurrences.
func (s *Service) Restore(ctx context.Context, p access.Principal, ref string) error {
	return s.write(ctx, p, func(v *Visit) error {
		e, err := v.findToChange(Target{Ref: ref})
		if err != nil || !e.Cancelled() {
			return err
		}
		if e.SeriesID != uuid.Nil {
			series, err := v.load(e.SeriesID, time.Time{}, false)
			if err != nil {
				return err
			}
			if series.Cancelled() {
				e = series
			}
		}
		_, err = s.commit(v, "event.restore", e, func(e Event) (Event, error) {
			e.CancelledAt = time.Time{}
			return e, nil
		})
		return err
	})
}

// Decline takes p's member out of someone else's event, occurrence or series.
func (s *Service) Decline(ctx context.Context, p access.Principal, ref string) error {
	return s.write(ctx, p, func(v *Visit) error {
		e, err := v.find(Target{Ref: ref}, true)
		if err != nil {
			return err
		}
		if e.Organizer == p.Member.ID {
			return fault.New(fault.Conflict, "You organize this event. Cancel it instead.")
		}
		_, err = s.commit(v, "event.decline", e, func(e Event) (Event, error) {
			e.Attendees = slices.DeleteFunc(slices.Clone(e.Attendees), func(id uuid.UUID) bool { return id == p.Member.ID })
			return e, nil
		})
		return err
	})
}
