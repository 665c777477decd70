package call

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Plan is a call to schedule.
type Plan struct {
	Title, Start, TimeZone string
	Minutes                int
	Participants           []string
	JoinURL, Agenda        string
	Record                 string
	IdempotencyKey         string `json:"-"`
}

// Schedule makes a call, and its event on the calendars of its people. The call follows that event when it is moved or cancelled.
func (s *Service) Schedule(ctx context.Context, p access.Principal, plan Plan) (Call, error) {
	return s.change(ctx, p, "call.schedule", plan.IdempotencyKey, plan, func(v *visit) (c Call, err error) {
		if err := cmp.Or(checkMinutes(plan.Minutes), s.putOn(v, &c, plan.Record)); err != nil {
			return c, err
		}
		// Under this tool's own names for them, which the calendar's refusals would not use.
		if _, err := v.Guests("participantIds", plan.Participants, p.Member.ID, nil); err != nil {
			return c, err
		}
		if _, err := label.Text("agenda", plan.Agenda, calendar.MaxDescription); err != nil {
			return c, err
		}
		e, err := v.Book(calendar.Patch{
			Title: plan.Title, Start: plan.Start, Minutes: plan.Minutes, TimeZone: plan.TimeZone, AllDay: new(false),
			Attendees: &plan.Participants, JoinURL: &plan.JoinURL, Description: &plan.Agenda,
		})
		if err != nil {
			return c, err
		}
		c = Call{
			ID: db.NewID(), Title: e.Title, Status: Scheduled, Start: e.Start, Minutes: int(e.End.Sub(e.Start).Minutes()),
			Organizer: v.People.Mention(p.Member.ID), Participants: v.mention(e.Attendees), EventID: e.ID, JoinURL: e.JoinURL, Agenda: e.Description,
			Record: c.Record, objectID: c.objectID, credential: p.CredentialID(),
		}
		if c.Conflicts, err = v.Clashes(e); err != nil {
			return c, err
		}
		return c, v.save(c)
	}, plan.Participants...)
}

// Report is what to log of a call. An empty value and a nil pointer keep what it has.
type Report struct {
	// ID is a scheduled call that took place or a logged one to correct, or else nil for a new one.
	ID                     uuid.UUID
	Title, Start           string
	Minutes                int
	Outcome, Notes, Record *string
	Participants           *[]string
	// Version, if set, is the one that the report was written against.
	Version        int
	IdempotencyKey string `json:"-"`
}

// Log records a call that took place.
func (s *Service) Log(ctx context.Context, p access.Principal, report Report) (Call, error) {
	var names []string
	if report.Participants != nil {
		names = *report.Participants
	}
	return s.change(ctx, p, "call.log", report.IdempotencyKey, report, func(v *visit) (c Call, err error) {
		c = Call{ID: db.NewID(), Organizer: v.People.Mention(p.Member.ID)}
		if report.ID != uuid.Nil {
			switch c, err = v.find(report.ID, "FOR UPDATE OF c"); {
			case err != nil:
				return c, err
			case !c.MayLog:
				return c, errNotYours
			case report.Version != 0 && report.Version != c.Version:
				return c, fault.New(fault.StaleVersion, "This call has changed since you opened it. Open it in another tab to see how, or save again to keep your version.")
			}
		}
		if err := v.apply(&c, report); err != nil {
			return c, err
		}
		if report.Record != nil {
			if err := s.putOn(v, &c, *report.Record); err != nil {
				return c, err
			}
		}
		if c.Status != Logged {
			c.Status, c.LoggedBy, c.credential = Logged, v.People.Mention(p.Member.ID), p.CredentialID()
		}
		if err := v.save(c); err != nil || report.ID == uuid.Nil || p.Opens(access.CallsRead) {
			return c, err
		}
		return Call{ID: c.ID, Status: c.Status}, nil
	}, names...)
}

// clockSlack lets a call be logged by someone who has not yet set their time zone.
const clockSlack = 24 * time.Hour

var errNotYours = fault.New(fault.AccessDenied,
	"A call is logged by one of its people, and then changed by them or its organizer. On a record, that also needs the right to update it.")

