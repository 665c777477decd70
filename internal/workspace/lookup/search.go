package lookup

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

const (
	// MaxHits is the largest limit of a Search.
	MaxHits    = 100
	titleBytes = 300
	// everything, as the text of a search, lists the kinds that are short enough to list.
	everything = "*"
)

// Search asks for the things that have every word of Text.
type Search struct {
	Text string
	// Kinds default to records, documents and, unless Objects are named, memory, and members by their name or whole address.
	Kinds   []ref.Kind
	Objects []string
	Limit   int    `json:"-"`
	Cursor  string `json:"-"`
}

// Hits is one page of a search, best first.
type Hits struct {
	Hits       []jsontext.Value `json:"hits"`
	NextCursor string           `json:"next_cursor,omitzero"`
}

// source gives one page of the hits of one kind, or of several.
type source func(context.Context, access.Principal, record.Search) ([]record.Hit, error)

// searchPlace is where a hit stands: in which source, and after how many of its hits.
type searchPlace struct {
	Source uint8  `json:"s"`
	Offset uint32 `json:"o"`
}

// sources are in the order of their hits. One is not asked while those before it fill the page.
func (s *Service) sources(q Search) []source {
	sources := []source{func(ctx context.Context, p access.Principal, page record.Search) ([]record.Hit, error) {
		few, err := s.searchFew(ctx, p, q, page.Offset+page.Limit)
		return few[min(page.Offset, len(few)):], err
	}}
	ranked := []ref.Kind{ref.Record, ref.Document}
	if len(q.Kinds) > 0 {
		ranked = slices.DeleteFunc(append(ranked, ref.File), func(kind ref.Kind) bool { return !slices.Contains(q.Kinds, kind) })
	}
	if len(ranked) > 0 {
		sources = append(sources, func(ctx context.Context, p access.Principal, page record.Search) ([]record.Hit, error) {
			page.Kinds = ranked
			return s.records.Search(ctx, p, page)
		})
	}
	if len(q.Kinds)+len(q.Objects) == 0 || slices.Contains(q.Kinds, ref.Memory) {
		sources = append(sources, s.memory.Search)
	}
	return sources
}

// Search finds members, schemas and guides, then records with their documents, and then memory.
func (s *Service) Search(ctx context.Context, p access.Principal, q Search) (Hits, error) {
	if q.Limit < 1 || q.Limit > MaxHits {
		return Hits{}, tooMany("hits as the limit", MaxHits)
	}
	place, err := cursor.Decode[searchPlace](q, q.Cursor)
	if err != nil {
		return Hits{}, err
	}
	if err := search.Check(q.Text); err != nil {
		return Hits{}, err
	}
	var hits []record.Hit
	var places []searchPlace
	for sources := s.sources(q); int(place.Source) < len(sources) && len(hits) <= q.Limit; place = (searchPlace{Source: place.Source + 1}) {
		found, err := sources[place.Source](ctx, p, record.Search{Text: q.Text, Objects: q.Objects, Limit: q.Limit + 1 - len(hits), Offset: int(place.Offset)})
		if err != nil {
			return Hits{}, err
		}
		for _, hit := range found {
			hits, places = append(hits, hit), append(places, place)
			place.Offset++
		}
	}

	page := Hits{Hits: fit(hits[:min(len(hits), q.Limit)], func(hit record.Hit) record.Hit {
		hit.Title = cursor.Shorten(hit.Title, titleBytes)
		return hit
	})}
	if len(page.Hits) < len(hits) {
		page.NextCursor, err = cursor.Encode(q, places[len(page.Hits)])
	}
	return page, err
}

func (q Search) matches(text string) bool {
	return q.Text == everything || search.Matches(q.Text, text)
}

// searchFew is complete and in order only as far as its first wanted hits.
func (s *Service) searchFew(ctx context.Context, p access.Principal, q Search, wanted int) (hits []record.Hit, err error) {
	if slices.Contains(q.Kinds, ref.User) || len(q.Kinds)+len(q.Objects) == 0 && p.May(access.ReadPeople) {
		if hits, err = s.searchMembers(ctx, p, q, wanted); err != nil {
			return nil, err
		}
	}
	if slices.Contains(q.Kinds, ref.Schema) {
		objects, err := s.records.Objects(ctx, p)
		if err != nil {
			return nil, err
		}
		hits = append(hits, searchObjects(objects, q)...)
	}
	if slices.Contains(q.Kinds, ref.Guide) {
		for _, guide := range Guides() {
			if q.matches(guide.Ref.Name + " " + guide.Title + " " + guide.Text) {
				hits = append(hits, record.Hit{ID: guide.Ref, Title: guide.Title, Snippet: cursor.Shorten(guide.Text, titleBytes)})
			}
		}
	}
	return hits, nil
}

// searchMembers takes a part of an address only when asked for users: a search
// for the team's own company would otherwise start with the whole team.
func (s *Service) searchMembers(ctx context.Context, p access.Principal, q Search, wanted int) (hits []record.Hit, err error) {
	asked := account.PeopleQuery{Words: search.Prefixes(q.Text), OrAddress: len(q.Kinds) > 0 || strings.Index(q.Text, "@") > 0, Limit: 2*wanted + 1}
	if len(asked.Words) == 0 && q.Text != everything {
		return nil, p.RequirePermission(access.ReadPeople)
	}
	// Postgres finds each prefix anywhere in a word, so it may take several turns to find enough at the start of one.
	for ; len(hits) < wanted; asked.Limit *= 8 {
		people, err := s.accounts.PeopleMatching(ctx, p, asked)
		if err != nil {
			return nil, err
		}
		more := len(people) == asked.Limit
		if more {
			people, asked.From = people[:len(people)-1], people[len(people)-1].ID
		}
		for _, person := range people {
			text := person.Name
			if asked.OrAddress {
				text += " " + person.Email
			}
			if q.matches(text) {
				hits = append(hits, record.Hit{ID: ref.ToUser(person.ID), Title: person.Name, Snippet: person.Email})
			}
		}
		if !more {
			break
		}
	}
	return hits, nil
}

func searchObjects(objects []*record.Object, q Search) []record.Hit {
	var hits []record.Hit
	for _, object := range objects {
		names := make([]string, len(object.Attributes))
		for i, a := range object.Attributes {
			names[i] = a.Name
		}
		if attributes := strings.Join(names, ", "); q.matches(object.Name + " " + object.Label + " " + attributes) {
			hits = append(hits, record.Hit{
				ID: ref.Ref{Kind: ref.Schema, Name: object.Name}, Object: object.Name, Title: object.Label, Snippet: cursor.Shorten(attributes, titleBytes),
			})
		}
	}
	return hits
}
