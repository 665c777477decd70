package calendar

import (
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// The columns that scanEvent reads, of events as e. Each is followed by an array of skipped dates.
const (
	timeColumns = `e.id, e.organizer_id, e.attendee_ids, e.starts_at, e.ends_at, e.all_day, e.time_zone, e.busy, coalesce(e.rule, ''), e.last_day,
		e.series_id, e.occurrence, e.is_call, e.version, e.updated_at, e.cancelled_at, e.credential_id, e.import_key, e.import_digest, e.import_series, `
	// withoutText is for finding when people are busy, which never reads what with.
	withoutText = timeColumns + `'', '', '', '', '', ` + people.NoColumn + `, `
	textColumns = `e.title, coalesce(e.description, ''), coalesce(e.location, ''), coalesce(e.join_url, ''), coalesce(e.import_source, ''), `
	withText    = timeColumns + textColumns + people.NoColumn + `, `
	noSkips     = `NULL::date[]`
	allSkips    = `ARRAY(SELECT day FROM event_skips WHERE event_id = e.id)`
)

// withNames is withText for events whose people are shown. Pass those to learn.
var withNames = timeColumns + textColumns + people.Column(`e.organizer_id || e.attendee_ids`) + `, `

func (v *Visit) learn(events []Event) {
	for _, e := range events {
		v.People.Learn(e.named)
	}
}

func scanEvent(row pgx.CollectableRow) (e Event, err error) {
	var (
		zone             string
		last, occurrence pgtype.Date
		cancelled        pgtype.Timestamptz
	)
	err = row.Scan(&e.ID, &e.Organizer, &e.Attendees, &e.Start, &e.End, &e.AllDay, &zone, &e.Busy, &e.Series.Rule, &last,
		&e.SeriesID, &occurrence, &e.IsCall, &e.Version, &e.updatedAt, &cancelled, &e.credential, &e.origin.key, &e.origin.digest, &e.origin.series,
		&e.Title, &e.Description, &e.Location, &e.JoinURL, &e.origin.source, &e.named, &e.skipped)
	if err != nil {
		return e, err
	}
	if e.Zone, err = when.Zone("timeZone", zone); err != nil {
		return e, err
	}
	if !e.AllDay {
		e.Start, e.End = e.Start.In(e.Zone), e.End.In(e.Zone)
	}
	if e.Series.Rule != "" {
		e.Series.First, e.Series.Last = when.Date(e.Start), last.Time
	}
	e.Occurrence, e.CancelledAt = occurrence.Time, cancelled.Time
	return e, nil
}

func queueEvents(batch *pgx.Batch, into *[]Event, sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.AppendRows(*into, rows, scanEvent)
		return err
	})
}

// search describes the events to read from people's agendas.
type search struct {
	members []uuid.UUID
	window  Span
	columns string
	// after and limit page through the brief events. The others are few, and are all read.
	after         place
	limit         *int
	withCancelled bool
	// everySkip reads the skipped dates outside the window too.
	everySkip bool
}

// place is a position in the order of a list.
type place struct {
	Start time.Time `json:"s"`
	ID    uuid.UUID `json:"i"`
}

// The limits keep each subquery a loop over an index, whatever the planner believes of the tables.
const (
	onAgendas = `
FROM (
	SELECT DISTINCT a.event_id FROM unnest((SELECT $1::uuid[])) m(id), LATERAL (
		(SELECT event_id FROM agendas WHERE member_id = m.id AND brief AND (starts_at, event_id) > ($4, $5) AND starts_at < $3
			AND (ends_at > $2 OR starts_at = $2) AND ($6 OR NOT cancelled) ORDER BY starts_at, event_id LIMIT $7)
		UNION ALL
		(SELECT event_id FROM agendas WHERE member_id = m.id AND NOT brief AND ends_at > $2 AND starts_at < $3
			AND ($6 OR NOT cancelled) ORDER BY ends_at)
	) a
) found, LATERAL (SELECT * FROM events WHERE id = found.event_id LIMIT 1) e`
	skipsBetween = `CASE WHEN e.rule IS NOT NULL THEN ARRAY(SELECT day FROM event_skips WHERE event_id = e.id AND day BETWEEN $8 AND $9) END`
)

