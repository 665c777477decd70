package document

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/extract"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Status says whether there is text to read and search. Any other than those below is an extract.Reason.
type Status string

// The statuses.
const (
	Pending Status = "pending"
	Ready   Status = "ready"
	Partial Status = "partial"
	// Failed is a fault on our side that outlasted every retry.
	Failed Status = "failed"
	// Empty is that of a document without files.
	Empty Status = "empty"
)

// Explain says why there is no text, or not all of it, and what to do. It is empty for Ready.
func (s Status) Explain() string {
	switch s {
	case Ready:
		return ""
	case Pending:
		return "The text is still being extracted. Look again in a few seconds."
	case Partial:
		return "The file is too long for all of its text to be kept. Download it for the rest."
	case Failed:
		return "The text could not be extracted, through a fault on the server. Attach the file again to retry."
	case Empty:
		return "The document has no files. Attach one, or restore one from the trash."
	default:
		return extract.Reason(s).Explain()
	}
}

// ExtractQueue keeps a heap of slow files from holding up other work.
const ExtractQueue = "extraction"

// ExtractJob asks for the text of a new file.
type ExtractJob struct {
	Workspace uuid.UUID `json:"workspace"`
	File      uuid.UUID `json:"file"`
}

// Kind is the job's name in the queue.
func (ExtractJob) Kind() string { return "extract" }

// InsertOpts gives up after some minutes of retrying.
func (ExtractJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: ExtractQueue, MaxAttempts: 5}
}

// Extract stores and indexes a file's text, or the reason that it has none. An error is never
// the file's fault, so the job may run again; after the last attempt the file is marked Failed.
func (s *Service) Extract(ctx context.Context, job ExtractJob, lastAttempt bool) error {
	err := s.extract(ctx, job)
	if err != nil && lastAttempt {
		err = errors.Join(err, s.settle(context.WithoutCancel(ctx), job, Failed, ""))
	}
	return err
}

// failAbandoned marks the files whose last attempt crashed, and so could not. A file and its job commit together.
func (s *Service) failAbandoned(ctx context.Context) error {
	var abandoned []ExtractJob
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT workspace_id, id FROM files f WHERE content_status = 'pending' AND NOT EXISTS (
			SELECT FROM river_job WHERE kind = $1 AND finalized_at IS NULL AND args->>'file' = f.id::text)`, ExtractJob{}.Kind(),
		).Query(func(rows pgx.Rows) (err error) {
			abandoned, err = pgx.CollectRows(rows, pgx.RowToStructByPos[ExtractJob])
			return err
		})
	})
	for _, job := range abandoned {
		err = errors.Join(err, s.settle(ctx, job, Failed, ""))
	}
	return err
}

func (s *Service) extract(ctx context.Context, job ExtractJob) error {
	var item Item
	err := s.db.Tenant(ctx, job.Workspace, func(tx *db.Tx) (err error) {
		item, err = job.pending(tx, false)
		return err
	})
	if err != nil || item.File == nil {
		return err
	}
	data := make([]byte, item.File.Size)
	if _, err := io.ReadFull(item.blob().Open(ctx, s.db), data); err != nil {
		return err
	}
	result, err := extract.Text(pdfengine.For(ctx, job.Workspace), s.pdfs, extract.File{Name: item.File.Name, Type: item.File.Type, Data: data})
	switch {
	case err != nil:
		return fmt.Errorf("extract a file's text: %w", err)
	case result.Reason != "":
		return s.settle(ctx, job, Status(result.Reason), "")
	case result.Cut:
		return s.settle(ctx, job, Partial, result.Text)
	default:
		return s.settle(ctx, job, Ready, result.Text)
	}
}

// pending returns no file if it has been erased, or has its text already.
func (job ExtractJob) pending(tx *db.Tx, lock bool) (Item, error) {
	item, err := loadItem(tx, job.Workspace, ref.Ref{Kind: ref.File, ID: job.File}, lock)
	if fault.CodeOf(err) == fault.NotFound || err == nil && item.File.Status != Pending {
		return Item{}, nil
	}
	return item, err
}

func (s *Service) settle(ctx context.Context, job ExtractJob, status Status, text string) error {
	return s.db.Tenant(ctx, job.Workspace, func(tx *db.Tx) error {
		item, err := job.pending(tx, true)
		if err != nil || item.File == nil {
			return err
		}
		err = tx.Exec(`WITH bumped AS (UPDATE documents SET version = version + 1 WHERE workspace_id = $1 AND id = $2)
			UPDATE files SET content_status = $4, content = $5 WHERE workspace_id = $1 AND id = $3`,
			job.Workspace, item.Document.ID, job.File, string(status), text).Error
		if err != nil || text == "" {
			return err
		}
		return index(tx, item)
	})
}
