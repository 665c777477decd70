// Package watch turns each new message in an inbox into one event. Gmail's history is the
// only source: a push or a poll merely says when to read it, so neither needs to be reliable.
package watch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/google"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

// Config is what the service is built from.
type Config struct {
	DB        *db.DB
	Log       *slog.Logger
	Secret    secret.Ring
	Mailboxes *mailbox.Service
	Inbox     *inbox.Service
	// Topic is empty, and Pushes nil, on a server that only polls.
	Topic  string
	Pushes *google.Pushes
	// Now is db.Now if it is nil.
	Now func() time.Time
}

// Service starts, stops and runs watches.
type Service struct {
	config    Config
	db        *db.DB
	mailboxes *mailbox.Service
	now       func() time.Time
}

// New returns the service.
func New(config Config) *Service {
	if config.Now == nil {
		config.Now = db.Now
	}
	return &Service{config: config, db: config.DB, mailboxes: config.Mailboxes, now: config.Now}
}

// PushAvailable reports whether the operator has set up Pub/Sub.
func (s *Service) PushAvailable() bool { return s.config.Topic != "" }

// Mode is how a watch learns of new mail.
type Mode string

// The modes.
const (
	Push Mode = "push"
	Poll Mode = "poll"
)

// State is the truth about one mailbox's watch.
type State struct {
	Mailbox   uuid.UUID
	Address   string
	Connected bool
	// Wanted is whether the member has started the watch, and Watching whether new mail gives events now.
	Wanted, Watching bool
	// Mode, HistoryID and SyncedAt are set once the watch has started.
	Mode      Mode
	HistoryID uint64
	SyncedAt  time.Time
	// ExpiresAt is when pushes would end without a renewal.
	ExpiresAt *time.Time
	// Problem says why a wanted watch does not run, or polls where it should get pushes.
	Problem string
}

// overdue is how late a poll may be before its watch counts as not running.
const overdue = 15 * time.Minute

const selectStates = `
SELECT m.id, m.address, m.state = 'connected', m.watched, w.history_id, w.synced_at, w.due_at, w.pushes_until,
       coalesce(w.sync_problem, ''), coalesce(w.push_problem, '')
FROM mailboxes m LEFT JOIN watches w ON (w.workspace_id, w.mailbox_id) = (m.workspace_id, m.id)
WHERE m.member_id = $1 ORDER BY m.linked_at, m.id`

// List returns the state of each of p's mailboxes, the default first. To a p that may not read Gmail there are none.
func (s *Service) List(ctx context.Context, p access.Principal) (states []State, err error) {
	if !p.Opens(access.GmailRead) {
		return nil, nil
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) (err error) {
		states, err = s.Of(tx, p.Member.ID)
		return err
	})
	return states, err
}

