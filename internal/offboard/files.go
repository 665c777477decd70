package offboard

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/blob"
)

// longestName leaves room for a number within the 255 bytes that disks allow.
const longestName = 200

const listFiles = `
SELECT f.id, f.size, f.name, ARRAY[CASE WHEN f.trashed_at IS NULL AND d.trashed_at IS NULL AND NOT d.hidden THEN 'files' ELSE 'trash' END,
       coalesce(o.name, ''), coalesce(r.title, '')] || array_remove(string_to_array(d.folder, '/'), ''), false
FROM files f JOIN documents d ON d.id = f.document_id LEFT JOIN records r ON r.id = d.record_id LEFT JOIN objects o ON o.id = d.object_id
UNION ALL SELECT id, original_size, filename, ARRAY['signed'], true FROM pdf_sessions WHERE state = 'signed'
ORDER BY 1`

type file struct {
	ID      uuid.UUID
	Size    int64
	Name    string
	Folders []string
	// Signed marks a PDF whose edits and signature follow its blob.
	Signed bool
}

// addFiles adds each file under its name, and an index from their ids to their paths.
func (a *archive) addFiles(ctx context.Context) error {
	var files []file
	err := a.db.TenantBatch(ctx, a.operator.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(listFiles).Query(func(rows pgx.Rows) (err error) {
			files, err = pgx.CollectRows(rows, pgx.RowToStructByPos[file])
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("list the files: %w", err)
	}
	for _, f := range files {
		for folder := f.folder(); folder != "."; folder = path.Dir(folder) {
			a.taken[strings.ToLower(folder)] = true
		}
	}
	var index bytes.Buffer
	for _, f := range files {
		entry := struct {
			ID   uuid.UUID `json:"id"`
			Path string    `json:"path"`
		}{f.ID, a.freePath(f)}
		content, err := a.open(ctx, f)
		if err == nil {
			err = a.add(entry.Path, content)
		}
		if err == nil {
			err = json.MarshalWrite(&index, entry)
		}
		if err != nil {
			return fmt.Errorf("export the file %s: %w", f.ID, err)
		}
		index.WriteByte('\n')
	}
	return a.add("data/paths.jsonl", &index)
}

func (a *archive) open(ctx context.Context, f file) (io.Reader, error) {
	workspace := a.operator.Workspace.ID
	original := blob.Blob{Workspace: workspace, ID: f.ID, Size: f.Size}.Open(ctx, a.db)
	if !f.Signed {
		return original, nil
	}
	var rest []byte
	err := a.db.TenantBatch(ctx, workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT s.appendix || g.appendix FROM pdf_sessions s JOIN pdf_signatures g ON g.session_id = s.id WHERE s.id = $1`, f.ID).
			QueryRow(func(row pgx.Row) error { return row.Scan(&rest) })
	})
	return io.MultiReader(original, bytes.NewReader(rest)), err
}

func (f file) folder() (folder string) {
	for _, name := range f.Folders {
		folder = path.Join(folder, safeName(name))
	}
	return folder
}

func (a *archive) freePath(f file) string {
	name := safeName(f.Name)
	ending := path.Ext(name)
	stem := path.Join(f.folder(), name)
	stem = strings.TrimSuffix(stem, ending)
	free := stem + ending
	for n := 2; a.taken[strings.ToLower(free)]; n++ {
		free = fmt.Sprintf("%s (%d)%s", stem, n, ending)
	}
	a.taken[strings.ToLower(free)] = true
	return free
}

// safeName makes a user's text one part of a path, which unpacks inside its folder on any system.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name)
	if ending := path.Ext(name); len(name) > longestName {
		if len(ending) > longestName/10 {
			ending = ""
		}
		name = strings.ToValidUTF8(name[:longestName-len(ending)], "") + ending
	}
	if name = strings.TrimRight(name, ". "); name == "" {
		return "_"
	}
	return name
}
