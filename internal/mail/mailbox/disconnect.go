package mailbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/google"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

const (
	// Queue holds the jobs that wait for Google.
	Queue = "gmail"

	// partingTimeout is how long a member waits for Google, before the job takes over.
	partingTimeout = 5 * time.Second
	lapseTimeout   = 30 * time.Second
	// stragglers is how long after an erasure a request may still store what it fetched before.
	stragglers = 10 * time.Minute
)

// Grant is what became of a disconnected mailbox's grant at Google.
type Grant string

// The fates of a grant.
const (
	GrantRevoked Grant = "revoked"
	// GrantShared stays, because revoking it would end another link to the same account.
	GrantShared Grant = "shared"
	// GrantPending is revoked by a job, once Google answers.
	GrantPending Grant = "pending"
	// GrantOutOfReach can only be removed by its owner, since its token cannot be read.
	GrantOutOfReach Grant = "out_of_reach"
)

// Parting is the outcome of a disconnection.
type Parting struct {
	Address string
	Grant   Grant
}

func (p Parting) String() string {
	return p.Address + " is disconnected, and what Postern derived from it is erased. " + map[Grant]string{
		GrantRevoked:    "Its permission at Google has ended.",
		GrantShared:     "Its permission at Google stays until the last link to that account is gone.",
		GrantPending:    "Google did not answer, so Postern keeps trying to revoke its permission there.",
		GrantOutOfReach: "Remove Postern's permission yourself, in the Google account's security settings.",
	}[p.Grant]
}

// Disconnect erases a mailbox with all that is derived from it, then stops its watch and revokes its grant.
// Of several mailboxes, the account must name one.
func (s *Service) Disconnect(ctx context.Context, p access.Principal, account string) (Parting, error) {
	links, err := s.linksOf(ctx, p, access.GmailDelete)
	if err != nil {
		return Parting{}, err
	}
	l, err := choose(links, account)
	if err != nil {
		return Parting{}, err
	}
	if len(links) > 1 && strings.TrimSpace(account) == "" {
		return Parting{}, fault.New(fault.ValueInvalid, "Several mailboxes are linked, so name the one to disconnect in account.").
			Expecting("one of %s", strings.Join(addresses(links, uuid.Nil), ", ")).On("account")
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := holdPerson(tx, p); err != nil {
			return err
		}
		erased, err := s.erase(tx, partingTimeout, `id = $1`, l.ID)
		if err != nil {
			return err
		}
		if len(erased) == 0 {
			return ErrNotConnected
		}
		l = erased[0]
		return audit.Append(tx, p, audit.Change{Action: "mailbox.disconnect", Targets: []string{l.ref()}})
	})
	if err != nil {
		return Parting{}, fmt.Errorf("disconnect a mailbox: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, partingTimeout)
	defer cancel()
	grant, err := s.Part(ctx, PartJob{Mailbox: l.ID})
	if err != nil {
		s.config.Log.WarnContext(ctx, "a grant is left for a job to revoke", "mailbox", l.ID, "error", err)
		grant = GrantPending
	}
	return Parting{Address: l.Address, Grant: grant}, nil
}

// HeldBy is for account.Holding. It gives no address, since whoever removes a member may not know them.
func (s *Service) HeldBy(tx *db.Tx, member uuid.UUID) (held []account.Held, err error) {
	var links []link
	err = tx.Batch(queueLinks(&links, selectLinks(`member_id = $1`), member))
	for _, l := range links {
		held = append(held, account.Held{Kind: "Mailbox", Name: "An account at " + l.Address[strings.LastIndex(l.Address, "@")+1:]})
	}
	return held, err
}

// Release is for account.Holding.
func (s *Service) Release(tx *db.Tx, _ access.Principal, member uuid.UUID) error {
	// The lock waits for a link that is being made, and makes a later one see the removal.
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM members WHERE id = $1 FOR NO KEY UPDATE`, member)
		batch.Queue(`DELETE FROM mailbox_attempts WHERE member_id = $1`, member)
	})
	if err != nil {
		return fmt.Errorf("end a member's attempts to link: %w", err)
	}
	_, err = s.erase(tx, 0, `member_id = $1`, member)
	return err
}

// erase deletes links, and leaves a job for each to tell Google after the delay.
func (s *Service) erase(tx *db.Tx, delay time.Duration, where string, args ...any) ([]link, error) {
	links, err := deleteLinks(tx, where, args...)
	if err != nil {
		return nil, err
	}
	for _, l := range links {
		if l.State != Connected {
			continue
		}
		err := tx.Unscoped(func() error {
			return tx.Batch(func(batch *pgx.Batch) {
				batch.Queue(`INSERT INTO mailbox_partings VALUES ($1, $2, $3, $4, $5)`, l.ID, l.Address, l.SealedToken, l.Watched, s.now())
			})
		})
		if err != nil {
			return nil, fmt.Errorf("keep a token to revoke: %w", err)
		}
		if err := tx.Enqueue(PartJob{Mailbox: l.ID, delay: delay}); err != nil {
			return nil, err
		}
		tx.AfterCommit(func() { s.sessions.Remove(l.sessionKey()) })
	}
	return links, nil
}

// PartJob tells Google that a mailbox has been erased.
type PartJob struct {
	Mailbox uuid.UUID `json:"mailbox"`
	delay   time.Duration
}

// Kind is for River.
func (PartJob) Kind() string { return "mailbox_part" }

// InsertOpts keeps trying for about five days.
func (j PartJob) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: Queue, MaxAttempts: 19}
	if j.delay > 0 {
		opts.ScheduledAt = time.Now().Add(j.delay)
	}
	return opts
}

// Part stops an erased mailbox's watch and revokes its grant, each unless another link needs it. A repeat does nothing.
func (s *Service) Part(ctx context.Context, job PartJob) (Grant, error) {
	l := link{ID: job.Mailbox}
	var stopWatch, inUse bool
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT address, refresh_token, was_watched AND others.watched IS NOT TRUE, others.links > 0
			FROM mailbox_partings p,
			     LATERAL (SELECT bool_or(watched), count(*) FROM mailboxes m WHERE m.address = p.address AND state = 'connected') others (watched, links)
			WHERE mailbox_id = $1`, l.ID,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&l.Address, &l.SealedToken, &stopWatch, &inUse) })
	})
	if db.IsNoRows(err) {
		return GrantRevoked, nil
	} else if err != nil {
		return "", fmt.Errorf("read a token to revoke: %w", err)
	}
	grant, err := s.tellGoogle(ctx, l, stopWatch, inUse)
	if err != nil {
		return "", err
	}
	return grant, s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) { batch.Queue(`DELETE FROM mailbox_partings WHERE mailbox_id = $1`, l.ID) })
}

