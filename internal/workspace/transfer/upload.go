package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// SmallBytes is the size up to which a file is previewed and imported within the request that asks for it.
const SmallBytes = 512 << 10

// Upload keeps a file and begins its preview. A small file that no mapping could import is refused, and not kept.
func (s *Service) Upload(ctx context.Context, p access.Principal, object, filename string, content io.Reader) (uuid.UUID, error) {
	if _, err := s.Destination(ctx, p, object); err != nil {
		return uuid.Nil, err
	}
	file, err := copyOf(content)
	if err != nil {
		return uuid.Nil, err
	}
	defer func() { _ = file.Close() }()
	if file.Size() > sheet.MaxBytes {
		return uuid.Nil, sheet.TooLarge()
	}
	filename = sheet.Excerpt(strings.ReplaceAll(strings.ToValidUTF8(filename, "\ufffd"), "\x00", ""))
	job := newJob(p, db.NewID(), file.Size() <= SmallBytes)
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := create(tx, p, Status{ID: job.Transfer, Object: object, Filename: filename, Size: file.Size()}); err != nil {
			return err
		}
		if err := storeChunks(tx, job, file); err != nil {
			return err
		}
		return job.enqueue(tx, PreviewTask, Mapping{SkipUnknown: true}) // the page shows what is skipped before anything is imported
	})
	if err != nil {
		return uuid.Nil, fmt.Errorf("store an upload: %w", err)
	}
	s.hurry(ctx, p, job)
	status, err := s.Status(ctx, p, job.Transfer)
	if err != nil {
		return uuid.Nil, err
	}
	if status.Failure != "" {
		_, err := s.Discard(ctx, p, status.ID)
		return uuid.Nil, errors.Join(invalid("%s", status.Failure), err)
	}
	return status.ID, s.dropOldest(ctx, p)
}

// ImportUpload begins to import or preview an upload. Status returns the outcome, bad rows included.
// It does nothing to an upload that is being worked on or has been imported, so a double click imports once.
func (s *Service) ImportUpload(ctx context.Context, p access.Principal, id uuid.UUID, mapping Mapping, dryRun bool) error {
	status, err := s.Status(ctx, p, id)
	if err != nil {
		return err
	}
	if status.Task == ExportTask {
		return errGone
	}
	job, task := newJob(p, id, status.Size <= SmallBytes), ImportTask
	if dryRun {
		task = PreviewTask
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error { return job.enqueue(tx, task, mapping) })
	if errors.Is(err, errSuperseded) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("begin the %s of upload %s: %w", task, id, err)
	}
	s.hurry(ctx, p, job)
	return nil
}

// importUpload does a job's preview or import.
func (s *Service) importUpload(ctx context.Context, p access.Principal, job Job, request Import) error {
	announce(ctx, Progress{Stage: Reading})
	file, err := s.fetch(ctx, job.Workspace, job.Transfer)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	request.File = file
	request.beforeCommit = func(tx *db.Tx, result Result) error {
		if err := checkRightsKept(tx, p); err != nil {
			return err
		}
		if err := job.end(tx, Attempt{Mapping: request.Mapping, Result: result}, true); err != nil {
			return err
		}
		return tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM transfer_chunks WHERE workspace_id = $1 AND transfer_id = $2`, job.Workspace, job.Transfer)
		})
	}
	result, err := s.Import(ctx, p, request)
	if err == nil && !request.DryRun {
		return nil
	}
	attempt := Attempt{Mapping: request.Mapping, Result: result}
	switch refusal, refused := fault.As(err); {
	case err != nil && (!refused || result.Columns == nil):
		return err
	case result.Rows == 0:
		return invalid("The file has a header and no rows.")
	case refused && len(result.Problems) == 0: // otherwise the refusal only lists the problems
		attempt.Refusal, attempt.Setting = refusal.Error(), refusal.Field
	}
	return s.db.Tenant(ctx, job.Workspace, func(tx *db.Tx) error { return job.end(tx, attempt, false) })
}

// checkRightsKept stops an import whose member was removed or lost a right while it waited or ran, which may be hours.
func checkRightsKept(tx *db.Tx, p access.Principal) error {
	now, err := roster.Load(tx, p)
	if err == nil && !now.Actor.Rights.Cover(p.Rights) {
		return fault.New(fault.AccessDenied, "Your role changed while the import was under way, so nothing was imported.")
	}
	return err
}
