package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

const (
	// UploadLifetime is how long an upload, and the result of importing it, is kept.
	UploadLifetime = 24 * time.Hour
	// MaxUploads is how many uploads a member may have waiting in a workspace. Another replaces the oldest.
	MaxUploads = 5

	chunkBytes = 1 << 20
)

var (
	errNoUpload = fault.New(fault.NotFound, "This upload is gone. Uploads are kept for a day: choose the file again.")
	errImported = errors.New("the upload has been imported already")
)

// Upload is a file that waits in the database between the steps of an import in
// the browser, where any replica finds it. Only the member who sent it can see it.
type Upload struct {
	ID       uuid.UUID
	Object   string
	Filename string
	// Imported is set once the file has been imported, which happens at most once.
	Imported bool
	Attempt
}

// Attempt is the latest preview or import of an upload. Its JSON is a stored format.
type Attempt struct {
	Mapping Mapping `json:"mapping"`
	Result  Result  `json:"result"`
	// Refusal is what is wrong with the mapping as a whole, and Setting the part to change, if it is known.
	Refusal string `json:"refusal,omitzero"`
	Setting string `json:"setting,omitzero"`
}

// attemptOf keeps a refusal to show, unless it is only the list of the result's problems.
func attemptOf(mapping Mapping, result Result, err error) (Attempt, error) {
	attempt := Attempt{Mapping: mapping, Result: result}
	refusal, refused := fault.As(err)
	switch {
	case !refused || result.Columns == nil:
		return attempt, err
	case len(result.Problems) == 0:
		attempt.Refusal, attempt.Setting = refusal.Error(), refusal.Field
	}
	return attempt, nil
}

// Upload previews a file and keeps both. A file that no mapping could import is refused, and not kept.
func (s *Service) Upload(ctx context.Context, p access.Principal, object, filename string, content io.Reader) (uuid.UUID, error) {
	if _, err := s.Destination(ctx, p, object); err != nil {
		return uuid.Nil, err
	}
	file, release, err := seekable(content)
	if err != nil {
		return uuid.Nil, err
	}
	defer release()
	mapping := Mapping{SkipUnknown: true} // the page shows what is skipped before anything is imported
	result, err := s.Import(ctx, p, Import{Object: object, File: file, Mapping: mapping, DryRun: true})
	attempt, err := attemptOf(mapping, result, err)
	if err != nil {
		return uuid.Nil, err
	}
	if result.Rows == 0 {
		return uuid.Nil, invalid("The file has a header and no rows.")
	}
	encoded, err := json.Marshal(attempt)
	if err != nil {
		return uuid.Nil, err
	}
	id := db.NewID()
	filename = sheet.Excerpt(strings.ReplaceAll(strings.ToValidUTF8(filename, "\ufffd"), "\x00", ""))
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM uploads WHERE workspace_id = $1 AND id IN (SELECT id FROM uploads
				WHERE workspace_id = $1 AND member_id = $2 AND NOT imported ORDER BY id DESC OFFSET $3)`, p.Workspace.ID, p.Member.ID, MaxUploads-1)
			batch.Queue(`INSERT INTO uploads (workspace_id, id, member_id, object, filename, attempt, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				p.Workspace.ID, id, p.Member.ID, object, filename, encoded, db.Now())
		})
		if err != nil {
			return err
		}
		return storeChunks(tx, p, id, file)
	})
	if err != nil {
		return uuid.Nil, fmt.Errorf("store an upload: %w", err)
	}
	return id, nil
}

