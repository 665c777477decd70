package transfer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Queue holds the jobs of transfers, so that they keep no other work waiting.
const Queue = "transfers"

const (
	// patience is how long a request works on a small task before it leaves it to the job.
	patience = 5 * time.Second
	// A run reports at every pulse, and is taken for dead after silenceLimit.
	pulse        = time.Second
	silenceLimit = 2 * time.Minute

	interrupted = "The work was interrupted by a fault on our side, and changed nothing. Try again."
)

// errSuperseded ends a run whose task was cancelled, or has been ended by another run.
var errSuperseded = errors.New("the task is no longer this run's")

// Job is one run of a transfer's task.
type Job struct {
	Workspace uuid.UUID `json:"workspace"`
	Member    uuid.UUID `json:"member"`
	Transfer  uuid.UUID `json:"transfer"`
	Run       uuid.UUID `json:"run"`

	// small tasks are tried by the request first.
	small bool
}

// Kind names the job in the queue.
func (Job) Kind() string { return "transfer" }

// InsertOpts has the job of a small task stand by, in case its request does not see it through.
func (j Job) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: Queue, MaxAttempts: 3}
	if j.small {
		opts.ScheduledAt = time.Now().Add(patience)
	}
	return opts
}

func newJob(p access.Principal, id uuid.UUID, small bool) Job {
	return Job{Workspace: p.Workspace.ID, Member: p.Member.ID, Transfer: id, Run: db.NewID(), small: small}
}

// enqueue gives the transfer a task. It fails with errSuperseded if that has one or is finished, as after a double click.
func (j Job) enqueue(tx *db.Tx, task Task, mapping Mapping) error {
	encoded, err := json.Marshal(mapping)
	if err != nil {
		return err
	}
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE transfers SET run = $3, task = $4, mapping = $5, progress = jsonb_build_object('stage', $6::text),
				heard_at = NULL, failure = '', unseen = true, started_at = now()
			WHERE workspace_id = $1 AND id = $2 AND run IS NULL AND NOT finished RETURNING id`,
			j.Workspace, j.Transfer, j.Run, task, encoded, Waiting).QueryRow(matched())
	})
	if err != nil {
		return err
	}
	return tx.Enqueue(j)
}

// queueUpdate changes the transfer if this is still its run, and fails with errSuperseded if not. Arguments start at $4.
func (j Job) queueUpdate(batch *pgx.Batch, assignments string, args ...any) {
	batch.Queue(`UPDATE transfers SET `+assignments+` WHERE workspace_id = $1 AND id = $2 AND run = $3 RETURNING id`,
		append([]any{j.Workspace, j.Transfer, j.Run}, args...)...).QueryRow(matched())
}

func matched(columns ...any) func(pgx.Row) error {
	return func(row pgx.Row) error {
		err := row.Scan(append([]any{nil}, columns...)...)
		if db.IsNoRows(err) {
			return errSuperseded
		}
		return err
	}
}

// end stores the run's outcome. It shares the transaction of what the run changed, so of two runs only one commits.
func (j Job) end(tx *db.Tx, attempt Attempt, finished bool) error {
	encoded, err := json.Marshal(attempt)
	if err != nil {
		return err
	}
	return tx.Batch(func(batch *pgx.Batch) {
		j.queueUpdate(batch, `run = NULL, attempt = $4, finished = $5`, encoded, finished)
	})
}

// hurry works on a small task at once. If that fails or is slow, as behind a large import, the job takes over.
func (s *Service) hurry(ctx context.Context, p access.Principal, job Job) {
	if job.small {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_ = s.Work(ctx, p, job) // the job meets a lasting failure again, and logs it
	}
}

// Work does a job's task as p, its member, unless the task has ended or was cancelled.
// A refusal is the task's outcome. After any other error it is still to be done.
func (s *Service) Work(ctx context.Context, p access.Principal, job Job) error {
	err := s.perform(ctx, p, job)
	if err == nil || errors.Is(err, errSuperseded) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if _, refused := fault.As(err); refused {
		return s.Abandon(ctx, job, err)
	}
	requeued := s.update(ctx, job, `heard_at = NULL, progress = jsonb_build_object('stage', $4::text)`, Waiting)
	if errors.Is(requeued, errSuperseded) {
		return nil
	}
	return fmt.Errorf("transfer %s: %w", job.Transfer, errors.Join(err, requeued))
}

// Abandon ends a job's task as a failure. Its member is shown the cause only if that is a refusal.
func (s *Service) Abandon(ctx context.Context, job Job, cause error) error {
	failure := interrupted
	if refusal, ok := fault.As(cause); ok {
		failure = refusal.Error()
	}
	if err := s.update(ctx, job, `run = NULL, failure = $4`, failure); !errors.Is(err, errSuperseded) {
		return err
	}
	return nil
}

func (s *Service) update(ctx context.Context, job Job, assignments string, args ...any) error {
	return s.db.TenantBatch(ctx, job.Workspace, func(batch *pgx.Batch) { job.queueUpdate(batch, assignments, args...) })
}

func (s *Service) perform(ctx context.Context, p access.Principal, job Job) error {
	var task Task
	var object string
	var encoded []byte
	err := s.db.TenantBatch(ctx, job.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`UPDATE transfers SET heard_at = now()`+ofMember+` AND id = $3 AND run = $4 RETURNING id, task, object, mapping`,
			p.Workspace.ID, p.Member.ID, job.Transfer, job.Run).QueryRow(matched(&task, &object, &encoded))
	})
	if err != nil {
		return err
	}
	request := Import{Object: object, DryRun: task == PreviewTask}
	if err := json.Unmarshal(encoded, &request.Mapping); err != nil {
		return err
	}
	ctx, stop := s.publish(ctx, job)
	defer stop()
	if task == ExportTask {
		return s.keepExport(ctx, p, job, object)
	}
	return s.importUpload(ctx, p, job, request)
}

// publish stores the progress of the work in the returned context at every pulse, and ends that context if the task is cancelled.
func (s *Service) publish(ctx context.Context, job Job) (_ context.Context, stop func()) {
	var latest atomic.Pointer[Progress]
	latest.Store(&Progress{Stage: Waiting})
	work, cancel := context.WithCancel(WithProgress(ctx, func(progress Progress) {
		latest.Store(&progress)
		announce(ctx, progress)
	}))
	var publishing sync.WaitGroup
	publishing.Go(func() {
		for pulses := time.Tick(pulse); ; {
			select {
			case <-work.Done():
				return
			case <-pulses:
			}
			encoded, _ := json.Marshal(latest.Load()) // a constant and two numbers
			if errors.Is(s.update(ctx, job, `heard_at = now(), progress = $4`, encoded), errSuperseded) {
				cancel()
			}
		}
	})
	return work, func() {
		cancel()
		publishing.Wait()
	}
}
