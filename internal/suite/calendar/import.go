package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/ical"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// MaxImportedSeries is the most series in one file that still recur. Each is read for every question about its member.
const MaxImportedSeries = 2000

// Imported counts what an import did. A series counts once.
type Imported struct {
	Added, Updated, Unchanged, Removed int
	// Problems are the events that were left out.
	Problems []ical.Problem
}

// Import puts the events of an iCalendar file on the calendar of p's member alone: nobody is invited. An event
// that an earlier import brought is updated if the file has changed it. With prune, those that came from a
// calendar of the same name and are not in the file are removed.
func (s *Service) Import(ctx context.Context, p access.Principal, file []byte, prune bool) (Imported, error) {
	owner := ical.Owner{Now: s.Now()}
	err := s.write(ctx, p, func(v *Visit) error {
		self, err := v.People.Called(people.Me)
		if owner.Zone = v.Zone; len(self) > 0 {
			owner.Email = self[0].Email
		}
		return err
	}, people.Me)
	if err != nil {
		return Imported{}, err
	}
	events, problems, err := ical.Read(ctx, file, owner)
	if err != nil {
		return Imported{}, err
	}
	running := 0
	for _, e := range events {
		if e.Series.Rule != "" && (e.Series.Last.IsZero() || e.Series.Last.After(owner.Now)) {
			running++
		}
	}
	if running > MaxImportedSeries {
		return Imported{}, fault.New(fault.TooLarge, "The file has %d series that still recur, and may have %d.", running, MaxImportedSeries)
	}
	for i, problem := range problems {
		problems[i].Title = oneLine(problem.Title, MaxTitle)
	}
	in := importer{Imported: Imported{Problems: problems}}
	err = s.write(ctx, p, func(v *Visit) error {
		in.Visit = v
		if err := in.run(events, prune); err != nil {
			return fmt.Errorf("import a calendar: %w", err)
		}
		return audit.Append(v.Tx, p, audit.Change{Action: "calendar.import"})
	})
	return in.Imported, err
}

type importer struct {
	*Visit
	Imported

	// earlier is what previous imports brought and this file has not yet named, by key.
	earlier map[uuid.UUID]Event
	// own are the ids of the events that came back from Postern's feed.
	own               map[uuid.UUID]bool
	rows, withSkips   []Event
	replaced, removed []uuid.UUID
}

