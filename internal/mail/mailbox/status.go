package mailbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// probeTimeout keeps an outage at Google from holding up a status.
const probeTimeout = 3 * time.Second

// Account is one of a member's links.
type Account struct {
	ID           uuid.UUID
	Address      string
	State        State
	Scopes       []string
	GrantedAt    time.Time
	LabelWeights map[string]int
	// Problem says why it does not work now. A Connected account may have one that passes.
	Problem *fault.Error
}

// Status is a member's links, the default first.
type Status struct {
	Accounts []Account
	// Problem says why the last attempt to link failed, or why none can be made.
	Problem *fault.Error
}

// Status asks Google whether each of p's grants still holds.
func (s *Service) Status(ctx context.Context, p access.Principal) (Status, error) {
	links, err := s.linksOf(ctx, p, access.GmailRead)
	if err != nil {
		return Status{}, err
	}
	problems := make([]error, len(links))
	var probes sync.WaitGroup
	for i, l := range links {
		probes.Go(func() { problems[i] = s.probe(ctx, l) })
	}
	probes.Wait()

	// A probe may have found a grant ended.
	var status Status
	if status.Accounts, err = s.Accounts(ctx, p); err != nil {
		return Status{}, err
	}
	for i := range status.Accounts {
		for j, l := range links {
			if account := &status.Accounts[i]; account.ID == l.ID && account.Problem == nil {
				account.Problem, _ = fault.As(problems[j])
			}
		}
	}
	status.Problem, err = s.lastProblem(ctx, p)
	return status, err
}

func (s *Service) probe(ctx context.Context, l link) error {
	m, err := s.open(l, nil)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err = m.Profile(ctx); errors.Is(err, context.DeadlineExceeded) {
		return explain(&backend.Error{Kind: backend.ErrUnavailable}, l.Address, "", s.now())
	}
	return err
}

func (s *Service) lastProblem(ctx context.Context, p access.Principal) (*fault.Error, error) {
	if !s.Configured() {
		return errNotConfigured, nil
	}
	var unticked bool
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT EXISTS (SELECT FROM mailbox_attempts WHERE member_id = $1 AND step = 'unticked' AND expires_at > $2)`, p.Member.ID, s.now()).
			QueryRow(func(row pgx.Row) error { return row.Scan(&unticked) })
	})
	if err != nil || !unticked {
		return nil, err
	}
	return errUnticked, nil
}

// Accounts returns p's links as last known, without calling Google.
func (s *Service) Accounts(ctx context.Context, p access.Principal) ([]Account, error) {
	links, err := s.linksOf(ctx, p, access.GmailRead)
	if err != nil {
		return nil, err
	}
	accounts := make([]Account, len(links))
	for i, l := range links {
		accounts[i] = s.accountOf(l)
	}
	return accounts, nil
}

// Account returns the one of Accounts with an address, or the first if that is empty.
func (s *Service) Account(ctx context.Context, p access.Principal, address string) (Account, error) {
	links, err := s.linksOf(ctx, p, access.GmailRead)
	if err != nil {
		return Account{}, err
	}
	l, err := choose(links, address)
	if err != nil {
		return Account{}, err
	}
	return s.accountOf(l), nil
}

func (s *Service) accountOf(l link) Account {
	if _, err := s.openToken(l.ID, l.SealedToken); l.State == Connected && err != nil {
		l.State = Unreadable
	}
	account := Account{ID: l.ID, Address: l.Address, State: l.State, Scopes: l.Scopes, GrantedAt: l.GrantedAt, LabelWeights: l.LabelWeights}
	if l.State != Connected {
		account.Problem = l.State.refusal(l.Address)
	}
	return account
}

// SetWatched stores whether a member wants a mailbox watched. The caller authorises.
func SetWatched(tx *db.Tx, id uuid.UUID, watched bool) error {
	result := tx.Exec(`UPDATE mailboxes SET watched = ? WHERE id = ? AND (state = 'connected' OR NOT ?)`, watched, id, watched)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrNotConnected
	}
	return result.Error
}
