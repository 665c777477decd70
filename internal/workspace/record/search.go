package record

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Search asks for the records that have every word of Text.
type Search struct {
	Text string
	// Objects limit the search. Without them it covers all that the principal may read.
	Objects []string
	// Kinds may add, or put in their place, the documents and files on those records.
	Kinds         []ref.Kind
	Limit, Offset int
	// InGroups is that of a search.Query, and needs Kinds to be files alone.
	InGroups bool
}

// Hit is a record that a search found.
type Hit struct {
	ID      ref.Ref `json:"id"`
	Object  string  `json:"object,omitzero"`
	Title   string  `json:"title"`
	Snippet string  `json:"snippet"`
	// Grouped is that of a search.Hit.
	Grouped bool `json:"-"`
}

// Search returns one page of matches, best first. Naming an object that p may not read is refused.
func (s *Service) Search(ctx context.Context, p access.Principal, q Search) ([]Hit, error) {
	objects, err := s.searched(ctx, p, q.Objects)
	if err != nil {
		return nil, err
	}
	query := search.Query{Text: q.Text, Limit: q.Limit, Offset: q.Offset, InGroups: q.InGroups}
	if len(q.Kinds) == 0 {
		q.Kinds = []ref.Kind{ref.Record}
	}
	shelves := map[uuid.UUID]Hit{} // what all the hits on one have in common
	for _, object := range objects {
		for _, kind := range q.Kinds {
			shelf := search.Shelf(object.ID, kind)
			query.Containers, shelves[shelf] = append(query.Containers, shelf), Hit{ID: ref.Ref{Kind: kind}, Object: object.Name}
		}
	}
	matches, err := search.Find(ctx, s.db, p.Workspace.ID, query)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(matches))
	for i, match := range matches {
		hits[i] = shelves[match.Container]
		hits[i].ID.ID, hits[i].Title, hits[i].Snippet, hits[i].Grouped = match.ID, match.Title, match.Snippet, match.Grouped
		audit.Touch(ctx, hits[i].Object)
	}
	return hits, nil
}

func (s *Service) searched(ctx context.Context, p access.Principal, names []string) ([]*Object, error) {
	if len(names) == 0 {
		return s.Objects(ctx, p)
	}
	objects := make([]*Object, len(names))
	for i, name := range names {
		var err error
		if objects[i], err = s.Object(ctx, p, name); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// isSearched leaves out links: their labels answer to other rights, and change without this record.
func (a *Attribute) isSearched() bool {
	return !a.IsLink() && a.Type != Checkbox && a.Type != Rating && !a.isTime()
}

func (r *row) searchEntry() search.Entry {
	entry := search.Entry{ID: r.id, Container: r.object.ID, Title: r.title()}
	var lines []string
	for _, a := range r.object.Attributes[1:] {
		if !a.isSearched() {
			continue
		}
		for _, item := range itemsOf(r.data[a.Name]) {
			lines = append(lines, a.display(item))
			if a.Type == Phone {
				entry.Aliases = append(entry.Aliases, phoneAliases(textOf(item))...)
			}
		}
	}
	entry.Body = strings.Join(lines, "\n")
	return entry
}

// phoneAliases are a number's digits, with and without a country code of any length.
func phoneAliases(number string) []string {
	digits := digitsOf(number)
	if !strings.Contains(number, "+") {
		return []string{digits}
	}
	return []string{digits, digits[1:], digits[2:], digits[3:]}
}