func (in *importer) run(events []ical.Event, prune bool) error {
	if err := in.load(events); err != nil {
		return err
	}
	pruned := map[string]bool{}
	for _, e := range events {
		pruned[sourceOf(e)] = prune
	}
	events, err := in.join(events, pruned)
	if err != nil {
		return err
	}
	whole := map[uuid.UUID]bool{} // the keys of the file's events, and whether each could be read
	for _, e := range events {
		in.plan(e)
		whole[keyOf(e.UID, 0)] = tooLong(e) == ""
	}
	for _, e := range events {
		in.removed = append(in.removed, in.takeParts(e.UID, e.Part+1)...) // the series has fewer now
	}
	for _, problem := range in.Problems {
		delete(in.earlier, keyOf(problem.UID, 0)) // the file still has it
		in.takeParts(problem.UID, 1)
		whole[keyOf(problem.UID, 0)] = false
	}
	for _, e := range in.earlier {
		// An occurrence that stood alone gives way to its series.
		if superseded, named := whole[e.origin.series]; superseded || !named && pruned[e.origin.source] {
			in.removed = append(in.removed, e.ID)
		}
	}
	in.Removed += len(in.removed)
	return in.Tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM events WHERE id = ANY ($1) FOR NO KEY UPDATE`, in.replaced)
		batch.Queue(`DELETE FROM events WHERE series_id = ANY ($1)`, in.replaced)
		batch.Queue(`DELETE FROM events WHERE id = ANY ($1)`, in.removed)
		in.save(batch, in.rows...)
		in.saveSkips(batch, in.withSkips...)
	})
}

// takeParts takes the parts of a series, from one on, out of earlier.
func (in *importer) takeParts(uid string, from int) (ids []uuid.UUID) {
	for part := from; ; part++ {
		key := keyOf(uid, part)
		e, ok := in.earlier[key]
		if !ok {
			break
		}
		delete(in.earlier, key)
		ids = append(ids, e.ID)
	}
	return ids
}

func (in *importer) load(events []ical.Event) error {
	var fed, own []uuid.UUID
	for _, e := range events {
		if id := idInFeed(e.UID); id != uuid.Nil {
			fed = append(fed, id)
		}
	}
	in.earlier, in.own = map[uuid.UUID]Event{}, map[uuid.UUID]bool{}
	err := in.Tx.Batch(func(batch *pgx.Batch) {
		member := in.p.Member.ID
		batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "calendar import "+member.String())
		batch.Queue(`SELECT id, import_key, import_digest, import_series, coalesce(import_source, ''), version, attendee_ids
			FROM events WHERE organizer_id = $1 AND import_key IS NOT NULL`, member).
			Query(func(rows pgx.Rows) error {
				var e Event
				_, err := pgx.ForEachRow(rows, []any{&e.ID, &e.origin.key, &e.origin.digest, &e.origin.series, &e.origin.source, &e.Version, &e.Attendees}, func() error {
					in.earlier[e.origin.key] = e
					return nil
				})
				return err
			})
		batch.Queue(`SELECT ARRAY(SELECT event_id FROM agendas WHERE event_id = ANY ($1) AND member_id = $2)`, fed, member).
			QueryRow(func(row pgx.Row) error { return row.Scan(&own) })
	})
	for _, id := range own {
		in.own[id] = true
	}
	return err
}

func (in *importer) plan(read ical.Event) {
	key := keyOf(read.UID, read.Part)
	earlier, known := in.earlier[key]
	delete(in.earlier, key)
	from := origin{key: key, digest: digest(fingerprint(read)), source: sourceOf(read)}
	if read.Lone != nil {
		from.series = keyOf(read.Lone.SeriesUID, 0)
	}
	switch reason := tooLong(read); {
	case read.Cancelled:
		if known {
			in.removed = append(in.removed, earlier.ID)
		}
		return
	case reason != "":
		in.Problems = append(in.Problems, ical.Problem{Title: oneLine(read.Title, MaxTitle), Reason: reason})
		return
	case known && earlier.origin == from, in.own[idInFeed(read.UID)]:
		in.Unchanged++
		return
	case known:
		in.Updated++
		in.replaced = append(in.replaced, earlier.ID)
	default:
		in.Added++
		earlier.ID = db.NewID()
	}
	e := in.convert(read, from)
	e.ID, e.Version, e.Attendees = earlier.ID, earlier.Version, earlier.Attendees
	if in.rows = append(in.rows, e); known || len(e.skipped) > 0 {
		in.withSkips = append(in.withSkips, e)
	}
	for _, exception := range read.Exceptions {
		x := in.convert(exception, origin{digest: from.digest, source: from.source})
		x.ID, x.SeriesID, x.Occurrence, x.Attendees = db.NewID(), e.ID, exception.Replaces, e.Attendees
		in.rows = append(in.rows, x)
	}
}

func tooLong(e ical.Event) string {
	switch length := e.End.Sub(e.Start); {
	case length < 0 || length > MaxDays*when.Day:
		return fmt.Sprintf("it lasts more than %d days", MaxDays)
	case e.Series.Rule != "" && length > MaxRecurringDays*when.Day:
		return fmt.Sprintf("it recurs, and lasts more than %d days", MaxRecurringDays)
	case slices.ContainsFunc(e.Exceptions, func(x ical.Event) bool { return tooLong(x) != "" }):
		return "one of its occurrences has an impossible length"
	}
	return ""
}

func (in *importer) convert(read ical.Event, from origin) Event {
	e := Event{
		Organizer: in.p.Member.ID, Title: cmp.Or(oneLine(read.Title, MaxTitle), "(No title)"), Location: oneLine(read.Location, MaxLocation),
		Description: label.Clip(printable(read.Description), MaxDescription-1), Start: read.Start, End: read.End, Zone: read.Start.Location(), AllDay: read.AllDay,
		Busy: !read.Free, Series: read.Series, skipped: read.Skipped, origin: from,
	}
	// Only a series depends on its zone. Any other event that came in UTC is shown in its member's.
	if e.AllDay || e.Zone == time.UTC && !e.IsSeries() {
		e.Zone = in.Zone
	}
	return e
}

func sourceOf(e ical.Event) string { return oneLine(e.Calendar, MaxTitle) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, text)
}

func oneLine(text string, limit int) string {
	return label.Clip(strings.Join(strings.Fields(printable(text)), " "), limit-1)
}

// fingerprint differs for two readings of an event if anything that is kept of it does.
func fingerprint(e ical.Event) string {
	var text strings.Builder
	for _, part := range append([]ical.Event{e}, e.Exceptions...) {
		fmt.Fprintf(&text, "%q %q %q %d %d %s %t %t %s %v %d\n", part.Title, part.Description, part.Location, part.Start.Unix(), part.End.Unix(),
			part.Start.Location(), part.AllDay, part.Free, part.Series.Rule, part.Skipped, part.Replaces.Unix())
	}
	return text.String()
}

func keyOf(uid string, part int) uuid.UUID { return digest(fmt.Sprint(part, " ", uid)) }

func digest(text string) uuid.UUID { return uuid.NewSHA1(uuid.Nil, []byte(text)) }
