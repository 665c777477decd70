package document

import (
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Conditions on documents d, given a workspace and a list of ids.
const (
	onRecords = `d.record_id = ANY ($2)`
	// owning matches a document by its own id or by that of one of its files.
	owning = `d.id = ANY ($2::uuid[] || ARRAY(SELECT document_id FROM files WHERE workspace_id = $1 AND id = ANY ($2)))`
)

// shortTextBytes is the longest text that is read along with its file. Few longer
// ones fit in one answer, so reading many documents takes few round trips.
const shortTextBytes = 4000

// query selects documents with their files, in the trash or not.
type query struct {
	where string
	ids   []uuid.UUID
	// shortTexts also fetches those, and lock holds the documents until the transaction ends.
	shortTexts, lock bool
}

func (q query) queue(batch *pgx.Batch, workspace uuid.UUID, into *[]*Document) {
	chosen, textBytes := ` WHERE d.workspace_id = $1 AND `+q.where, 0
	if q.shortTexts {
		textBytes = shortTextBytes
	}
	if q.lock {
		// Its own statement, so that the next sees whatever it waited for.
		batch.Queue(`SELECT FROM documents d`+chosen+` ORDER BY d.id FOR UPDATE`, workspace, q.ids)
	}
	batch.Queue(`
		SELECT d.id, d.record_id, d.object_id, d.title, d.folder, d.version, d.hidden, d.created_at, d.updated_at, d.trashed_at,
		       f.id, coalesce(f.name, ''), coalesce(f.mime_type, ''), coalesce(f.size, 0), f.sha256, coalesce(f.content_status, ''),
		       coalesce(octet_length(f.content), 0), CASE WHEN octet_length(f.content) <= $3 THEN f.content ELSE '' END,
		       coalesce(f.created_at, d.created_at), f.trashed_at
		FROM documents d LEFT JOIN files f ON f.workspace_id = $1 AND f.document_id = d.id`+chosen+` ORDER BY d.id, f.id`,
		workspace, q.ids, textBytes,
	).Query(func(rows pgx.Rows) (err error) {
		*into, err = scanDocuments(rows, workspace)
		return err
	})
}

func scanDocuments(rows pgx.Rows, workspace uuid.UUID) (documents []*Document, err error) {
	for rows.Next() {
		d, f := &Document{workspace: workspace}, &File{}
		err := rows.Scan(&d.ID, &d.RecordID, &d.object, &d.Title, &d.Folder, &d.Version, &d.hidden, &d.CreatedAt, &d.UpdatedAt, &d.TrashedAt,
			&f.ID, &f.Name, &f.Type, &f.Size, &f.SHA256, &f.Status, &f.TextBytes, &f.shortText, &f.CreatedAt, &f.TrashedAt)
		if err != nil {
			return nil, err
		}
		if len(documents) == 0 || documents[len(documents)-1].ID != d.ID {
			documents = append(documents, d)
		}
		if d = documents[len(documents)-1]; f.TrashedAt != nil {
			d.Detached = append(d.Detached, f)
		} else if f.ID != uuid.Nil {
			d.Files = append(d.Files, f)
		}
	}
	return documents, rows.Err()
}

// itemsOf indexes documents and their files by id.
func itemsOf(documents []*Document) map[uuid.UUID]Item {
	items := map[uuid.UUID]Item{}
	for _, d := range documents {
		for _, item := range d.items() {
			items[item.Ref().ID] = item
		}
	}
	return items
}

type folder struct {
	ID, RecordID uuid.UUID
	Path         string
}

func queueFolders(batch *pgx.Batch, workspace uuid.UUID, records []uuid.UUID, into *[]folder) {
	batch.Queue(`SELECT id, record_id, path FROM folders WHERE workspace_id = $1 AND record_id = ANY ($2) ORDER BY path COLLATE "C"`, workspace, records).
		Query(func(rows pgx.Rows) (err error) {
			*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[folder])
			return err
		})
}