func storeChunks(tx *db.Tx, p access.Principal, id uuid.UUID, file io.ReadSeeker) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	chunk := make([]byte, chunkBytes)
	for position := 0; ; position++ {
		n, err := io.ReadFull(file, chunk)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		err = tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO upload_chunks (workspace_id, upload_id, position, data) VALUES ($1, $2, $3, $4)`, p.Workspace.ID, id, position, chunk[:n])
		})
		if err != nil {
			return err
		}
	}
}

// Uploaded returns one of p's uploads, while p may still import into its object.
func (s *Service) Uploaded(ctx context.Context, p access.Principal, id uuid.UUID) (Upload, error) {
	upload := Upload{ID: id}
	var encoded []byte
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT object, filename, imported, attempt FROM uploads WHERE workspace_id = $1 AND id = $2 AND member_id = $3 AND created_at > $4`,
			p.Workspace.ID, id, p.Member.ID, db.Now().Add(-UploadLifetime),
		).QueryRow(func(row pgx.Row) error { return row.Scan(&upload.Object, &upload.Filename, &upload.Imported, &encoded) })
	})
	if db.IsNoRows(err) {
		return Upload{}, errNoUpload
	}
	if err != nil {
		return Upload{}, fmt.Errorf("read upload %s: %w", id, err)
	}
	if _, err := s.Destination(ctx, p, upload.Object); err != nil {
		return Upload{}, err
	}
	return upload, json.Unmarshal(encoded, &upload.Attempt)
}

// ImportUpload imports or previews an upload, and keeps the outcome, bad rows included, for
// Uploaded to return. An upload is marked in the import's own transaction, so of two
// calls at once, as from a double click, one imports and the other changes nothing.
func (s *Service) ImportUpload(ctx context.Context, p access.Principal, id uuid.UUID, mapping Mapping, dryRun bool) error {
	upload, err := s.Uploaded(ctx, p, id)
	if err != nil || upload.Imported {
		return err
	}
	file, err := spool(func(w io.Writer) error { return s.copyChunks(ctx, p, id, w) })
	if err != nil {
		return fmt.Errorf("fetch upload %s: %w", id, err)
	}
	defer func() { _ = file.Close() }()
	if file.Size() == 0 { // imported or discarded just now
		return nil
	}

	result, err := s.Import(ctx, p, Import{
		Object: upload.Object, File: file, Mapping: mapping, DryRun: dryRun,
		beforeCommit: func(tx *db.Tx, result Result) error {
			return keep(tx, p, id, Attempt{Mapping: mapping, Result: result}, true)
		},
	})
	if err != nil || dryRun {
		var attempt Attempt
		if attempt, err = attemptOf(mapping, result, err); err == nil {
			err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error { return keep(tx, p, id, attempt, false) })
		}
	}
	if errors.Is(err, errImported) {
		return nil
	}
	return err
}

// copyChunks is one statement, so it sees the whole file or none of it.
func (s *Service) copyChunks(ctx context.Context, p access.Principal, id uuid.UUID, w io.Writer) error {
	return s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT data FROM upload_chunks WHERE workspace_id = $1 AND upload_id = $2 ORDER BY position`, p.Workspace.ID, id).
			Query(func(rows pgx.Rows) error {
				var chunk []byte
				_, err := pgx.ForEachRow(rows, []any{&chunk}, func() error {
					_, err := w.Write(chunk)
					return err
				})
				return err
			})
	})
}

// keep stores an attempt, and fails with errImported if the upload is no longer waiting.
func keep(tx *db.Tx, p access.Principal, id uuid.UUID, attempt Attempt, imported bool) error {
	encoded, err := json.Marshal(attempt)
	if err != nil {
		return err
	}
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE uploads SET attempt = $3, imported = $4 WHERE workspace_id = $1 AND id = $2 AND NOT imported RETURNING id`,
			p.Workspace.ID, id, encoded, imported).QueryRow(func(row pgx.Row) error { return row.Scan(nil) })
		if imported {
			batch.Queue(`DELETE FROM upload_chunks WHERE workspace_id = $1 AND upload_id = $2`, p.Workspace.ID, id)
		}
	})
	if db.IsNoRows(err) {
		return errImported
	}
	return err
}

// Discard removes one of p's uploads, if it is there.
func (s *Service) Discard(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM uploads WHERE workspace_id = $1 AND id = $2 AND member_id = $3`, p.Workspace.ID, id, p.Member.ID)
	})
}

// Sweep removes the uploads of every workspace that are older than UploadLifetime.
func (s *Service) Sweep(ctx context.Context) error {
	return s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM uploads WHERE created_at <= $1`, db.Now().Add(-UploadLifetime))
	})
}
