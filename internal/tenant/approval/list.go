package approval

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const (
	endedListed = 10
	askerLives  = `EXISTS (SELECT FROM credentials c WHERE c.id = approvals.credential_id AND ` + credential.Lives + `)`
)

// Asked is a request with the credential that made it.
type Asked struct {
	Request

	By credential.Credential

	listedFor uuid.UUID
}

// As returns who the call would run as, if List gave p this request and it could be approved then.
// A feature calls it before it shows the request's content. Approve checks again.
func (a Asked) As(p access.Principal) (access.Principal, error) {
	if p.Credential != nil || a.listedFor == uuid.Nil || a.listedFor != p.Member.ID || a.State != Pending {
		return access.Principal{}, errNoRequest
	}
	as := a.By.Principal(p.Workspace)
	if !as.Opens(a.Kind.scope()) {
		return access.Principal{}, errMayNot
	}
	return as, nil
}

// IDsOf returns the ids of the requests of one kind.
func IDsOf(requests []Asked, kind Kind) (ids []uuid.UUID) {
	for _, r := range requests {
		if r.Kind == kind {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Queue is what a person has to decide, oldest first, and the latest that ended.
type Queue struct{ Pending, Ended []Asked }

// List returns the requests that p decides: those of p's credentials, and of the service members
// that p speaks for. A request goes with its credential. wanted is listed however long ago it ended.
func (s *Service) List(ctx context.Context, p access.Principal, wanted uuid.UUID) (queue Queue, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		spokenFor, err := credential.SpokenFor(r)
		if err != nil {
			return err
		}
		var members, credentials []uuid.UUID
		for _, m := range spokenFor {
			members = append(members, m.ID)
		}
		const theirs = `SELECT id FROM approvals WHERE member_id IN ? AND ` + askerLives + ` AND `
		requests, err := find(r.Tx, `id IN (`+theirs+waits+` UNION ALL (`+theirs+`NOT (`+waits+`) ORDER BY id = ? DESC, id DESC LIMIT ?)) ORDER BY id`,
			members, members, wanted, endedListed)
		if err != nil || len(requests) == 0 {
			return err
		}
		for _, request := range requests {
			credentials = append(credentials, request.CredentialID)
		}
		askers, err := credential.WorkingAmong(r, credentials)
		for _, request := range requests {
			switch i := slices.IndexFunc(askers, func(c credential.Credential) bool { return c.ID == request.CredentialID }); {
			case i < 0: // it ended just now
			case request.State == Pending:
				queue.Pending = append(queue.Pending, Asked{request, askers[i], p.Member.ID})
			default:
				queue.Ended = slices.Insert(queue.Ended, 0, Asked{request, askers[i], p.Member.ID})
			}
		}
		return err
	})
	return queue, err
}

// Find returns the request with id, if it is listed.
func (q Queue) Find(id uuid.UUID) (Asked, bool) {
	all := slices.Concat(q.Pending, q.Ended)
	if i := slices.IndexFunc(all, func(a Asked) bool { return a.ID == id }); i >= 0 {
		return all[i], true
	}
	return Asked{}, false
}

// Waiting counts the pending requests that p decides. Every page asks, so it takes one round trip.
func (s *Service) Waiting(ctx context.Context, p access.Principal) (total int, err error) {
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT m.id, m.user_id IS NULL, r.name, r.rights, asked.count
			FROM members m JOIN roles r ON r.id = m.role_id,
			     (SELECT member_id, count(*) FROM approvals WHERE `+waits+` AND `+askerLives+` GROUP BY member_id) asked
			WHERE m.id = asked.member_id AND (m.id = $1 OR m.user_id IS NULL)`, p.Member.ID,
		).Query(func(rows pgx.Rows) error {
			var (
				m      roster.Member
				rights []byte
				count  int
			)
			_, err := pgx.ForEachRow(rows, []any{&m.ID, &m.Service, &m.Role.Name, &rights, &count}, func() (err error) {
				if m.Role.Rights, err = roster.RightsOf(m.Role.Name, rights); credential.SpeaksFor(p, m) {
					total += count
				}
				return err
			})
			return err
		})
	})
	if err != nil {
		return 0, fmt.Errorf("count approvals: %w", err)
	}
	return total, nil
}
