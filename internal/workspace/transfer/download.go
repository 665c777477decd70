package transfer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// SmallRecords is the number of records up to which an export is made within the request that asks for it.
const SmallRecords = 5000

var errOutdated = fault.New(fault.Conflict, "Your access or this object has changed since the export was made. Export it again.")

// BeginExport begins to make the file that Download returns. If p's export of the object is under way already, it returns that.
func (s *Service) BeginExport(ctx context.Context, p access.Principal, object string) (Status, error) {
	total, err := s.count(ctx, p, object)
	if err != nil {
		return Status{}, err
	}
	job := newJob(p, db.NewID(), total <= SmallRecords)
	filename := strings.Join([]string{p.Workspace.Slug, object, db.Now().UTC().Format(time.DateOnly)}, "-") + ".csv"
	var earlier uuid.UUID
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`SELECT id FROM transfers`+ofMember+` AND object = $3 AND task = $4 AND run IS NOT NULL AND started_at > now() - $5::interval`,
				p.Workspace.ID, p.Member.ID, object, ExportTask, Lifetime).QueryRow(func(row pgx.Row) error { return row.Scan(&earlier) })
		})
		if !db.IsNoRows(err) {
			return err
		}
		if err := create(tx, p, Status{ID: job.Transfer, Object: object, Filename: filename}); err != nil {
			return err
		}
		return job.enqueue(tx, ExportTask, Mapping{})
	})
	if err != nil {
		return Status{}, fmt.Errorf("begin an export: %w", err)
	}
	if earlier != uuid.Nil {
		return s.Status(ctx, p, earlier)
	}
	s.hurry(ctx, p, job)
	if err := s.dropOldest(ctx, p); err != nil {
		return Status{}, err
	}
	return s.Status(ctx, p, job.Transfer)
}

// keepExport does a job's export.
func (s *Service) keepExport(ctx context.Context, p access.Principal, job Job, objectName string) error {
	object, err := s.records.Object(ctx, p, objectName)
	if err != nil {
		return err
	}
	file, err := s.Export(ctx, p, objectName)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	announce(ctx, Progress{Stage: Finishing})
	return s.db.Tenant(ctx, job.Workspace, func(tx *db.Tx) error {
		if err := storeChunks(tx, job, file); err != nil {
			return err
		}
		return job.end(tx, Attempt{Shows: shownTo(p, object)}, true)
	})
}

// shownTo describes what of an object p may see, which is all that an export depends on.
func shownTo(p access.Principal, object *record.Object) string {
	var shown []string
	for _, a := range object.Attributes {
		if a.Type == record.User && p.May(access.ReadPeople) {
			shown = append(shown, "people:"+a.Name)
		}
		shown = append(shown, a.Name)
	}
	return strings.Join(shown, " ")
}

// Download returns a finished export, and its name, while p may see all that it holds. Close it after use.
func (s *Service) Download(ctx context.Context, p access.Principal, id uuid.UUID) (file *File, name string, err error) {
	status, err := s.Status(ctx, p, id)
	if err != nil {
		return nil, "", err
	}
	object, err := s.records.Object(ctx, p, status.Object)
	switch {
	case err != nil:
		return nil, "", err
	case status.Task != ExportTask || !status.Finished:
		return nil, "", errGone
	case status.Shows != shownTo(p, object):
		return nil, "", errOutdated
	}
	if file, err = s.fetch(ctx, p.Workspace.ID, id); err == nil && file.Size() == 0 { // replaced just now
		return nil, "", errors.Join(errGone, file.Close())
	}
	return file, status.Filename, err
}
