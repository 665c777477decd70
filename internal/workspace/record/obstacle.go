package record

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const (
	shownObstacles     = 20
	shownObstacleValue = 120
)

// BlockedError refuses a change of schema, and names the first of the records in its way.
type BlockedError struct {
	Refusal *fault.Error
	Object  string
	Records []Obstacle
	Total   int
}

// Obstacle is a record that does not fit a change of schema.
type Obstacle struct {
	ID    ref.Ref
	Title string
	// Value is the start of the value at fault, if that is a text.
	Value   string
	Trashed bool
}

func (e *BlockedError) Error() string { return e.Refusal.Error() }

func (e *BlockedError) Unwrap() error { return e.Refusal }

func (e *BlockedError) show(r *row, a *Attribute) {
	if len(e.Records) == shownObstacles {
		return
	}
	var texts []string
	for _, item := range itemsOf(r.data[a.Name]) {
		if !a.IsLink() {
			texts = append(texts, a.display(item))
		}
	}
	value := fmt.Sprintf("%.*s", shownObstacleValue, strings.Join(texts, ", "))
	e.Records = append(e.Records, Obstacle{ID: ref.ToRecord(r.id), Title: r.title(), Value: value, Trashed: r.trashed()})
}

// refuseAny returns refusal, with the records, if any outside the trash has keys that meet a condition.
func (al *alteration) refuseAny(a *Attribute, where, order string, refusal *fault.Error) error {
	blocked := &BlockedError{Refusal: refusal, Object: al.object.Name}
	sql := fmt.Sprintf(`SELECT %s, w.total FROM (SELECT id, %s AS place, count(*) OVER () AS total FROM %s WHERE NOT trashed AND %s ORDER BY place, id LIMIT %d) w %s ORDER BY w.place, w.id`,
		rowColumns, order, al.object.keyTable(), where, shownObstacles, recordWithID)
	err := al.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(sql, al.p.Workspace.ID).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				r, err := al.schema.scanRow(rows, &blocked.Total)
				if err != nil {
					return err
				}
				blocked.show(r, a)
			}
			return rows.Err()
		})
	})
	if err != nil {
		return fmt.Errorf("look for records in the way: %w", err)
	}
	if blocked.Total == 0 {
		return nil
	}
	return blocked
}

func (al *alteration) refuseDuplicates(a *Attribute) error {
	shared := fmt.Sprintf(`%[1]s IN (SELECT %[1]s FROM %[2]s WHERE NOT trashed GROUP BY 1 HAVING count(*) > 1)`, a.Column, al.object.keyTable())
	return al.refuseAny(a, shared, a.Column,
		fault.New(fault.Duplicate, "%s cannot be unique while records share a value. Change, merge or delete them first.", a.Label))
}

func (al *alteration) refuseEmpties(a *Attribute) error {
	return al.refuseAny(a, a.Column+" IS NULL", "id",
		fault.New(fault.Conflict, "%s cannot be required while records have no value. Fill them in first.", a.Label))
}
