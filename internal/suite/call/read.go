package call

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// The columns that scan reads, of calls as c and their events as e.
var listed = `c.id, c.title, c.status, c.starts_at, c.minutes, c.organizer_id, c.participant_ids, c.record_id, c.object_id,
		c.outcome, c.logged_by, c.version, e.id, coalesce(e.join_url, ''), octet_length(c.notes) > 0, c.credential_id, ` +
	people.Column(`ARRAY[c.organizer_id, c.logged_by] || c.participant_ids`)

// withEvent finds the event only for the member $1, if they are in it.
const withEvent = ` LEFT JOIN LATERAL (SELECT * FROM events WHERE id = c.event_id AND $1 = ANY (organizer_id || attendee_ids) LIMIT 1) e ON true`

func (v *visit) scan(row pgx.CollectableRow) (c Call, err error) {
	var (
		organizer, recordID, logger uuid.UUID
		participants                []uuid.UUID
		named                       people.Named
	)
	err = row.Scan(&c.ID, &c.Title, &c.Status, &c.Start, &c.Minutes, &organizer, &participants, &recordID, &c.objectID,
		&c.Outcome, &logger, &c.Version, &c.EventID, &c.JoinURL, &c.HasNotes, &c.credential, &named, &c.Notes, &c.Agenda)
	v.People.Learn(named)
	c.Start, c.Organizer, c.LoggedBy = c.Start.In(v.Zone), v.People.Mention(organizer), v.People.Mention(logger)
	for _, participant := range participants {
		c.Participants = append(c.Participants, v.People.Mention(participant))
	}
	me := v.p.Member.ID
	mayWrite := v.p.Opens(access.CallsWrite) && c.includes(me)
	if recordID != uuid.Nil {
		c.Record = &About{Link: record.Link{ID: ref.ToRecord(recordID)}, Object: v.objects[c.objectID]}
		mayWrite = mayWrite && onRecords(v.p).Can(access.Update, c.Record.Object)
	}
	// Once it is logged, the notes are their author's and the organizer's to change.
	owns := me == organizer || me == logger
	c.MayLog, c.MayDelete = mayWrite && (owns || c.Status != Logged), mayWrite && owns && c.Status != Scheduled
	return c, err
}

func (v *visit) query(sql string, args ...any) (calls []Call, err error) {
	err = v.Tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(sql, append([]any{v.p.Member.ID}, args...)...).Query(func(rows pgx.Rows) error {
			calls, err = pgx.CollectRows(rows, v.scan)
			return err
		})
	})
	return calls, err
}

// find returns a call that the caller may see. The lock is "" or a locking clause.
func (v *visit) find(id uuid.UUID, lock string) (Call, error) {
	found, err := v.query(`SELECT `+listed+`, c.notes, coalesce(e.description, '') FROM calls c`+withEvent+` WHERE c.id = $2 `+lock, id)
	if err != nil {
		return Call{}, err
	}
	for _, c := range found {
		if c.Record != nil && c.Record.Object != "" || c.Record == nil && c.includes(v.p.Member.ID) {
			return c, nil
		}
	}
	return Call{}, errNoCall
}

// Get returns one call with its notes.
func (s *Service) Get(ctx context.Context, p access.Principal, id uuid.UUID) (c Call, err error) {
	err = s.enter(ctx, p, access.CallsRead, func(v *visit) error {
		if c, err = v.find(id, ""); err != nil {
			return err
		}
		c.Via, err = v.Via(cmp.Or(c.LoggedBy.ID, c.Organizer.ID), c.credential)
		return err
	})
	if err != nil {
		return Call{}, err
	}
	return c, s.nameRecords(ctx, p, c)
}

// nameRecords gives the calls' records their titles, in one query.
func (s *Service) nameRecords(ctx context.Context, p access.Principal, calls ...Call) error {
	var ids []uuid.UUID
	for _, c := range calls {
		if c.Record != nil {
			ids = append(ids, c.Record.ID.ID)
		}
	}
	found, err := s.records.Find(ctx, onRecords(p), ids)
	for _, c := range calls {
		if c.Record != nil {
			r := found[c.Record.ID.ID]
			c.Record.Label, c.Record.Trashed = r.Title, r.TrashedAt != nil
		}
	}
	return err
}

