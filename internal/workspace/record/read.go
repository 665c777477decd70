package record

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Get returns one record that p may read and that is not in the trash.
func (s *Service) Get(ctx context.Context, p access.Principal, id uuid.UUID) (Record, error) {
	found, err := s.Find(ctx, p, []uuid.UUID{id})
	if err != nil {
		return Record{}, err
	}
	return found.Get(id)
}

// Found is the records that Find found.
type Found map[uuid.UUID]Record

// Get returns one of the records, or the refusal for one that is missing, hidden or in the trash.
func (f Found) Get(id uuid.UUID) (Record, error) {
	record, ok := f[id]
	switch {
	case !ok:
		return Record{}, errNoRecord
	case record.TrashedAt != nil:
		return Record{}, errInTrash
	}
	return record, nil
}

// Neither names the id, so that a hidden record and a missing one give the same bytes.
var (
	errNoRecord = fault.New(fault.NotFound, "There is no such record.").Then("search")
	errInTrash  = fault.New(fault.NotFound, "This record is in the trash.").Then(`write with action "restore"`)
)

// Find returns those of the records that p may read, in one round trip.
func (s *Service) Find(ctx context.Context, p access.Principal, ids []uuid.UUID) (Found, error) {
	if len(ids) == 0 {
		return Found{}, nil
	}
	sch, err := s.schemaOf(ctx, p.Workspace)
	if err != nil {
		return nil, err
	}
	found := make(Found, len(ids))
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		queueRecords(batch, p.Workspace.ID, ids).Query(sch.eachRecord(p, func(record Record) {
			found[record.ID.ID] = record
			audit.Touch(ctx, record.Object.Name)
		}))
	})
	if err != nil {
		return nil, fmt.Errorf("read records: %w", err)
	}
	return found, nil
}

func queueRecords(batch *pgx.Batch, workspace uuid.UUID, ids []uuid.UUID) *pgx.QueuedQuery {
	if len(ids) == 1 {
		// The usual case, where starting the join is a good part of the cost.
		return batch.Queue(`SELECT `+recordColumns+` FROM records r WHERE r.workspace_id = $1 AND r.id = $2`, workspace, ids[0])
	}
	// The subquery hides the array's length. Otherwise Postgres finds that a plan for a
	// short array looks cheaper than its cached one, and plans again on every call.
	return batch.Queue(`SELECT `+recordColumns+` FROM unnest((SELECT $2::uuid[])) w(id)`+recordWithID, workspace, ids)
}

// eachRecord reads rows of recordColumns, and passes on those that p may read.
func (sch *schema) eachRecord(p access.Principal, visit func(Record)) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		for rows.Next() {
			record, err := sch.scanRecord(p, rows)
			if err != nil {
				return err
			}
			if record.Object != nil {
				visit(record)
			}
		}
		return rows.Err()
	}
}

// recordID returns the id in the reference to a record that is about to change.
func recordID(reference string) (uuid.UUID, error) {
	target, err := ref.Parse(reference)
	if err != nil {
		return uuid.Nil, err
	}
	if target.InDrive() {
		return uuid.Nil, fault.New(fault.WrongKind, "A %s has no attributes to change.", target.Kind).Expecting("record:<id>.").Then("organize")
	}
	if target.Kind != ref.Record {
		return uuid.Nil, fault.New(fault.Immutable, "A %s is kept by Postern and cannot be changed here.", target.Kind).
			Expecting("record:<id>.").Then("read")
	}
	return target.ID, nil
}