// queue reads the events that may meet the window, as they are stored.
func (s search) queue(batch *pgx.Batch, into *[]Event) {
	after := place{Start: s.window.Start.Add(-longestBrief)}
	if s.after.compare(after) > 0 {
		after = s.after
	}
	from, to := datesAround(s.window)
	if from = from.Add(-MaxRecurringDays * when.Day); s.everySkip {
		from, to = time.Time{}, endOfTime
	}
	queueEvents(batch, into, `SELECT `+s.columns+skipsBetween+onAgendas, s.members, s.window.Start, s.window.End,
		after.Start, after.ID, s.withCancelled, s.limit, from, to)
}

func columns(list string) (all []db.Column) {
	for column := range strings.SplitSeq(list, ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(column), " ")
		all = append(all, db.Column{Name: name, Type: kind})
	}
	return all
}

var (
	eventColumns = columns(`id uuid, organizer_id uuid, attendee_ids uuid[], credential_id uuid, title text, description text, location text, join_url text,
		starts_at timestamptz, ends_at timestamptz, all_day boolean, time_zone text, busy boolean, rule text, last_day date, series_id uuid, occurrence date,
		is_call boolean, import_key uuid, import_digest uuid, import_series uuid, import_source text,
		version integer, updated_at timestamptz, cancelled_at timestamptz`)
	agendaColumns = columns(`event_id uuid, member_id uuid, starts_at timestamptz, ends_at timestamptz, brief boolean, cancelled boolean`)
	skipColumns   = columns(`event_id uuid, day date`)
)

// save stores events as their next versions, each on the agendas of its people.
func (v *Visit) save(batch *pgx.Batch, events ...Event) {
	rows, agendas := db.NewBulk("events", eventColumns), db.NewBulk("agendas", agendaColumns)
	var stored []uuid.UUID
	flag := strconv.FormatBool
	for _, e := range events {
		if e.Version > 0 {
			stored = append(stored, e.ID)
		}
		attendees := make([]string, len(e.Attendees))
		for i, attendee := range e.Attendees {
			attendees[i] = attendee.String()
		}
		rows.Add(e.ID.String(), e.Organizer.String(), "{"+strings.Join(attendees, ",")+"}", idCell(e.credential), e.Title, e.Description, e.Location, e.JoinURL,
			timeCell(e.Start), timeCell(e.End), flag(e.AllDay), e.Zone.String(), flag(e.Busy), e.Series.Rule, timeCell(e.Series.Last), idCell(e.SeriesID), timeCell(e.Occurrence),
			flag(e.IsCall), idCell(e.origin.key), idCell(e.origin.digest), idCell(e.origin.series), e.origin.source,
			strconv.Itoa(e.Version+1), timeCell(v.Now), timeCell(e.CancelledAt))
		span, brief := e.reach()
		for _, member := range e.People() {
			agendas.Add(e.ID.String(), member.String(), timeCell(span.Start), timeCell(span.End), flag(brief), flag(e.Cancelled()))
		}
	}
	rows.Replace(batch, v.p.Workspace.ID)
	if len(stored) > 0 {
		batch.Queue(`DELETE FROM agendas WHERE event_id = ANY ($1)`, stored)
	}
	agendas.Insert(batch, v.p.Workspace.ID)
}

// saveSkips replaces the skipped dates of each series with those that it holds.
func (v *Visit) saveSkips(batch *pgx.Batch, series ...Event) {
	skips, ids := db.NewBulk("event_skips", skipColumns), make([]uuid.UUID, len(series))
	for i, e := range series {
		ids[i] = e.ID
		for _, date := range e.skipped {
			skips.Add(e.ID.String(), timeCell(date))
		}
	}
	batch.Queue(`DELETE FROM event_skips WHERE event_id = ANY ($1)`, ids)
	skips.Insert(batch, v.p.Workspace.ID)
}

func idCell(id uuid.UUID) string {
	if id == uuid.Nil {
		return ""
	}
	return id.String()
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