func (v *visit) apply(c *Call, report Report) (err error) {
	if c.Title, err = label.Line("title", cmp.Or(report.Title, c.Title, "Call"), calendar.MaxTitle); err != nil {
		return err
	}
	c.Minutes = cmp.Or(report.Minutes, c.Minutes)
	if err := checkMinutes(report.Minutes); err != nil {
		return err
	}
	if report.Start != "" {
		start, err := when.Parse("start", report.Start, v.Zone)
		if err != nil {
			return err
		}
		if c.Start = start.Time; c.Start.After(v.Now.Add(clockSlack)) {
			return fault.New(fault.ValueInvalid, "start: %s is still to come, and only a call that took place is logged.", when.Format(c.Start, v.Zone)).
				On("start").Then("call_schedule_call")
		}
	} else if c.Start.IsZero() {
		c.Start = v.Now.Add(-time.Duration(c.Minutes) * time.Minute).Truncate(time.Minute).In(v.Zone)
	}
	if report.Outcome != nil {
		if c.Outcome, err = label.Text("outcome", strings.Join(strings.Fields(*report.Outcome), " "), MaxOutcome); err != nil {
			return err
		}
	}
	if report.Notes != nil {
		if c.Notes, err = label.Text("notes", *report.Notes, MaxNotes); err != nil {
			return err
		}
	}
	if report.Participants != nil {
		guests, err := v.Guests("participantIds", *report.Participants, c.Organizer.ID, c.people())
		c.Participants = v.mention(guests)
		return err
	}
	return nil
}

func checkMinutes(minutes int) error {
	if minutes < 0 || minutes > MaxMinutes {
		return fault.New(fault.ValueInvalid, "durationMinutes: a call lasts from 1 to %d minutes.", MaxMinutes).On("durationMinutes")
	}
	return nil
}

func (v *visit) mention(ids []uuid.UUID) (mentions []people.Mention) {
	for _, id := range ids {
		mentions = append(mentions, v.People.Mention(id))
	}
	return mentions
}

// putOn puts a call on a record that the caller may read and update, or on none.
func (s *Service) putOn(v *visit, c *Call, reference string) error {
	if reference == "" {
		c.Record, c.objectID = nil, uuid.Nil
		return nil
	}
	id, err := recordID(reference)
	if err != nil || c.Record != nil && c.Record.ID.ID == id {
		return err
	}
	held, err := s.records.Hold(v.Tx, onRecords(v.p), id, access.Update)
	if err != nil {
		return err
	}
	if v.objects[held.Object.ID] == "" {
		return access.Denied(access.Read, held.Object.Name) // the call would be hidden from its own author
	}
	c.Record, c.objectID = &About{Link: record.Link{ID: ref.ToRecord(id), Label: held.Title}, Object: held.Object.Name}, held.Object.ID
	return nil
}

func (v *visit) save(c Call) error {
	var on uuid.UUID
	if c.Record != nil {
		on = c.Record.ID.ID
	}
	return v.Tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`
			INSERT INTO calls (workspace_id, id, organizer_id, event_id, participant_ids, title, status, starts_at, minutes, record_id, object_id, outcome, notes, logged_by, credential_id, version)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, 1)
			ON CONFLICT (workspace_id, id) DO UPDATE SET participant_ids = $5, title = $6, status = $7, starts_at = $8, minutes = $9,
				record_id = $10, object_id = $11, outcome = $12, notes = $13, logged_by = $14, credential_id = $15, version = calls.version + 1`,
			v.p.Workspace.ID, c.ID, c.Organizer.ID, db.NullID(c.EventID), c.people()[1:], c.Title, c.Status, c.Start, c.Minutes,
			db.NullID(on), db.NullID(c.objectID), c.Outcome, c.Notes, db.NullID(c.LoggedBy.ID), db.NullID(c.credential))
		relist(batch, c.ID)
	})
}

// change runs do once for an idempotency key, and audits it.
func (s *Service) change(ctx context.Context, p access.Principal, action, key string, request any, do func(*visit) (Call, error), names ...string) (c Call, err error) {
	err = s.enter(ctx, p, access.CallsWrite, func(v *visit) error {
		var replayed bool
		if c, replayed, err = idempotency.Once(v.Tx, p, key, request, func() (Call, error) { return do(v) }); err != nil {
			return err
		}
		if replayed {
			_, err := v.find(c.ID, "")
			return err
		}
		change := audit.Change{Action: action, Targets: []string{"call:" + c.ID.String()}}
		if c.Record != nil {
			change.Objects = []string{c.Record.Object}
		}
		return audit.Append(v.Tx, p, change)
	}, names...)
	if err != nil {
		return Call{}, err
	}
	if p.Credential != nil { // only an assistant's answer has a size to keep to
		c.fit()
	}
	return c, nil
}

// Delete erases a logged or cancelled call. Its event stays as it is.
func (s *Service) Delete(ctx context.Context, p access.Principal, id uuid.UUID) error {
	_, err := s.change(ctx, p, "call.delete", "", nil, func(v *visit) (Call, error) {
		c, err := v.find(id, "FOR UPDATE OF c")
		if err != nil {
			return c, err
		}
		if !c.MayDelete {
			return c, errNotYours
		}
		return c, v.Tx.Exec(`DELETE FROM calls WHERE id = ?`, id).Error
	})
	return err
}
