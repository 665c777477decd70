package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const maxAttempts = 4

var (
	// errRaced means that another transaction changed what this one had looked up.
	errRaced = errors.New("lost a race")
	// errDryRun rolls a transaction back once its result is known.
	errDryRun = errors.New("dry run")

	errContended = fault.New(fault.Conflict, "Another change to the same records or unique values got in the way, and nothing was written. Try again.")
)

// writer changes records within one transaction. It looks up what a whole batch
// needs, decides each member in memory, and stores them together, so the number
// of round trips does not grow with the batch.
type writer struct {
	tx     *db.Tx
	p      access.Principal
	schema *schema
	now    time.Time
	// batchID marks everything that this writer changes, so that it can be undone together.
	batchID uuid.UUID
	// kind, unless empty, has the batch listed.
	kind   BatchKind
	people *people
	// adds marks the work that a full workspace refuses. Deleting, merging, undoing and changes of schema go on.
	adds bool
	// createRelated makes a record for each name that a relation does not find.
	createRelated bool
	related       int

	// What the current batch knows. flush forgets it.
	rows    map[uuid.UUID]*row // locked or new, as they will be stored
	holders map[uniqueValue]uuid.UUID
	inTrash map[uuid.UUID]bool // the linked records that are
	changes []change
}

func newWriter(tx *db.Tx, p access.Principal, sch *schema) *writer {
	return &writer{
		tx: tx, p: p, schema: sch, now: db.Now(), batchID: db.NewID(), people: newPeople(p, tx.Batch),
		rows: map[uuid.UUID]*row{}, holders: map[uniqueValue]uuid.UUID{}, inTrash: map[uuid.UUID]bool{},
	}
}

// write runs fn in a transaction, and again if it loses a race.
func (s *Service) write(ctx context.Context, p access.Principal, fn func(*writer) error) error {
	for range maxAttempts {
		err := s.underSchema(ctx, p, fn)
		if errors.Is(err, errDryRun) {
			return nil
		}
		if !lostRace(err) {
			return err
		}
	}
	return errContended
}

func lostRace(err error) bool {
	return errors.Is(err, errRaced) || db.IsDuplicate(err) || db.IsDeadlock(err)
}

// lock loads records for changing. Taking them in order keeps two batches from deadlocking.
func (w *writer) lock(ids []uuid.UUID) error { return w.fetchRows(ids, "FOR UPDATE") }

// read is lock without the locks.
func (w *writer) read(ids []uuid.UUID) error { return w.fetchRows(ids, "LIMIT 1") }

func (w *writer) fetchRows(ids []uuid.UUID, clause string) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id uuid.UUID) bool { return id == uuid.Nil || w.rows[id] != nil })
	if len(ids) == 0 {
		return nil
	}
	slices.SortFunc(ids, func(a, b uuid.UUID) int { return slices.Compare(a[:], b[:]) })
	err := w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT `+rowColumns+` FROM unnest($2::uuid[]) w(id)
			CROSS JOIN LATERAL (SELECT * FROM records r WHERE r.workspace_id = $1 AND r.id = w.id `+clause+`) r`, w.p.Workspace.ID, ids,
		).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				r, err := w.schema.scanRow(rows)
				if err != nil {
					return err
				}
				if r.object != nil {
					w.rows[r.id] = r
				}
			}
			return rows.Err()
		})
	})
	if err != nil {
		return fmt.Errorf("load records: %w", err)
	}
	return nil
}

// permitted returns a locked record if the principal may perform action on it.
// One that it can neither read nor act on is refused like one that does not exist.
func (w *writer) permitted(id uuid.UUID, action access.Action) (*row, error) {
	r := w.rows[id]
	if r == nil || !w.p.Can(action, r.object.Name) && !w.p.Can(access.Read, r.object.Name) {
		return nil, errNoRecord
	}
	audit.Touch(w.tx.Context(), r.object.Name)
	return r, w.p.Require(action, r.object.Name)
}

// lockOne locks the record behind a reference, which must be permitted and not in the trash.
func (w *writer) lockOne(reference string, action access.Action) (*row, error) {
	id, err := recordID(reference)
	if err != nil {
		return nil, err
	}
	if err := w.lock([]uuid.UUID{id}); err != nil {
		return nil, err
	}
	r, err := w.permitted(id, action)
	if err == nil && r.trashed() {
		return nil, errInTrash
	}
	return r, err
}

// commitOne stores and audits a change to a single record.
func (w *writer) commitOne(action string, r *row) error {
	if err := w.flush(); err != nil {
		return err
	}
	return audit.Append(w.tx, w.p, audit.Change{Action: action, Objects: []string{r.object.Name}, Targets: []string{ref.ToRecord(r.id).String()}})
}
