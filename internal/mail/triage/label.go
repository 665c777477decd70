package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// recordTimeout is for a record that must be written even if the caller has left.
const recordTimeout = 10 * time.Second

// Mark is a change to one label of a thread.
type Mark struct {
	action string
	label  string
	add    bool
	// ledger is how it changes the thread's verdict, in SQL.
	ledger string
}

// The marks.
var (
	Read      = Mark{action: "thread.read", label: backend.LabelUnread}
	Unread    = Mark{action: "thread.unread", label: backend.LabelUnread, add: true}
	Archive   = Mark{action: "thread.archive", label: backend.LabelInbox, ledger: "archived = true"}
	Unarchive = Mark{action: "thread.unarchive", label: backend.LabelInbox, add: true, ledger: "archived = false"}
	Done      = Mark{action: "thread.done", label: DoneLabel, add: true, ledger: "done = true"}
	NotDone   = Mark{action: "thread.not_done", label: DoneLabel, ledger: "done = false"}
)

// Mark labels threads at Gmail. The audit log has the intent before Gmail is asked, and the outcome after.
// With one thread, its refusal is the error.
func (s *Service) Mark(ctx context.Context, p access.Principal, mark Mark, account string, ids []string) (Outcome, error) {
	if len(ids) == 0 {
		return Outcome{}, fault.New(fault.ValueInvalid, "Name the thread.").Expecting("thread_id, or thread_ids for several.").On("thread_id")
	}
	changed := map[uuid.UUID][]string{}
	errs, err := s.inTheirMailboxes(ctx, p, account, ids, nil, func(box *mailbox.Mailbox, pending []int) ([]error, error) {
		here := pick(ids, pending)
		errs, err := s.relabel(ctx, p, box, mark, here)
		for n, err := range errs {
			if err == nil {
				changed[box.ID] = append(changed[box.ID], here[n])
			}
		}
		return errs, err
	})
	if err != nil {
		return Outcome{}, err
	}
	if len(ids) == 1 && errs[0] != nil {
		return Outcome{}, errs[0]
	}
	outcome, err := outcomeOf(ctx, ids, errs)
	if len(changed) > 0 {
		err = errors.Join(err, s.recordMarks(ctx, p, mark, changed))
	}
	return outcome, err
}

func (s *Service) relabel(ctx context.Context, p access.Principal, box *mailbox.Mailbox, mark Mark, ids []string) ([]error, error) {
	intent := audit.Change{
		Action: "thread.intent", Targets: []string{mailbox.Ref(box.ID)},
		Details: slices.Concat(audit.Is("change", strings.ReplaceAll(strings.TrimPrefix(mark.action, "thread."), "_", " ")), threadCount(len(ids))),
	}
	if err := s.db.Tenant(audit.Aside(ctx), box.Workspace, func(tx *db.Tx) error { return audit.Append(tx, p, intent) }); err != nil {
		return nil, err
	}
	label := mark.label
	if label == DoneLabel {
		var err error
		if label, err = doneLabel(ctx, box); err != nil {
			return nil, err
		}
	}
	add, remove := []string{label}, []string(nil)
	if !mark.add {
		add, remove = nil, add
	}
	errs := make([]error, len(ids))
	for i, got := range inbox.Together(ids, func(id string) (struct{}, error) { return struct{}{}, box.ModifyThread(ctx, id, add, remove) }) {
		errs[i] = got.Err
	}
	return errs, nil
}

func threadCount(n int) []audit.Detail { return audit.Is("threads", strconv.Itoa(n)) }

// doneLabel returns the id of DoneLabel, which it makes if need be.
func doneLabel(ctx context.Context, box *mailbox.Mailbox) (string, error) {
	for raced := false; ; raced = true {
		labels, err := box.ListLabels(ctx)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(labels, func(l backend.Label) bool { return strings.EqualFold(l.Name, DoneLabel) }); i >= 0 {
			return labels[i].ID, nil
		}
		if label, err := box.CreateLabel(ctx, DoneLabel); raced || !errors.Is(err, backend.ErrExists) {
			return label.ID, err
		}
	}
}

func (s *Service) recordMarks(ctx context.Context, p access.Principal, mark Mark, changed map[uuid.UUID][]string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		change, count := audit.Change{Action: mark.action}, 0
		for mailboxID, ids := range changed {
			change.Targets, count = append(change.Targets, mailbox.Ref(mailboxID)), count+len(ids)
			if mark.ledger == "" {
				continue
			}
			if err := tx.Batch(func(batch *pgx.Batch) {
				// Rows are locked in the order in which Save writes them.
				batch.Queue(`UPDATE mail_verdicts SET `+mark.ledger+` WHERE mailbox_id = $1 AND thread_id IN (
					SELECT thread_id FROM mail_verdicts WHERE mailbox_id = $1 AND thread_id = ANY($2) ORDER BY thread_id FOR NO KEY UPDATE)`, mailboxID, ids)
			}); err != nil {
				return err
			}
		}
		change.Details = threadCount(count)
		return audit.Append(tx, p, change)
	})
	if err != nil {
		return fmt.Errorf("record %s: %w", mark.action, err)
	}
	return nil
}
