package search

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
)

// MaxQueryBytes is the length of the longest query.
const MaxQueryBytes = 1000

// GroupSize is how many matches a search in groups ranks together.
const GroupSize = 1000

// Query asks for one page of the entries that have every word of Text, or a word that starts with it.
type Query struct {
	Text string
	// Containers are those that the caller may see. No others are searched.
	Containers    []uuid.UUID
	Limit, Offset int
	// InGroups is for the containers of files. It ranks GroupSize matches at a time, starting with
	// those that have every word in their title, so a page of a common word does not read them all.
	InGroups bool
}

// Hit is an entry that matched.
type Hit struct {
	ID, Container  uuid.UUID
	Title, Snippet string
	// Grouped says that the search had more than one group.
	Grouped bool
}

// Check refuses a query that is too long.
func Check(query string) error {
	if len(query) > MaxQueryBytes {
		return fault.New(fault.TooLarge, "A search is at most %d bytes long.", MaxQueryBytes).Expecting("a few distinctive words.")
	}
	return nil
}

// Find returns the best matches first: title before body, whole word before prefix, short title before long.
func Find(ctx context.Context, database *db.DB, workspace uuid.UUID, q Query) ([]Hit, error) {
	if err := Check(q.Text); err != nil {
		return nil, err
	}
	words := queryWords(q.Text)
	if len(words) == 0 || len(q.Containers) == 0 {
		return nil, nil
	}
	const arguments = `$1::text::tsquery, $2::text::tsquery, $3::text::tsquery, $4, $5, $6`
	tag, from := tagOf(workspace), `*, false FROM ranked_search(`+arguments+`)`
	if q.InGroups {
		from = fmt.Sprintf(`* FROM grouped_search(%s, %d)`, arguments, GroupSize)
	}
	var hits []Hit
	err := database.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, `SELECT `+from,
			tsquery(tag, words, ":*", "&"), tsquery(tag, words, ":*", "|"), tsquery(tag, words, "", "|"), q.Containers, q.Limit, q.Offset,
		).Query(func(rows pgx.Rows) error {
			var hit Hit
			var body string
			_, err := pgx.ForEachRow(rows, []any{&hit.ID, &hit.Container, &hit.Title, &body, &hit.Grouped}, func() error {
				hit.Snippet = snippet(body, words)
				hits = append(hits, hit)
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	return hits, nil
}

// Filter is SQL for a list that keeps its own order, and only narrows itself by words.
type Filter struct{ matching, container string }

// NewFilter returns the filter for the entries of one container that have every word of text, or a word that
// starts with it. bind adds an argument to the statement, and returns its placeholder.
func NewFilter(workspace, container uuid.UUID, text string, bind func(any) string) Filter {
	return Filter{matching: bind(tsquery(tagOf(workspace), queryWords(text), ":*", "&")) + "::text::tsquery", container: bind(container)}
}

// Holds is whether the entry with an id matches. It costs one look-up, however many others do.
func (f Filter) Holds(id string) string {
	return `(SELECT words @@ ` + f.matching + ` FROM search_entries WHERE workspace_id = current_workspace() AND id = ` + id + `)`
}

// IDs is a table of every match. It costs nothing for the entries that do not.
func (f Filter) IDs() string { return `matching_entries(` + f.matching + `, ` + f.container + `)` }

func tsquery(tag string, words []string, suffix, operator string) string {
	var query strings.Builder
	for i, word := range words {
		if i > 0 {
			query.WriteString(operator)
		}
		writeLexeme(&query, tag, word, suffix)
	}
	return query.String()
}
