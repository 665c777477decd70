package record

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// BatchKind is what made a batch of changes. It is empty for a change to one record, which is not listed.
type BatchKind string

// The kinds. They are stored.
const (
	WriteBatch   BatchKind = "write"
	ImportBatch  BatchKind = "import"
	MergeBatch   BatchKind = "merge"
	UndoBatch    BatchKind = "undo"
	UnmergeBatch BatchKind = "unmerge"
)

// Tally counts records by what happened to them.
type Tally struct{ Created, Updated, Trashed, Restored int }

// Total is the number of records.
func (t Tally) Total() int { return t.Created + t.Updated + t.Trashed + t.Restored }

func (t *Tally) add(action string) {
	switch action {
	case actionCreate:
		t.Created++
	case actionTrash:
		t.Trashed++
	case actionRestore:
		t.Restored++
	default:
		t.Updated++
	}
}

// Batch is changes that were made together, as far as one principal may read them.
type Batch struct {
	ID   uuid.UUID
	Kind BatchKind
	At   time.Time
	By   *Actor
	// Undone is set once the batch has been undone by name, wholly or in part.
	Undone bool
	Parts  []BatchPart
}

// BatchPart is what a batch did to one object.
type BatchPart struct {
	Tally

	Object *Object
}

// queueBatch adds the recorded changes to the list of batches.
func (w *writer) queueBatch(batch *pgx.Batch) {
	if w.kind == "" {
		return
	}
	tallies := map[*Object]*Tally{}
	for _, c := range w.changes {
		if c.before != nil && c.before.updatedAt.Equal(w.now) {
			continue // counted at its first change
		}
		if tallies[c.after.object] == nil {
			tallies[c.after.object] = &Tally{}
		}
		tallies[c.after.object].add(c.action)
	}
	for object, t := range tallies {
		batch.Queue(`INSERT INTO record_batches AS b (workspace_id, id, object_id, kind, at, member_id, credential_id, created, updated, trashed, restored)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (workspace_id, id, object_id) DO UPDATE
			SET created = b.created + $8, updated = b.updated + $9, trashed = b.trashed + $10, restored = b.restored + $11`,
			w.p.Workspace.ID, w.batchID, object.ID, string(w.kind), w.now, db.NullID(w.p.Member.ID), db.NullID(w.p.CredentialID()),
			t.Created, t.Updated, t.Trashed, t.Restored)
	}
}

// BatchQuery asks for a page of batches, newest first.
type BatchQuery struct {
	// Kinds, unless empty, are the only ones wanted.
	Kinds []BatchKind
	// Before, unless nil, is the last batch of the previous page.
	Before uuid.UUID
	Limit  int
}

// Batches lists the imports, merges, undos and writes of several records that changed something p may read.
func (s *Service) Batches(ctx context.Context, p access.Principal, q BatchQuery) ([]Batch, error) {
	if q.Before == uuid.Nil {
		q.Before = uuid.Max
	}
	var batches []Batch
	err := s.inspect(ctx, p, func(w *writer) (err error) {
		names := w.newNames()
		batches, err = w.batches(names, `b.id < $4 AND (coalesce(cardinality($5::text[]), 0) = 0 OR b.kind = ANY ($5))`, q.Limit, q.Before, q.Kinds)
		if err != nil {
			return err
		}
		return names.load()
	})
	if err != nil {
		return nil, fmt.Errorf("list batches: %w", err)
	}
	return batches, nil
}

// A merge moves links in other objects. Whoever may not read the merged records does not see it there either.
const readableBatches = `
SELECT b.id, b.kind, b.at, b.member_id, b.credential_id, b.undone, b.object_id, b.created, b.updated, b.trashed, b.restored
FROM record_batches b WHERE b.workspace_id = $1 AND b.object_id = ANY ($2) AND b.id IN (
	SELECT DISTINCT b.id FROM record_batches b WHERE b.workspace_id = $1 AND b.object_id = ANY ($2) AND %s
	AND NOT EXISTS (SELECT FROM record_merges m WHERE m.workspace_id = $1 AND b.id IN (m.batch_id, m.undone_by) AND m.object_id <> ALL ($2))
	ORDER BY b.id DESC LIMIT $3)
ORDER BY b.id DESC, b.created + b.trashed + b.restored DESC, b.object_id`

// batches returns the newest that meet condition, whose arguments start at $4.
func (w *writer) batches(names *names, condition string, limit int, args ...any) (batches []Batch, err error) {
	objects := map[uuid.UUID]*Object{}
	ids := []uuid.UUID{}
	for _, object := range w.schema.readable(w.p) {
		objects[object.ID], ids = object, append(ids, object.ID)
	}
	err = w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(fmt.Sprintf(readableBatches, condition), slices.Concat([]any{w.p.Workspace.ID, ids, limit}, args)...).Query(func(rows pgx.Rows) error {
			var b Batch
			var by author
			var object uuid.UUID
			var t Tally
			columns := []any{&b.ID, &b.Kind, &b.At, &by.member, &by.credential, &b.Undone, &object, &t.Created, &t.Updated, &t.Trashed, &t.Restored}
			_, err := pgx.ForEachRow(rows, columns, func() error {
				if len(batches) == 0 || batches[len(batches)-1].ID != b.ID {
					b.By = names.actor(by)
					batches = append(batches, b)
				}
				last := &batches[len(batches)-1]
				last.Parts = append(last.Parts, BatchPart{Tally: t, Object: objects[object]})
				return nil
			})
			return err
		})
	})
	return batches, err
}