func (s *Service) tellGoogle(ctx context.Context, l link, stopWatch, inUse bool) (Grant, error) {
	token, err := s.openToken(l.ID, l.SealedToken)
	if err != nil || !s.Configured() {
		return GrantOutOfReach, nil //nolint:nilerr // no retry would do better
	}
	if stopWatch {
		g := &guard{service: s, link: l, inner: s.config.Google.Open(google.Grant{RefreshToken: token}), gate: s.gateOf(l.Address)}
		// Only what may pass is worth holding up the revocation for. A watch ends by itself within a week.
		if err := g.StopWatch(ctx); errors.Is(err, backend.ErrUnavailable) || errors.Is(err, backend.ErrRateLimited) {
			return "", err
		}
	}
	if inUse {
		return GrantShared, nil
	}
	return GrantRevoked, s.config.Google.Revoke(ctx, token)
}

// lapse erases what is derived from a link whose grant has ended, and leaves a row that says so. It has a
// context of its own: the erasure must outlast the request, and its audit row is not that of the tool call.
func (s *Service) lapse(l link, state State) {
	ctx, cancel := context.WithTimeout(context.Background(), lapseTimeout)
	defer cancel()
	s.sessions.Remove(l.sessionKey())
	owner := access.Principal{Workspace: access.Workspace{ID: l.Workspace}, Member: access.Member{ID: l.Member}}
	err := s.db.Tenant(ctx, l.Workspace, func(tx *db.Tx) error {
		if err := holdPerson(tx, owner); err != nil {
			return err
		}
		// The member may have linked it again since, with a grant that holds.
		erased, err := deleteLinks(tx, `id = $1 AND granted_at = $2 AND state = 'connected'`, l.ID, l.GrantedAt)
		if err != nil || len(erased) == 0 {
			return err
		}
		rest := erased[0]
		rest.State, rest.SealedToken, rest.Scopes = state, nil, nil
		if err := saveLink(tx, rest, s.now().Add(stragglers)); err != nil {
			return err
		}
		return audit.Append(tx, owner, audit.Change{Action: "mailbox.lapse", Targets: []string{l.ref()}})
	})
	if err != nil && !errors.Is(err, errNoPerson) {
		s.config.Log.ErrorContext(ctx, "a revoked mailbox is not erased yet", "mailbox", l.ID, "error", err)
	}
}
