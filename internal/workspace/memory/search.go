package memory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// matchBatch is how many entries are matched at a time. Several may be on one page, and some on that of a record in the trash.
const matchBatch = 300

// containerOf returns the part of the search index for the pages of a workspace, a member or an object.
func containerOf(owner uuid.UUID) uuid.UUID { return uuid.NewSHA1(owner, []byte("memory")) }

// index leaves out a record's title, which changes without its page.
func index(batch *pgx.Batch, p access.Principal, page Page, about subject, id uuid.UUID, text string) {
	owner := p.Workspace.ID
	switch page.Kind {
	case Member:
		owner = p.Member.ID
	case Record:
		owner = about.object.ID
	case Workspace, Topic:
	}
	search.Replace(batch, p.Workspace.ID, []search.Entry{{ID: id, Container: containerOf(owner), Title: cmp.Or(page.slug(), " "), Body: text}})
}

// erasing returns the statement that deletes the entries that meet a condition, from the search index too.
func erasing(condition string) string {
	return `WITH gone AS (DELETE FROM memory_entries WHERE ` + condition + ` RETURNING workspace_id, id)
		DELETE FROM search_entries s USING gone WHERE s.workspace_id = gone.workspace_id AND s.id = gone.id`
}

// Search returns the pages with an entry that has every word of the text, best first.
// If it names objects, only their records' pages are searched.
func (s *Service) Search(ctx context.Context, p access.Principal, q record.Search) ([]record.Hit, error) {
	seen, err := s.readSight(ctx, p)
	if err != nil {
		return nil, err
	}
	query := search.Query{Text: q.Text, Limit: matchBatch}
	if query.Containers, err = s.containers(ctx, p, seen, q.Objects); err != nil {
		return nil, err
	}
	var hits []record.Hit
	for listed := map[Page]bool{}; len(hits) < q.Offset+q.Limit; query.Offset += matchBatch {
		matches, err := search.Find(ctx, s.db, p.Workspace.ID, query)
		if err != nil {
			return nil, err
		}
		pages, err := s.pagesOf(ctx, p, seen, matches)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if h, ok := pages[match.ID]; ok && !listed[h.Page] {
				listed[h.Page], hits = true, append(hits, record.Hit{ID: h.Ref(), Object: h.Object, Title: "Memory: " + h.Title, Snippet: match.Snippet})
			}
		}
		if len(matches) < matchBatch {
			break
		}
	}
	return hits[min(q.Offset, len(hits)):min(q.Offset+q.Limit, len(hits))], nil
}

func (s *Service) containers(ctx context.Context, p access.Principal, seen sight, objects []string) (containers []uuid.UUID, err error) {
	var owners []uuid.UUID
	if len(objects) == 0 {
		owners = append([]uuid.UUID{p.Workspace.ID, p.Member.ID}, seen.readable...)
	}
	for _, name := range objects {
		object, err := s.records.Object(ctx, p, name)
		if err != nil {
			return nil, err
		}
		owners = append(owners, object.ID)
	}
	for _, owner := range owners {
		containers = append(containers, containerOf(owner))
	}
	return containers, nil
}

// pagesOf returns the page of each match that p may read, by entry.
func (s *Service) pagesOf(ctx context.Context, p access.Principal, seen sight, matches []search.Hit) (map[uuid.UUID]Heading, error) {
	pages := make(map[uuid.UUID]Heading, len(matches))
	if len(matches) == 0 {
		return pages, nil
	}
	ids := make([]uuid.UUID, len(matches))
	for i, match := range matches {
		ids[i] = match.ID
	}
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT `+headingColumns+`, e.id FROM memory_entries e`+visible+` AND e.workspace_id = $1 AND e.id = ANY ($4)`,
			p.Workspace.ID, p.Member.ID, seen.readable, ids,
		).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				var id uuid.UUID
				h, err := seen.scanHeading(ctx, p, rows, &id)
				if err != nil {
					return err
				}
				pages[id] = h
			}
			return rows.Err()
		})
	})
	if err != nil {
		return nil, fmt.Errorf("search memory: %w", err)
	}
	return pages, nil
}
