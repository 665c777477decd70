package main

import (
	"context"
	"errors"
	"strings"

	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// fileNumber keeps the ids of files apart from those of other rows in the search index.
const fileNumber = "(n + (1::bigint << 40))"

// Each file is alone in its document, on the record of the sample file $2.
var generateFiles = `
WITH made AS (
    SELECT ` + serialID(fileNumber) + ` AS id, ` + serialID("-n") + ` AS document,
           CASE WHEN n <= 20 THEN 'Narwhal ' WHEN n % 100 = 0 THEN 'Invoice ' ELSE 'Scan ' END || lpad(n::text, 7, '0') AS name
    FROM generate_series(1, $3::bigint) n
), blobs AS (
    INSERT INTO blobs (workspace_id, id, kept) SELECT $1, id, true FROM made
), documents AS (
    INSERT INTO documents (workspace_id, id, record_id, object_id, folder, title, version, created_at, updated_at)
    SELECT $1, made.document, d.record_id, d.object_id, '/', made.name, 1, now(), now()
    FROM made, documents d JOIN files f ON f.document_id = d.id WHERE f.id = $2
)
INSERT INTO files (workspace_id, id, document_id, name, mime_type, size, sha256, content_status, created_at)
SELECT $1, id, document, name, 'image/png', 0, '', 'no_text', now() FROM made`

var driveModule = module{
	name: "Drive",
	note: "A row is a file in a document of its own. A page has 20.",
	seed: func(ctx context.Context, f *filled) error {
		holder, err := f.create(ctx, "companies", 1, func(int) record.Values { return record.Values{"name": encode("Archive")} })
		if err != nil {
			return err
		}
		// Bytes without text, so that the entry is the same before and after their extraction.
		entry, err := f.Documents.Put(ctx, f.owner, document.Placement{Target: holder[0]}, document.Upload{Name: "sample", Content: strings.NewReader("\x00\x01")})
		if err != nil {
			return err
		}
		sample := entry.Files[0].ID.ID
		return errors.Join(
			f.exec(ctx, generateFiles, sample, f.rows),
			// In order, because a search ranks first the matches that are stored first.
			f.exec(ctx, cloneWords(`SELECT id, name FROM files WHERE id <> $2 ORDER BY id`), sample),
		)
	},
	calls: []moduleCall{fileCall("a word in 20 files", "Narwhal"), fileCall("a word in 1% of the files", "Invoice")},
}

func fileCall(name, word string) moduleCall {
	return moduleCall{
		name: name, tool: "drive_search_files", arguments: always(`{"query":"` + word + `"}`), field: "files",
		ids: `SELECT 'file:' || id FROM files WHERE workspace_id = $1 AND name LIKE '` + word + ` %' ORDER BY id LIMIT 20`,
	}
}
