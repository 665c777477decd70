// Package search is the one full-text index of a workspace.
//
// Text is split into words here and not in Postgres, so that results do not
// depend on the database's locale or on an extension.
package search

import (
	"encoding/base64"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Entry is one thing that can be found.
type Entry struct {
	ID uuid.UUID
	// Container decides who may see the entry. For a record it is the object.
	Container uuid.UUID
	Title     string
	Body      string
	// Aliases are found but never shown, such as a phone number without its spaces.
	Aliases []string
}

var entryColumns = []db.Column{
	{Name: "id", Type: "uuid"},
	{Name: "container_id", Type: "uuid"},
	{Name: "title", Type: "text"},
	{Name: "words", Type: "tsvector"},
	{Name: "body", Type: "text"},
}

// Add queues entries that are not in the index yet.
func Add(batch *pgx.Batch, workspace uuid.UUID, entries []Entry) {
	bulkOf(workspace, entries).Insert(batch, workspace)
}

// Replace queues entries that may be in the index already.
func Replace(batch *pgx.Batch, workspace uuid.UUID, entries []Entry) {
	bulkOf(workspace, entries).Replace(batch, workspace)
}

// Remove queues the removal of one entry.
func Remove(batch *pgx.Batch, workspace, id uuid.UUID) {
	batch.Queue(`DELETE FROM search_entries WHERE workspace_id = $1 AND id = $2`, workspace, id)
}

func bulkOf(workspace uuid.UUID, entries []Entry) *db.Bulk {
	rows, tag := db.NewBulk("search_entries", entryColumns), tagOf(workspace)
	for _, e := range entries {
		rows.Add(e.ID.String(), e.Container.String(), e.Title, e.vector(tag), e.Body)
	}
	return rows
}

// tagOf returns the mark that starts each of a workspace's words. It gives the
// workspace its own part of the index, so a large neighbour does not slow it.
func tagOf(workspace uuid.UUID) string { return base64.RawURLEncoding.EncodeToString(workspace[13:]) }

// vector returns the entry's words as a tsvector, with the title's weighted highest.
func (e Entry) vector(tag string) string {
	var vector strings.Builder
	for _, word := range indexWords(e.Title) {
		writeLexeme(&vector, tag, word, ":1A ")
	}
	for _, word := range fitting(indexWords(e.Body + "\n" + strings.Join(e.Aliases, "\n"))) {
		writeLexeme(&vector, tag, word, " ")
	}
	if vector.Len() == 0 {
		return " " // no words, which is not NULL
	}
	return vector.String()
}

// fitting drops the repeats from a long list of words, and then any that Postgres's megabyte for a tsvector would not hold.
func fitting(words []string) []string {
	const roomBytes, tagBytes = 900_000, 4
	if len(words) <= roomBytes/(maxWordBytes+tagBytes) {
		return words
	}
	kept, seen, room := words[:0], map[string]bool{}, roomBytes
	for _, word := range words {
		if !seen[word] && room > 0 {
			kept, seen[word], room = append(kept, word), true, room-len(word)-tagBytes
		}
	}
	return kept
}

func writeLexeme(to *strings.Builder, tag, word, suffix string) {
	to.WriteByte('\'')
	to.WriteString(tag)
	to.WriteString(strings.ReplaceAll(word, "'", "''")) // a word never holds a backslash
	to.WriteByte('\'')
	to.WriteString(suffix)
}
