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

const endedListed = 10

// Asked is a request with the credential that made it.
type Asked struct {
	Request

	By credential.Credential
}

// Queue is what a person has to decide, oldest first, and the latest that ended.
type Queue struct{ Pending, Ended []Asked }

// List returns the requests that p decides: those of p's credentials, and of the service members
// that p speaks for. A request goes with its credential. wanted is listed however long ago it ended.
func (s *Service) List(ctx context.Context, p access.Principal, wanted uuid.UUID) (queue Queue, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		working, err := credential.Working(r)
		if err != nil {
			return err
		}
		askers := map[uuid.UUID]credential.Credential{}
		var members, credentials []uuid.UUID
		for _, c := range working {
			if credential.SpeaksFor(r.Actor, c.Member) {
				askers[c.ID], members, credentials = c, append(members, c.Member.ID), append(credentials, c.ID)
			}
		}
		const theirs = `member_id IN ? AND credential_id IN ? AND `
		pending, err := find(r.Tx, theirs+waits+` ORDER BY id`, members, credentials)
		if err != nil {
			return err
		}
		ended, err := find(r.Tx, theirs+`NOT (`+waits+`) ORDER BY id = ? DESC, id DESC LIMIT ?`, members, credentials, wanted, endedListed)
		for _, request := range pending {
			queue.Pending = append(queue.Pending, Asked{request, askers[request.CredentialID]})
		}
		for _, request := range ended {
			queue.Ended = append(queue.Ended, Asked{request, askers[request.CredentialID]})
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

// Waiting counts the pending requests that p decides. Every page asks, so none at all costs one round trip.
func (s *Service) Waiting(ctx context.Context, p access.Principal) (int, error) {
	var some bool
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT EXISTS (SELECT FROM approvals WHERE `+waits+` AND member_id IN (
			SELECT id FROM members WHERE id = $1 OR $2 AND user_id IS NULL))`, p.Member.ID, p.May(access.ManageCredentials)).
			QueryRow(func(row pgx.Row) error { return row.Scan(&some) })
	})
	if err != nil {
		return 0, fmt.Errorf("look for approvals: %w", err)
	}
	if !some {
		return 0, nil
	}
	queue, err := s.List(ctx, p, uuid.Nil)
	return len(queue.Pending), err
}
