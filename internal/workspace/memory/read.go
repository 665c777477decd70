package memory

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// Heading is a page without its entries.
type Heading struct {
	Page

	Title string
	// Object is the name of a record's object.
	Object    string
	Count     int
	UpdatedAt time.Time
}

// Contents is a page with its entries, newest first. There may be fewer than Count if a limit was asked for.
type Contents struct {
	Heading

	Entries  []Entry
	Editable bool
}

// Entry is one thing to remember.
type Entry struct {
	ID        uuid.UUID
	Text      string
	Version   int
	UpdatedAt time.Time
	// UpdatedBy is a member's name, or empty if the reader may not know it.
	UpdatedBy string
	// Proposed is set if it began as an assistant's proposal.
	Proposed bool
}

var errNoTopic = fault.New(fault.NotFound, "There is no such topic.").Then("read memory:*")

const entryColumns = `e.id, e.text, e.version, e.updated_at, e.updated_by, e.credential_id IS NOT NULL,
	coalesce((SELECT m.name FROM members m WHERE m.workspace_id = $1 AND m.id = e.updated_by), '')`

func scanEntry(p access.Principal, row pgx.Row, rest ...any) (e Entry, err error) {
	var editor uuid.UUID
	err = row.Scan(append([]any{&e.ID, &e.Text, &e.Version, &e.UpdatedAt, &editor, &e.Proposed, &e.UpdatedBy}, rest...)...)
	e.UpdatedBy = nameFor(p, editor, e.UpdatedBy)
	return e, err
}

// heading returns that of a page with no entries. The title is a record's or a topic's.
func heading(p access.Principal, page Page, title, object string) Heading {
	switch page.Kind {
	case Workspace:
		title = p.Workspace.Name
	case Member:
		title = p.Member.Name
	case Record, Topic:
	}
	return Heading{Page: page, Title: cmp.Or(title, "Untitled"), Object: object}
}

// Read returns a whole page. A record's is refused as the record would be, and a topic exists while it has an entry.
func (s *Service) Read(ctx context.Context, p access.Principal, page Page) (Contents, error) {
	if err := requireReader(p); err != nil {
		return Contents{}, err
	}
	var title, object string
	if page.Kind == Record {
		r, err := s.records.Get(ctx, p, page.Record)
		if err != nil {
			return Contents{}, err
		}
		title, object = r.Title, r.Object.Name
	}
	var entries []Entry
	var topic string
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT `+entryColumns+`, e.topic_name FROM memory_entries e WHERE `+onPage+` ORDER BY e.id DESC`, page.key(p)...).
			Query(func(rows pgx.Rows) (err error) {
				entries, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Entry, error) { return scanEntry(p, row, &topic) })
				return err
			})
	})
	switch {
	case err != nil:
		return Contents{}, fmt.Errorf("read a memory page: %w", err)
	case page.Kind == Topic && len(entries) == 0:
		return Contents{}, errNoTopic
	}
	contents := Contents{Heading: heading(p, page, cmp.Or(title, topic), object), Entries: entries, Editable: page.mayEdit(p, object)}
	contents.Count = len(entries)
	return contents, nil
}

const newestOfRecords = `
SELECT ` + entryColumns + `, e.subject_id, e.total FROM unnest($2::uuid[]) wanted(id), LATERAL (
	SELECT *, count(*) OVER () AS total FROM memory_entries
	WHERE workspace_id = $1 AND kind = 'record' AND subject_id = wanted.id ORDER BY id DESC LIMIT $3
) e ORDER BY e.id DESC`

// OfRecords returns the page of each record, with at most limit entries, in one round trip.
func (s *Service) OfRecords(ctx context.Context, p access.Principal, records record.Found, limit int) (map[uuid.UUID]Contents, error) {
	pages := make(map[uuid.UUID]Contents, len(records))
	var ids []uuid.UUID
	for id, r := range records {
		if page := RecordPage(id); r.TrashedAt == nil && p.Can(access.Read, r.Object.Name) {
			pages[id], ids = Contents{Heading: heading(p, page, r.Title, r.Object.Name), Editable: page.mayEdit(p, r.Object.Name)}, append(ids, id)
		}
	}
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(newestOfRecords, p.Workspace.ID, ids, limit).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				var id uuid.UUID
				var total int
				entry, err := scanEntry(p, rows, &id, &total)
				if err != nil {
					return err
				}
				page := pages[id]
				page.Entries, page.Count = append(page.Entries, entry), total
				pages[id] = page
			}
			return rows.Err()
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the records' memory: %w", err)
	}
	return pages, nil
}

// visible follows a FROM whose e has the columns of a page. It keeps those that member $2 may read, given the objects $3.
const visible = `
LEFT JOIN LATERAL (
	SELECT title, object_id FROM records
	WHERE e.kind = 'record' AND workspace_id = $1 AND id = e.subject_id AND trashed_at IS NULL LIMIT 1
) r ON true
WHERE CASE e.kind WHEN 'member' THEN e.subject_id = $2 WHEN 'record' THEN r.object_id = ANY ($3) ELSE true END`

const headingColumns = `e.kind, e.subject_id, e.topic, coalesce(r.title, e.topic_name), r.object_id`

func (seen sight) scanHeading(ctx context.Context, p access.Principal, row pgx.Row, rest ...any) (Heading, error) {
	var page Page
	var title string
	var subject, object uuid.UUID
	err := row.Scan(append([]any{&page.Kind, &subject, &page.Topic, &title, &object}, rest...)...)
	if page.Kind == Record {
		page.Record = subject
		audit.Touch(ctx, seen.names[object])
	}
	return heading(p, page, title, seen.names[object]), err
}

// The inner order lets the limit stop the look-ups of records early.
const listPages = `
SELECT ` + headingColumns + `, e.entries, e.updated_at FROM (
	SELECT array_position('{workspace,member,topic,record}', kind) AS place, kind, subject_id, topic,
	       min(topic_name) AS topic_name, count(*) AS entries, max(updated_at) AS updated_at
	FROM memory_entries WHERE workspace_id = $1 AND kind = ANY ($4) GROUP BY kind, subject_id, topic
	ORDER BY place, topic, updated_at DESC, subject_id
) e` + visible + `
ORDER BY e.place, e.topic, e.updated_at DESC, e.subject_id LIMIT $5 OFFSET $6`

// Pages lists the pages of the given kinds that have entries and that p may read: the
// workspace's, p's own, the topics by name, and then the records', last changed first.
func (s *Service) Pages(ctx context.Context, p access.Principal, limit, offset int, kinds ...Kind) (pages []Heading, err error) {
	seen, err := s.readSight(ctx, p)
	if err != nil {
		return nil, err
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(listPages, p.Workspace.ID, p.Member.ID, seen.readable, kinds, limit, offset).Query(func(rows pgx.Rows) (err error) {
			pages, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Heading, error) {
				var count int
				var updated time.Time
				h, err := seen.scanHeading(ctx, p, row, &count, &updated)
				h.Count, h.UpdatedAt = count, updated
				return h, err
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list memory pages: %w", err)
	}
	return pages, nil
}
