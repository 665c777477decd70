package search

import (
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Post is an entry that is found newest first, such as a chat message. Its ID holds its time.
type Post struct {
	ID, Container, Author uuid.UUID
	Text                  string
}

// Posts have their own part of the index, so that years of talk do not slow a search for records.
// No word starts with either mark. The first is also the title of every post, which newest_search looks for.
const postMark, authorMark = "#", "@"

// PutPosts queues posts that may be in the index already.
func PutPosts(batch *pgx.Batch, workspace uuid.UUID, posts ...Post) {
	rows, tag := db.NewBulk("search_entries", entryColumns), tagOf(workspace)
	for _, post := range posts {
		rows.Add(post.ID.String(), post.Container.String(), postMark, Entry{Body: post.Text}.vector(tag+postMark)+authorLexeme(tag, post.Author), "")
	}
	rows.Replace(batch, workspace)
}

func authorLexeme(tag string, author uuid.UUID) string {
	var lexeme strings.Builder
	writeLexeme(&lexeme, tag+authorMark, hex.EncodeToString(author[:]), "")
	return lexeme.String()
}

// PostQuery asks for the newest posts that have every word of Text, or a word that starts with it.
type PostQuery struct {
	Text string
	// Containers are those that the caller may see. No others are searched.
	Containers []uuid.UUID
	// Author is the nil id for anyone.
	Author uuid.UUID
	// Before is above the id of every post that is wanted.
	Before uuid.UUID
	Limit  int
}

// FindPosts returns the ids that q asks for, newest first.
func FindPosts(tx *db.Tx, workspace uuid.UUID, q PostQuery) (ids []uuid.UUID, err error) {
	if err := Check(q.Text); err != nil {
		return nil, err
	}
	words, tag := queryWords(q.Text), tagOf(workspace)
	if len(words) == 0 || len(q.Containers) == 0 {
		return nil, nil
	}
	matching := tsquery(tag+postMark, words, ":*", "&")
	if q.Author != uuid.Nil {
		matching += "&" + authorLexeme(tag, q.Author)
	}
	err = tx.Batch(func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, `SELECT newest_search($1::text::tsquery, $2, $3, $4)`, matching, q.Containers, q.Before, q.Limit).
			QueryRow(func(row pgx.Row) error { return row.Scan(&ids) })
	})
	return ids, err
}
