package record

import (
	"maps"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// row is a record as it is stored: whole, with bare ids for its links.
type row struct {
	id                   uuid.UUID
	object               *Object
	version              int
	createdAt, updatedAt time.Time
	trashedAt            *time.Time
	createdBy, updatedBy uuid.UUID
	data                 Values
}

const rowColumns = `r.id, r.object_id, r.version, r.created_at, r.updated_at, r.trashed_at, r.created_by, r.updated_by, r.data`

// recordWithID joins one record, as r, to each row of a list w of ids. The LIMIT keeps it an index
// probe: as a plain join, stale statistics make Postgres read a new workspace whole.
const recordWithID = ` CROSS JOIN LATERAL (SELECT * FROM records r WHERE r.workspace_id = $1 AND r.id = w.id LIMIT 1) r `

// scanRow reads rowColumns and then the rest. The row's object is nil if it is newer than sch.
func (sch *schema) scanRow(from pgx.Row, rest ...any) (*row, error) {
	var r row
	var objectID uuid.UUID
	var data []byte
	columns := []any{&r.id, &objectID, &r.version, &r.createdAt, &r.updatedAt, &r.trashedAt, &r.createdBy, &r.updatedBy, &data}
	if err := from.Scan(append(columns, rest...)...); err != nil {
		return nil, err
	}
	r.object = sch.withID(objectID)
	return &r, json.Unmarshal(data, &r.data)
}

func (r *row) trashed() bool { return r.trashedAt != nil }

func (r *row) title() string { return textOf(r.data[r.object.Title().Name]) }

// next returns r's next version, to be changed.
func (r *row) next(at time.Time, by uuid.UUID) *row {
	next := *r
	next.version, next.updatedAt, next.updatedBy, next.data = r.version+1, at, by, maps.Clone(r.data)
	return &next
}

// linkedIDs returns every record and member that r names.
func (r *row) linkedIDs() []string {
	var ids []string
	if r.createdBy != uuid.Nil {
		ids = append(ids, r.createdBy.String())
	}
	if r.updatedBy != uuid.Nil && r.updatedBy != r.createdBy {
		ids = append(ids, r.updatedBy.String())
	}
	for _, a := range r.object.stored() {
		if a.IsLink() {
			for _, item := range itemsOf(r.data[a.Name]) {
				ids = append(ids, textOf(item))
			}
		}
	}
	return ids
}

// idCell returns id as a cell of a db.Bulk, with NULL for the nil id.
func idCell(id uuid.UUID) string {
	if id == uuid.Nil {
		return ""
	}
	return id.String()
}