// Of is List inside a tenant's transaction. The caller authorises.
func (s *Service) Of(tx *db.Tx, member uuid.UUID) (states []State, err error) {
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(selectStates, member).Query(func(rows pgx.Rows) (err error) {
			states, err = pgx.CollectRows(rows, s.scanState)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list watches: %w", err)
	}
	return states, nil
}

func (s *Service) scanState(row pgx.CollectableRow) (state State, err error) {
	var (
		historyID                    *uint64
		syncedAt, dueAt, pushesUntil *time.Time
		syncProblem, pushProblem     string
	)
	err = row.Scan(&state.Mailbox, &state.Address, &state.Connected, &state.Wanted, &historyID, &syncedAt, &dueAt, &pushesUntil, &syncProblem, &pushProblem)
	switch {
	case err != nil || !state.Wanted:
		return state, err
	case !state.Connected:
		state.Problem = "The watch resumes once the mailbox is linked again."
		return state, nil
	case historyID == nil:
		state.Problem = join(syncProblem, "The watch has not started yet. Postern tries each minute.")
		return state, nil
	}
	state.Mode, state.HistoryID, state.SyncedAt = Poll, *historyID, *syncedAt
	if s.getsPushes(pushesUntil) {
		state.Mode, state.ExpiresAt = Push, pushesUntil
	}
	switch {
	case syncProblem != "":
		state.Problem = join(syncProblem, "Postern tries each minute, and will catch up.")
	case s.now().Sub(*dueAt) > overdue:
		state.Problem = "The watch is behind its schedule, and will catch up."
	case state.Mode == Poll && s.PushAvailable():
		state.Watching, state.Problem = true, join(cmp.Or(pushProblem, "Google's pushes are not running."), "Postern polls each minute until it can start them.")
	default:
		state.Watching = true
	}
	return state, nil
}

func join(reason, next string) string {
	if reason == "" {
		return next
	}
	return reason + " " + next
}

func (s *Service) getsPushes(until *time.Time) bool {
	return s.PushAvailable() && until != nil && until.After(s.now())
}

func authorize(p access.Principal) error {
	switch {
	case !p.Opens(access.WebhooksWrite):
		return access.Denied("write", "webhooks")
	case !p.Opens(access.GmailRead):
		return access.Denied(access.Read, "gmail")
	}
	return nil
}

// Start watches a mailbox from now on. A repeat renews the watch, and loses no mail.
// If Gmail fails, the state says so and a job keeps trying.
func (s *Service) Start(ctx context.Context, p access.Principal, account string) (State, error) {
	if err := authorize(p); err != nil {
		return State{}, err
	}
	box, err := s.mailboxes.Open(ctx, p, access.GmailRead, account)
	if err != nil {
		return State{}, err
	}
	// The history id comes first, so that the watch is never stored without one that it could have had.
	profile, failure := box.Profile(ctx)
	if code := fault.CodeOf(failure); failure != nil && (code == "" || code == mailbox.Reconnect) {
		return State{}, failure
	}
	var historyID *uint64
	if failure == nil {
		historyID = &profile.HistoryID
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := s.begin(tx, box, historyID, problemOf(failure)); err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "watch.start", Targets: []string{mailbox.Ref(box.ID)}})
	})
	if err == nil && failure == nil {
		_, err = s.renew(ctx, box)
	}
	if err != nil {
		return State{}, fmt.Errorf("start a watch: %w", err)
	}
	states, err := s.List(ctx, p)
	i := slices.IndexFunc(states, func(state State) bool { return state.Mailbox == box.ID })
	if i < 0 {
		return State{}, cmp.Or(err, error(mailbox.ErrNotConnected))
	}
	return states[i], nil
}

// begin stores a watch, unless there is one.
func (s *Service) begin(tx *db.Tx, box *mailbox.Mailbox, historyID *uint64, problem string) error {
	var wanted bool
	if err := tx.Raw(`SELECT watched FROM mailboxes WHERE id = ? FOR NO KEY UPDATE`, box.ID).Scan(&wanted).Error; err != nil {
		return err
	}
	if err := mailbox.SetWatched(tx, box.ID, true); err != nil {
		return err
	}
	added := tx.Exec(`
		INSERT INTO watches (workspace_id, mailbox_id, history_id, sync_problem, started_at, synced_at, due_at, renew_at)
		VALUES ($1, $2, $3, $4, $5, $5, $5, $5) ON CONFLICT DO NOTHING`, box.Workspace, box.ID, historyID, problem, s.now())
	// A watch that was wanted and had no row was ended by a revocation. Without a history id, its first sync tells of the gap.
	if added.Error != nil || added.RowsAffected == 0 || !wanted || historyID == nil {
		return added.Error
	}
	return event.Emit(tx, sourceOf(box).Gap(s.config.Secret))
}

// problemOf returns what a member may be told of err.
func problemOf(err error) string {
	if refusal, ok := fault.As(err); ok {
		return refusal.Message
	}
	if err != nil {
		return "The last look for new mail did not finish."
	}
	return ""
}

// Stop ends a mailbox's events at once, and Google's pushes unless another link to the account wants them.
// It returns the mailbox's address.
func (s *Service) Stop(ctx context.Context, p access.Principal, account string) (string, error) {
	if err := authorize(p); err != nil {
		return "", err
	}
	linked, err := s.mailboxes.Account(ctx, p, account)
	if err != nil {
		return "", err
	}
	var last bool
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := mailbox.SetWatched(tx, linked.ID, false); err != nil {
			return err
		}
		deleted := tx.Exec(`DELETE FROM watches WHERE mailbox_id = ?`, linked.ID)
		if deleted.Error != nil {
			return deleted.Error
		}
		err := tx.Unscoped(func() error {
			return tx.Raw(`SELECT ? AND NOT EXISTS (SELECT FROM mailboxes WHERE address = ? AND watched AND state = 'connected')`,
				deleted.RowsAffected > 0, linked.Address).Scan(&last).Error
		})
		if err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "watch.stop", Targets: []string{mailbox.Ref(linked.ID)}})
	})
	if err == nil && last && s.PushAvailable() {
		err = s.stopPushes(ctx, p.Workspace.ID, linked.ID)
	}
	if err != nil {
		return "", fmt.Errorf("stop a watch: %w", err)
	}
	return linked.Address, nil
}
