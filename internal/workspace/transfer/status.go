package transfer

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	// Lifetime is how long a transfer is kept after its latest task began.
	Lifetime = 24 * time.Hour
	// MaxFiles is how many uploads and exports a member may have in a workspace. Another replaces the oldest.
	MaxFiles = 5
)

var (
	errGone = fault.New(fault.NotFound, "This file is gone. Uploads and exports are kept for a day: start again.")
	errBusy = fault.New(fault.Throttled, "You have %d imports and exports under way. Wait for one to end, or cancel it.", MaxFiles)
)

// Task is the work that a transfer is asked to do.
type Task string

// The tasks.
const (
	PreviewTask Task = "preview"
	ImportTask  Task = "import"
	ExportTask  Task = "export"
)

// Status describes an import or an export in the browser. It is kept in the
// database, where any replica finds it. Only the member who began it can see it.
type Status struct {
	ID       uuid.UUID
	Object   string
	Filename string
	Size     int64
	// Task is the latest. It is Running, has ended in Failure, or has left its Attempt.
	Task     Task
	Running  bool
	Progress Progress
	Failure  string
	// Finished is set once the file has been imported or exported, which happens at most once.
	Finished bool
	Attempt
}

// Attempt is the outcome of a task. Its JSON is a stored format.
type Attempt struct {
	Mapping Mapping `json:"mapping"`
	Result  Result  `json:"result"`
	// Refusal is what is wrong with the mapping as a whole, and Setting the part to change, if it is known.
	Refusal string `json:"refusal,omitzero"`
	Setting string `json:"setting,omitzero"`
	// Shows is what an export's member was allowed to see when it was made.
	Shows string `json:"shows,omitzero"`
}

// IsUnread reports whether an upload has no preview to show.
func (s Status) IsUnread() bool { return s.Result.Columns == nil }

const (
	selectStatus = `SELECT id, object, filename, size, task, run IS NOT NULL, progress, failure, finished, attempt FROM transfers`
	// ofMember takes the workspace and the member.
	ofMember = ` WHERE workspace_id = $1 AND member_id = $2`
)

func scanStatus(row pgx.CollectableRow) (s Status, err error) {
	var progress, attempt []byte
	if err := row.Scan(&s.ID, &s.Object, &s.Filename, &s.Size, &s.Task, &s.Running, &progress, &s.Failure, &s.Finished, &attempt); err != nil {
		return s, err
	}
	if err := json.Unmarshal(progress, &s.Progress); err != nil {
		return s, err
	}
	return s, json.Unmarshal(attempt, &s.Attempt)
}

// Status returns one of p's transfers, while p may still import into its object or read it.
// A run that has fallen silent, as when its replica died, is ended here, and can then no longer commit.
func (s *Service) Status(ctx context.Context, p access.Principal, id uuid.UUID) (status Status, err error) {
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`UPDATE transfers SET run = NULL, failure = $4`+ofMember+` AND id = $3 AND run IS NOT NULL AND heard_at < now() - $5::interval`,
			p.Workspace.ID, p.Member.ID, id, interrupted, silenceLimit)
		batch.Queue(`UPDATE transfers SET unseen = false`+ofMember+` AND id = $3 AND run IS NULL AND unseen`, p.Workspace.ID, p.Member.ID, id)
		batch.Queue(selectStatus+ofMember+` AND id = $3 AND started_at > now() - $4::interval`, p.Workspace.ID, p.Member.ID, id, Lifetime).
			Query(func(rows pgx.Rows) (err error) {
				status, err = pgx.CollectOneRow(rows, scanStatus)
				return err
			})
	})
	switch {
	case db.IsNoRows(err), err == nil && !p.Knows(status.Object):
		return Status{}, errGone
	case err != nil:
		return Status{}, fmt.Errorf("read transfer %s: %w", id, err)
	case status.Task == ExportTask:
		_, err = s.records.Object(ctx, p, status.Object)
	default:
		_, err = s.Destination(ctx, p, status.Object)
	}
	if err != nil {
		return Status{}, err
	}
	return status, nil
}

// Unseen returns p's transfers of an object that are under way, or that ended after p last looked.
func (s *Service) Unseen(ctx context.Context, p access.Principal, object string) (unseen []Status, err error) {
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(selectStatus+ofMember+` AND object = $3 AND unseen AND started_at > now() - $4::interval ORDER BY id`,
			p.Workspace.ID, p.Member.ID, object, Lifetime,
		).Query(func(rows pgx.Rows) (err error) {
			unseen, err = pgx.CollectRows(rows, scanStatus)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list transfers: %w", err)
	}
	return unseen, nil
}

// create adds a transfer that has no task yet.
func create(tx *db.Tx, p access.Principal, status Status) error {
	if p.Credential != nil { // its job would act with all the rights of its member
		return fault.New(fault.AccessDenied, "Only a signed-in person can begin this.")
	}
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO transfers (workspace_id, member_id, id, object, filename, size) SELECT $1, $2, $3, $4, $5, $6
			WHERE (SELECT count(*) FROM transfers`+ofMember+` AND run IS NOT NULL) < $7 RETURNING id`,
			p.Workspace.ID, p.Member.ID, status.ID, status.Object, status.Filename, status.Size, MaxFiles,
		).QueryRow(func(row pgx.Row) error { return row.Scan(nil) })
	})
	if db.IsNoRows(err) {
		return errBusy
	}
	return err
}

// dropOldest keeps p within MaxFiles. An upload that has been imported holds no file.
func (s *Service) dropOldest(ctx context.Context, p access.Principal) error {
	return s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM transfers`+ofMember+` AND run IS NULL AND id IN (SELECT id FROM transfers`+ofMember+`
			AND NOT (finished AND task = $3) ORDER BY id DESC OFFSET $4)`, p.Workspace.ID, p.Member.ID, ImportTask, MaxFiles)
	})
}

// Discard removes one of p's transfers and stops its task. It reports whether that came too late, which leaves it in place.
func (s *Service) Discard(ctx context.Context, p access.Principal, id uuid.UUID) (finished bool, err error) {
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM transfers`+ofMember+` AND id = $3 AND NOT finished`, p.Workspace.ID, p.Member.ID, id)
		batch.Queue(`SELECT EXISTS (SELECT FROM transfers`+ofMember+` AND id = $3)`, p.Workspace.ID, p.Member.ID, id).
			QueryRow(func(row pgx.Row) error { return row.Scan(&finished) })
	})
	return finished, err
}

// Sweep removes the transfers of every workspace that are past their Lifetime.
func (s *Service) Sweep(ctx context.Context) error {
	return s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM transfers WHERE started_at <= now() - $1::interval`, Lifetime)
	})
}