// Query asks for the caller's calls, or for everyone's on one record.
type Query struct {
	Record   string
	Status   Status
	From, To string
	Limit    int    `json:"-"`
	Cursor   string `json:"-"`
}

// List is one page of calls. Scheduled ones, if asked for alone, come soonest first, and any other list latest first.
type List struct {
	Calls      []Call `json:"calls"`
	NextCursor string `json:"next_cursor,omitzero"`
}

type place struct {
	Start time.Time `json:"s"`
	ID    uuid.UUID `json:"i"`
}

// Each run of an index gives at most a page, and the best of those are the page.
const (
	ownCalls = `SELECT l.* FROM unnest((SELECT $2::uuid[])) o(id), unnest((SELECT $3::text[])) s(status), LATERAL (
		SELECT call_id AS id, starts_at FROM call_lists WHERE member_id = $1 AND object_id = o.id AND status = s.status
		AND (starts_at, call_id) > ($4, $5) AND (starts_at, call_id) < ($6, $7) ORDER BY starts_at DESC, call_id DESC LIMIT $8) l`
	recordCalls = `SELECT l.* FROM unnest((SELECT $2::uuid[])) r(id), unnest((SELECT $3::text[])) s(status), LATERAL (
		SELECT id, starts_at FROM calls WHERE record_id = r.id AND status = s.status
		AND (starts_at, id) > ($4, $5) AND (starts_at, id) < ($6, $7) ORDER BY starts_at DESC, id DESC LIMIT $8) l`
	pageOf = ` ORDER BY l.starts_at DESC, l.id DESC LIMIT $8) page, LATERAL (SELECT * FROM calls WHERE id = page.id LIMIT 1) c` +
		withEvent + ` ORDER BY c.starts_at DESC, c.id DESC`
)

// List returns a page of calls, without their notes.
func (s *Service) List(ctx context.Context, p access.Principal, q Query) (list List, err error) {
	var on record.Record
	if q.Record != "" && p.Opens(access.CallsRead) {
		id, err := recordID(q.Record)
		if err != nil {
			return list, err
		}
		if on, err = s.records.Get(ctx, onRecords(p), id); err != nil {
			return list, err
		}
	}
	var found []Call
	err = s.enter(ctx, p, access.CallsRead, func(v *visit) error {
		low, high, err := v.bounds(q)
		if err != nil {
			return err
		}
		source, keys := ownCalls, append(slices.Collect(maps.Keys(v.objects)), uuid.Nil)
		if q.Record != "" {
			source, keys = recordCalls, []uuid.UUID{on.ID.ID}
		}
		sql, statuses := `SELECT `+listed+`, '', '' FROM (`+source+pageOf, []Status{Scheduled, Logged, Cancelled}
		if q.Status != "" {
			statuses = []Status{q.Status}
		}
		if q.Status == Scheduled {
			sql = strings.ReplaceAll(sql, " DESC", "")
		}
		found, err = v.query(sql, keys, statuses, low.Start, low.ID, high.Start, high.ID, q.Limit+1)
		return err
	})
	if err != nil {
		return list, err
	}
	page := found[:min(len(found), q.Limit)]
	if err := s.nameRecords(ctx, p, page...); err != nil {
		return list, err
	}
	if len(page) > 0 && p.Credential != nil {
		page[0].fitNames() // it is listed whatever its size
	}
	if list.Calls = page[:cursor.Fit(page, q.Limit, cursor.Budget)]; len(list.Calls) == len(found) {
		return list, nil
	}
	last := list.Calls[len(list.Calls)-1]
	list.NextCursor, err = cursor.Encode(q, place{last.Start.UTC(), last.ID})
	return list, err
}

// bounds returns the places between which a page lies.
func (v *visit) bounds(q Query) (low, high place, err error) {
	if low.Start, high.Start, err = when.Between(q.From, q.To, v.Zone); err != nil {
		return low, high, err
	}
	high.Start = cmp.Or(high.Start, time.Date(when.LastYear+2, time.January, 1, 0, 0, 0, 0, time.UTC))
	switch {
	case q.Cursor == "":
	case q.Status == Scheduled:
		low, err = cursor.Decode[place](q, q.Cursor)
	default:
		high, err = cursor.Decode[place](q, q.Cursor)
	}
	return low, high, err
}

func recordID(text string) (uuid.UUID, error) { return ref.ParseID("recordId", ref.Record, text, "") }
