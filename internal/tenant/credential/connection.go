package credential

import (
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const unnamedClient = "Unnamed app"

// Grant is what a member lets a connection do.
type Grant struct {
	// Scopes may reach above Level. Those come into force when the level is raised.
	Scopes []access.Scope
	Level  access.Level
	// Role optionally names a role that narrows the member's.
	Role string
}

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
	if c, err = c.granted(r, grant); err != nil {
		return uuid.Nil, err
	}
	if len(c.Scopes) == 0 {
		return uuid.Nil, errNoScope
	}
	c.ID, c.ExpiresAt = db.NewID(), new(db.Now().Add(lifetime))
	if err := insert(r, c); err != nil {
		return uuid.Nil, err
	}
	return c.ID, r.Audit("connection.create", c.Ref(), c.Member.Ref())
}

func draftConnection(r *roster.Roster, client Client) (Credential, error) {
	name, err := label.Clean("name", client.Name)
	if err != nil {
		name = unnamedClient // the member cannot mend a client's name
	}
	client.Name = name
	member, err := r.Member(r.Actor.Member.ID)
	return Credential{Kind: Connection, Name: name, Client: client, Member: member, Asks: Asks{BeforeSend: true, BeforeSubscribe: true}}, err
}

// granted returns c as it would be under grant.
func (c Credential) granted(r *roster.Roster, grant Grant) (_ Credential, err error) {
	if c.Scopes, err = access.ParseScopes(scopeNames(grant.Scopes)); err != nil {
		return Credential{}, err
	}
	switch c.Level = grant.Level; c.Level {
	case access.LevelRead, access.LevelWrite, access.LevelFull:
	default:
		return Credential{}, fault.New(fault.ValueInvalid, "Choose Read, Write or Full.").On("level")
	}
	c.Role = nil
	if grant.Role != "" {
		// Any role will do, since it can only take rights away.
		role, err := r.RoleNamed(grant.Role)
		if err != nil {
			return Credential{}, err
		}
		c.Role = &role
	}
	return c, nil
}
