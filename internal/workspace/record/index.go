package record

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Some indexes come late, once an object is large. A small one is scanned faster than they
// are kept up, and after an import they are built in bulk at a fraction of the cost.

const (
	// LargeObject is the number of records from which an object has its late indexes.
	LargeObject = 20_000
	// maxNarrowings bounds the extra round trips of one query.
	maxNarrowings = 3
)

// IndexJob asks a worker to call IndexLarge.
type IndexJob struct{}

// Kind names the job in the queue.
func (IndexJob) Kind() string { return "record.index" }

// lateIndex returns how the attribute is indexed in a large object, or "" if it needs nothing more.
// Every search reads a GIN index's pending list whole, so that is kept short.
func (a *Attribute) lateIndex() string {
	switch {
	case a.IsList():
		return "USING gin (" + a.Column + ") WITH (gin_pending_list_limit = 256)"
	case a.isTextual():
		return "USING gin (" + a.Column + " gin_trgm_ops) WITH (gin_pending_list_limit = 256)"
	case a.Name == CreatedBy || a.Name == UpdatedBy:
		return "(workspace_id, " + a.Column + ", id)"
	}
	return ""
}

const largeObjects = `
SELECT ` + objectColumns + ` FROM objects o
JOIN pg_class t ON t.relnamespace = 'record_keys'::regnamespace AND t.relname = 'o_' || replace(o.id::text, '-', '')
WHERE t.reltuples >= $1`

// IndexLarge builds the late indexes that large objects lack, in every workspace. Reads and writes go on meanwhile.
func (s *Service) IndexLarge(ctx context.Context) error { return s.indexFrom(ctx, LargeObject) }

func (s *Service) indexFrom(ctx context.Context, size int) error {
	_, pool := s.db.Drivers()
	rows, _ := pool.Query(ctx, largeObjects, size) // CollectRows reports its error
	objects, err := pgx.CollectRows(rows, scanObject)
	if err != nil {
		return fmt.Errorf("find large objects: %w", err)
	}
	for _, object := range objects {
		for _, a := range slices.Concat(object.Attributes, systemAttributes) {
			if err := s.indexLate(ctx, object, a); err != nil {
				return fmt.Errorf("index %s of %s: %w", a.Column, object.keyTable(), err)
			}
		}
	}
	return nil
}

// indexLate also orders an attribute that was added when its object was already large.
func (s *Service) indexLate(ctx context.Context, o *Object, a *Attribute) error {
	if name, on := o.keyIndex(a); !a.Unique && !a.IsSystem() {
		if err := s.buildIndex(ctx, o, name, on); err != nil {
			return err
		}
	}
	return s.buildIndex(ctx, o, o.keyTableName()+"_"+a.Column+"_late", a.lateIndex()) // named as key_candidates expects
}

// buildIndex works outside a transaction, as CONCURRENTLY must. A build that was cut off leaves an invalid index.
func (s *Service) buildIndex(ctx context.Context, o *Object, name, on string) error {
	if on == "" {
		return nil
	}
	_, pool := s.db.Drivers()
	var settled bool
	err := pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass($1) AND indisvalid)
			OR EXISTS (SELECT FROM pg_stat_progress_create_index WHERE index_relid = to_regclass($1))`, keySchema+name).Scan(&settled)
	if err != nil || settled {
		return err
	}
	if _, err := pool.Exec(ctx, "DROP INDEX CONCURRENTLY IF EXISTS "+keySchema+name); err != nil {
		return err
	}
	_, err = pool.Exec(ctx, fmt.Sprintf("CREATE INDEX CONCURRENTLY IF NOT EXISTS %s ON %s %s WHERE NOT trashed", name, o.keyTable(), on))
	return err
}

// narrowed returns condition, which row-level security lets no index answer, together with the
// ids that can meet it, if they are few. They are the records whose column passes test with operand.
func (st *statement) narrowed(f field, condition, test, operand string) (string, error) {
	if st.narrowings == 0 {
		return condition, nil
	}
	st.narrowings--
	var ids []uuid.UUID
	err := st.send(func(batch *pgx.Batch) {
		db.QueueAdHoc(batch, `SELECT key_candidates($1, $2, $3, $4)`, f.owner.keyTableName(), f.Column, test, operand).
			QueryRow(func(row pgx.Row) error { return row.Scan(&ids) })
	})
	if err != nil || ids == nil {
		return condition, err
	}
	return fmt.Sprintf("%s.id = ANY (%s) AND %s", f.table(), st.arg(ids), condition), nil
}
