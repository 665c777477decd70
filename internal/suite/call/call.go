// Package call keeps the calls that members schedule or log. Postern carries no audio.
//
// A call is seen by its people. One that is on a record is seen by whoever may
// read that record, and by nobody else, even if they took part.
package call

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// The limits. Lengths of text are in characters.
const (
	MaxNotes   = 20_000
	MaxOutcome = 200
	MaxMinutes = 24 * 60
)

// Status is how far a call has come.
type Status string

// The statuses.
const (
	Scheduled Status = "SCHEDULED"
	Logged    Status = "LOGGED"
	Cancelled Status = "CANCELLED"
)

// Call is a call as its caller may see it.
type Call struct {
	ID           uuid.UUID        `json:"id"`
	Title        string           `json:"title,omitzero"`
	Status       Status           `json:"status"`
	Start        time.Time        `json:"start,omitzero"`
	Minutes      int              `json:"durationMinutes,omitzero"`
	Organizer    people.Mention   `json:"organizer,omitzero"`
	Participants []people.Mention `json:"participants,omitempty"`
	Record       *About           `json:"record,omitzero"`
	// EventID, JoinURL and Agenda are the calendar event's, and show only to its people.
	EventID uuid.UUID `json:"eventId,omitzero"`
	JoinURL string    `json:"joinUrl,omitzero"`
	Agenda  string    `json:"agenda,omitzero"`
	Outcome string    `json:"outcome,omitzero"`
	// Notes are left out of a list.
	Notes    string         `json:"notes,omitzero"`
	HasNotes bool           `json:"hasNotes,omitzero"`
	LoggedBy people.Mention `json:"loggedBy,omitzero"`
	// Via names the key or app that logged it or, until then, scheduled it. Only Get sets it.
	Via string `json:"via,omitzero"`
	// Conflicts are those of its people who already had something else then. Only Schedule sets it.
	Conflicts []people.Mention `json:"conflicts,omitempty"`
	// TextOmitted and NamesOmitted say that the agenda and notes, or its people's names, would not fit in a result.
	TextOmitted  bool `json:"textOmitted,omitzero"`
	NamesOmitted bool `json:"namesOmitted,omitzero"`

	Version           int  `json:"-"`
	MayLog, MayDelete bool `json:"-"`

	objectID, credential uuid.UUID
}

// ParseID reads a call's id, alone or as the reference that Activity gives.
func ParseID(text string) (uuid.UUID, error) {
	return ref.ParseID("callId", "call", text, "call_list_calls")
}

// About is the record that a call is on.
type About struct {
	record.Link `json:",embed"`

	Object string `json:"object"`
}

func (c Call) includes(member uuid.UUID) bool { return slices.Contains(c.people(), member) }

// people returns the organizer, and then the participants.
func (c Call) people() []uuid.UUID {
	ids := []uuid.UUID{c.Organizer.ID}
	for _, participant := range c.Participants {
		ids = append(ids, participant.ID)
	}
	return ids
}

// Service manages the calls of every workspace. Every method authorises its principal.
type Service struct {
	db        *db.DB
	calendars *calendar.Service
	records   *record.Service
}

// New returns a Service whose calls follow their events and their records.
func New(database *db.DB, calendars *calendar.Service, records *record.Service) *Service {
	calendars.FollowCalls(followEvent)
	records.Attach("calls", attachment{})
	return &Service{db: database, calendars: calendars, records: records}
}

// visit is one transaction, with the calls as its caller sees them.
type visit struct {
	*calendar.Visit

	p access.Principal
	// objects are the names of those that the caller may read.
	objects map[uuid.UUID]string
}

// onRecords returns p as it stands towards records. The scopes for calls reach a call's
// record as the workspace's scopes would, so roles, level and policy all still bind.
func onRecords(p access.Principal) access.Principal {
	if p.Credential != nil {
		credential := *p.Credential
		credential.Scopes = append(slices.Clone(credential.Scopes), access.WorkspaceRead, access.WorkspaceWrite)
		p.Credential = &credential
	}
	return p
}

func (s *Service) enter(ctx context.Context, p access.Principal, scope access.Scope, fn func(*visit) error, names ...string) error {
	if !p.Opens(scope) {
		if scope == access.CallsRead {
			return access.Denied(access.Read, "calls")
		}
		return access.Denied(access.Update, "calls")
	}
	objects, err := s.records.Objects(ctx, access.Operator(p.Workspace))
	if err != nil {
		return err
	}
	v, reader := &visit{p: p, objects: map[uuid.UUID]string{}}, onRecords(p)
	for _, object := range objects {
		if reader.Can(access.Read, object.Name) {
			v.objects[object.ID] = object.Name
		}
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if v.Visit, err = s.calendars.Enter(tx, p, names...); err != nil {
			return err
		}
		return fn(v)
	})
}

// It does not name the id, so that a hidden call and a missing one give the same bytes.
var errNoCall = fault.New(fault.NotFound, "There is no such call.").Then("call_list_calls")

// followEvent keeps a call in step with its event, until it is logged.
func followEvent(tx *db.Tx, e calendar.Event) error {
	status := Scheduled
	if e.Cancelled() {
		status = Cancelled
	}
	span := e.In(e.Zone)
	var changed []uuid.UUID
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE calls SET title = $2, status = $3, starts_at = $4, minutes = $5, participant_ids = $6, version = version + 1
			WHERE event_id = $1 AND status <> 'LOGGED' RETURNING id`, e.ID, e.Title, status, span.Start, int(span.End.Sub(span.Start).Minutes()), e.People()[1:]).
			Query(func(rows pgx.Rows) (err error) {
				changed, err = pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
				return err
			})
	})
	if err != nil || len(changed) == 0 {
		return err
	}
	return tx.Batch(func(batch *pgx.Batch) { relist(batch, changed[0]) })
}

// relist puts a call, as it is stored, on the lists of its people.
func relist(batch *pgx.Batch, id uuid.UUID) {
	batch.Queue(`DELETE FROM call_lists WHERE call_id = $1`, id)
	batch.Queue(`INSERT INTO call_lists (workspace_id, call_id, member_id, object_id, status, starts_at)
		SELECT workspace_id, id, unnest(organizer_id || participant_ids), coalesce(object_id, $2), status, starts_at FROM calls WHERE id = $1`, id, uuid.Nil)
}
