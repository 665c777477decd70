package document

import (
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// snippetBytes is how much of a text a snippet can come from. The rest is found all the same.
const snippetBytes = 100_000

// index brings search up to date after a change to an item, whose document is locked.
// A document is found by its title and by its files' names and texts, and a file by its own.
func index(tx *db.Tx, changed Item) error {
	d := changed.Document
	texts, err := textsOf(tx, d)
	if err != nil {
		return err
	}
	var entries []search.Entry
	var gone []uuid.UUID
	var names, bodies []string
	for _, item := range d.items() {
		switch {
		case item.checkLive() != nil:
			gone = append(gone, item.Ref().ID)
		case item.File != nil:
			if item.File.Name != d.Title {
				names = append(names, item.File.Name)
			}
			bodies = append(bodies, texts[item.File.ID])
			if changed.File == nil || changed.File == item.File {
				entries = append(entries, entryOf(item, texts[item.File.ID]))
			}
		}
	}
	if d.TrashedAt == nil {
		entries = append(entries, entryOf(Item{Document: d}, strings.Join(append(names, bodies...), "\n")))
	}
	return tx.Batch(func(batch *pgx.Batch) {
		for _, id := range gone {
			search.Remove(batch, d.workspace, id)
		}
		search.Replace(batch, d.workspace, entries)
	})
}

func textsOf(tx *db.Tx, d *Document) (map[uuid.UUID]string, error) {
	texts := map[uuid.UUID]string{}
	if d.TrashedAt != nil {
		return texts, nil
	}
	return texts, tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT id, content FROM files WHERE workspace_id = $1 AND document_id = $2 AND trashed_at IS NULL`, d.workspace, d.ID).
			Query(func(rows pgx.Rows) error {
				var id uuid.UUID
				var text string
				_, err := pgx.ForEachRow(rows, []any{&id, &text}, func() error {
					texts[id] = text
					return nil
				})
				return err
			})
	})
}

func entryOf(item Item, text string) search.Entry {
	r := item.Ref()
	entry := search.Entry{ID: r.ID, Container: item.Document.shelf(r.Kind), Title: item.Name(), Body: text}
	if len(text) > snippetBytes {
		cut := strings.LastIndexAny(text[:snippetBytes], " \n") + 1
		if cut < snippetBytes/2 {
			cut = len(strings.ToValidUTF8(text[:snippetBytes], ""))
		}
		entry.Body, entry.Aliases = text[:cut], []string{text[cut:]}
	}
	return entry
}

func (d *Document) shelf(kind ref.Kind) uuid.UUID {
	if d.hidden {
		return d.ID // which is no object's
	}
	return search.Shelf(d.object, kind)
}
