package record

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

const eachPageSize = 500

// Each passes every record of the named object to visit, oldest first, as they
// all were at one moment. It is audited as an export, even if visit fails.
func (s *Service) Each(ctx context.Context, p access.Principal, objectName string, visit func(Record) error) error {
	sch, object, err := s.open(ctx, p, objectName, access.Read)
	if err != nil {
		return err
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		return audit.Append(tx, p, audit.Change{Action: "record.export", Objects: []string{object.Name}})
	})
	if err != nil {
		return err
	}
	nextPage := fmt.Sprintf(`SELECT %s FROM (SELECT id FROM %s WHERE id > $2 AND NOT trashed ORDER BY id LIMIT %d) w %s ORDER BY w.id`,
		recordColumns, object.keyTable(), eachPageSize, recordWithID)

	return s.db.TenantSnapshot(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		for after := uuid.Nil; ; {
			var page []Record
			err := tx.Batch(func(batch *pgx.Batch) {
				db.QueueAdHoc(batch, nextPage, p.Workspace.ID, after).Query(sch.eachRecord(p, func(r Record) { page = append(page, r) }))
			})
			if err != nil {
				return fmt.Errorf("read %s: %w", object.Name, err)
			}
			for _, record := range page {
				if err := visit(record); err != nil {
					return err
				}
				after = record.ID.ID
			}
			if len(page) < eachPageSize {
				return nil
			}
		}
	})
}
