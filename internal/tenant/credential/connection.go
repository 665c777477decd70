package credential

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Connect makes p's connection to client in tx, which is bound to p's workspace,
// so that it commits with its code. It lapses after lifetime unless it is extended.
func Connect(tx *db.Tx, p access.Principal, client Client, grant Grant, lifetime time.Duration) (uuid.UUID, error) {
	if p.Credential != nil {
		return uuid.Nil, fault.New(fault.AccessDenied, "Consent is given in the browser, not with a key or a connection.")
	}
	r, err := roster.Lock(tx, p)
	if err != nil {
		return uuid.Nil, err
	}
	c, err := draftConnection(r, client)
	if err != nil {
		return uuid.Nil, err
	}
	if c, err = c.regranted(r, grant); err != nil {
		return uuid.Nil, err
	}
	c.ID, c.ExpiresAt = db.NewID(), new(db.Now().Add(lifetime))
	if err := insert(r, c); err != nil {
		return uuid.Nil, err
	}
	return c.ID, r.AuditDetails("connection.create", slices.Concat(
		audit.Is("level", string(c.Level)), audit.Is("scopes", access.JoinScopes(c.Scopes)), audit.Is("role", c.Grant().Role),
	), c.Ref(), c.Member.Ref())
}

func draftConnection(r *roster.Roster, client Client) (Credential, error) {
	if !r.Actor.Policy.Admits(client.Identity()) {
		return Credential{}, fault.New(fault.AccessDenied, "The policy of %s does not admit this app. An admin can add it there.", r.Actor.Workspace.Name)
	}
	return Credential{
		Kind: Connection, Name: client.Label(), Client: client, Member: r.Self,
		Level: access.LevelRead, Asks: Asks{BeforeSend: true, BeforeSubscribe: true},
	}, nil
}

// Proposal is where consent starts.
type Proposal struct {
	// Draft is the connection before anything is granted.
	Draft Credential
	Start Grant
	// Earlier is the member's latest connection to the same client, or nil.
	Earlier *Credential
}

// Propose returns the grant that p is first shown for client: their earlier choice
// for it, or else one that follows the scopes asked for. It is never Full.
func (s *Service) Propose(ctx context.Context, p access.Principal, client Client, asked []access.Scope) (proposal Proposal, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		if proposal.Draft, err = draftConnection(r, client); err != nil {
			return err
		}
		earlier, err := load(r, roster.Where(
			"c.id = (SELECT id FROM credentials WHERE member_id = ? AND kind = ? AND client_id = ? ORDER BY created_at DESC LIMIT 1)", p.Member.ID, Connection, client.ID))
		start := startingGrant(r.Actor.Policy, asked)
		if len(earlier) > 0 {
			proposal.Earlier, start = &earlier[0], earlier[0].Grant()
		}
		limits := proposal.Draft.Limits(r.Actor)
		proposal.Start = Grant{Level: access.LevelRead, Role: start.Role}
		proposal.Start.Scopes = slices.DeleteFunc(slices.Clone(start.Scopes), func(s access.Scope) bool { return !slices.Contains(limits.Scopes, s) })
		if start.Level.Includes(access.LevelWrite) && limits.Level.Includes(access.LevelWrite) {
			proposal.Start.Level = access.LevelWrite
		}
		return err
	})
	return proposal, err
}

func startingGrant(policy access.Policy, asked []access.Scope) Grant {
	start := Grant{Level: access.LevelRead}
	if slices.ContainsFunc(asked, func(s access.Scope) bool { return s.Level() != access.LevelRead }) {
		start.Level = access.LevelWrite
	}
	for _, toolset := range access.Toolsets() {
		// Every client asks for the workspace's scopes, since the challenge names them, so that says nothing.
		named := toolset != access.WorkspaceTools && slices.ContainsFunc(toolset.Scopes(), func(s access.Scope) bool { return slices.Contains(asked, s) })
		if named || slices.Contains(policy.StartingToolsets(), toolset) {
			start.Scopes = append(start.Scopes, toolset.Scopes()...)
		}
	}
	return start
}
