package credential

import (
	"context"
	"slices"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Grant is what a member lets a credential do.
type Grant struct {
	// Scopes may reach above Level. Those come into force when the level is raised.
	Scopes []access.Scope
	Level  access.Level
	// Role optionally names a role that narrows the member's.
	Role string
}

// Grant returns what c has been granted.
func (c Credential) Grant() Grant {
	grant := Grant{Scopes: c.Scopes, Level: c.Level}
	if c.Role != nil {
		grant.Role = c.Role.Name
	}
	return grant
}

// roleID is NULL if nothing narrows c.
func (c Credential) roleID() any {
	if c.Role == nil {
		return nil
	}
	return c.Role.ID
}

// Preview returns the principal that c would authenticate as under grant, and changes nothing.
func (s *Service) Preview(ctx context.Context, p access.Principal, c Credential, grant Grant) (access.Principal, error) {
	g, err := roster.Peek(ctx, s.db, p)
	if err != nil {
		return access.Principal{}, err
	}
	c, err = c.granted(g, grant)
	return c.Principal(p.Workspace), err
}

// granted returns c as it would be under grant.
func (c Credential) granted(g *roster.Glance, grant Grant) (_ Credential, err error) {
	if c.Scopes, err = access.ParseScopes(grant.Scopes); err != nil {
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
		role, err := g.RoleNamed(grant.Role)
		if err != nil {
			return Credential{}, err
		}
		c.Role = &role
	}
	return c, nil
}

// Limits is the most that someone may grant a credential. What it has already is always within them.
type Limits struct {
	Level  access.Level
	Scopes []access.Scope
	// Own is true for whoever speaks for the credential's member. Only they may switch off asking.
	Own bool
	// NarrowOnly says why the credential cannot be widened at all, and is empty if it can.
	NarrowOnly string
}

// Limits returns how far p may take c.
func (c Credential) Limits(p access.Principal) Limits {
	limits := Limits{Level: c.Level, Scopes: c.Scopes, Own: SpeaksFor(p, c.Member)}
	if !limits.Own {
		limits.NarrowOnly = c.whyNarrowOnly(p)
	}
	if limits.NarrowOnly != "" {
		return limits
	}
	holder := c.Member.In(p.Workspace)
	if highest := holder.HighestLevel(); highest.Includes(c.Level) {
		limits.Level = highest
	}
	limits.Scopes = slices.DeleteFunc(access.AllScopes(), func(scope access.Scope) bool {
		return !slices.Contains(c.Scopes, scope) && (holder.Policy.SwitchesOff(scope) || scope.IsPersonal() && !limits.Own)
	})
	return limits
}

// whyNarrowOnly is for a p that does not speak for c's member.
func (c Credential) whyNarrowOnly(p access.Principal) string {
	theirs := c.Member.Role.Rights
	theirs.Owner = false // no credential can make an owner
	switch {
	case slices.ContainsFunc(c.Scopes, access.Scope.IsPersonal):
		return "This reaches what is personal to " + c.Member.Name + ", so you can only narrow or revoke it."
	case !p.Rights.Cover(theirs):
		return c.Member.Name + " has rights that you do not hold, so you can only narrow or revoke this."
	}
	return ""
}

// RoleWithinLimits reports whether p may have role, or none if it is nil, narrow c in place of its present one.
func (c Credential) RoleWithinLimits(p access.Principal, role *roster.Role) bool {
	return c.Role == nil || role != nil && c.Role.Rights.Cover(role.Rights) || c.Limits(p).NarrowOnly == ""
}

// regranted returns c under grant, unless that is more than the actor may give it.
func (c Credential) regranted(r *roster.Roster, grant Grant) (Credential, error) {
	next, err := c.granted(&r.Glance, grant)
	if err != nil {
		return Credential{}, err
	}
	limits := c.Limits(r.Actor)
	onlyNarrow := fault.New(fault.AccessDenied, "%s", limits.NarrowOnly)
	refuse := func(field string, otherwise *fault.Error) (Credential, error) {
		if limits.NarrowOnly != "" {
			return Credential{}, onlyNarrow.On(field)
		}
		return Credential{}, otherwise.On(field)
	}
	for _, scope := range next.Scopes {
		switch {
		case slices.Contains(limits.Scopes, scope):
		case scope.IsPersonal() && !limits.Own:
			return refuse("scopes", fault.New(fault.AccessDenied, "Only %s can grant %s, which is personal.", c.Member.Name, scope))
		default:
			return refuse("scopes", fault.New(fault.AccessDenied, "The workspace's policy switches off %s.", scope))
		}
	}
	switch {
	case !limits.Level.Includes(next.Level):
		return refuse("level", fault.New(fault.AccessDenied, "The workspace's policy allows no level above %s.", limits.Level))
	case !c.RoleWithinLimits(r.Actor, next.Role):
		return Credential{}, onlyNarrow.On("role")
	case len(next.InForce()) == 0:
		return Credential{}, fault.New(fault.ValueInvalid, "Tick a toolset, with a box that this level reaches.").On("scopes")
	}
	return next, nil
}
