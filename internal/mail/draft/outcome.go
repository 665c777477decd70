package draft

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	firstLook = 5 * time.Second
	// inFlight is how long a send may take to show at Gmail. A draft that is still there after it was not sent.
	inFlight = workLimit + 2*time.Minute
	// clockSkew is how far Gmail's clock may be behind this one.
	clockSkew = time.Minute
	// searchFor is how long the job looks. A call can still look after that.
	searchFor = 24 * time.Hour

	notSent = "Gmail did not send it. It is still a draft."
)

// OutcomeJob learns what became of a send whose answer was lost. It never sends.
type OutcomeJob struct {
	Workspace uuid.UUID `json:"workspace"`
	Mailbox   uuid.UUID `json:"mailbox"`
	Draft     string    `json:"draft"`
}

// Kind names the job in the queue.
func (OutcomeJob) Kind() string { return "draft_outcome" }

// InsertOpts gives the send itself time to finish, after which there is nothing to do.
func (OutcomeJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: mailbox.Queue, ScheduledAt: time.Now().Add(firstLook)}
}

// FindOutcome runs job. It returns how long to wait before looking again, or 0 if there is no need.
func (s *Service) FindOutcome(ctx context.Context, job OutcomeJob) (wait time.Duration, err error) {
	box, err := s.mailboxes.OpenForJob(ctx, job.Workspace, job.Mailbox)
	if _, gone := fault.As(err); gone { // disconnected or revoked, and the send's row with it
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var f fate
	// A killed replica leaves many drafts leased, and waiting for each would take every worker.
	briefly, stop := context.WithTimeoutCause(ctx, longestPause, errBusy)
	defer stop()
	err = s.holding(briefly, box, job.Draft, func(ctx context.Context) (err error) {
		if f, err = s.fateOf(ctx, box, job.Draft); err == nil && f.State == sending {
			f, err = s.findOut(ctx, box, f)
		}
		return err
	})
	switch age := s.now().Sub(f.At); {
	case errors.Is(err, errBusy):
		return firstLook, nil
	case err != nil || f.State != sending || age > searchFor:
		return 0, err
	default:
		return max(firstLook, age/2), nil
	}
}

// findOut looks at Gmail for the outcome of f, and records it. If Gmail cannot tell yet, f comes back as it was.
func (s *Service) findOut(ctx context.Context, box *mailbox.Mailbox, f fate) (fate, error) {
	_, looked := box.GetDraft(ctx, f.DraftID, backend.Minimal)
	switch {
	case looked == nil && s.now().Sub(f.At) > inFlight:
		f.State, f.Failure = unsent, notSent
	case errors.Is(looked, backend.ErrNotFound):
		// A draft that is gone may also have been discarded in Gmail, so only a sent message settles it.
		id, err := s.sentAs(ctx, box, f)
		if err != nil || id == "" {
			return f, err
		}
		f.State, f.MessageID = sent, id
	default:
		return f, nil
	}
	return f, s.settle(ctx, box, f)
}

// sentAs returns the message in f's thread that was sent nearest to f's time, and is no other draft's.
// Its Message-ID would prove nothing, as Gmail rewrites that.
func (s *Service) sentAs(ctx context.Context, box *mailbox.Mailbox, f fate) (messageID string, err error) {
	thread, _ := box.GetThread(ctx, f.ThreadID, backend.Minimal) // without an answer, the outcome stays unknown
	var taken []string
	err = s.record(ctx, box, func(tx *db.Tx) error {
		return tx.Raw(`SELECT message_id FROM draft_fates WHERE mailbox_id = ? AND thread_id = ?`, box.ID, f.ThreadID).Scan(&taken).Error
	})
	nearest := inFlight
	for _, m := range thread.Messages {
		gap := m.Received.Sub(f.At)
		if m.Has(backend.LabelSent) && m.HistoryID > f.HistoryID && gap > -clockSkew && gap.Abs() < nearest && !slices.Contains(taken, m.ID) {
			messageID, nearest = m.ID, gap.Abs()
		}
	}
	return messageID, err
}
