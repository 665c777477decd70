package access

import "slices"

// Verdict is the set of layers that refuse something. Every decision is a
// comparison of one with Allowed, so an explanation cannot differ from it.
type Verdict uint16

// Allowed is the verdict when no layer refuses.
const Allowed Verdict = 0

// The layers. Of the three roles, only the first that refuses is named.
const (
	ByEnd Verdict = 1 << iota
	ByPolicyClient
	ByPolicyKeyAge
	ByMemberRole
	ByCredentialRole
	ByPolicyRole
	ByScope
	ByLevel
	ByPolicyLevel
	ByPolicyScope

	// ByPolicy is every layer of the workspace's policy.
	ByPolicy = ByPolicyClient | ByPolicyKeyAge | ByPolicyRole | ByPolicyLevel | ByPolicyScope
)

// Layers returns each layer of v alone, in the order above.
func (v Verdict) Layers() []Verdict {
	var layers []Verdict
	for layer := ByEnd; layer <= ByPolicyScope; layer <<= 1 {
		if v&layer != 0 {
			layers = append(layers, layer)
		}
	}
	return layers
}

func (v Verdict) when(refuses bool) Verdict {
	if refuses {
		return v
	}
	return Allowed
}

// Standing is the verdict on p's credential as a whole, which every other verdict includes.
func (p Principal) Standing() Verdict {
	c := p.Credential
	if c == nil {
		return Allowed
	}
	return ByEnd.when(c.Ended) |
		ByPolicyClient.when(c.Client != nil && !p.Policy.Admits(*c.Client)) |
		ByPolicyKeyAge.when(c.Client == nil && p.Policy.MaxKeyDays > 0 && c.KeyDays >= p.Policy.MaxKeyDays)
}

// OnTools is the verdict on the tools behind scope: p must hold the scope, and
// its roles must leave those tools something to do.
func (p Principal) OnTools(scope Scope) Verdict {
	verdict := p.Standing() | p.onScope(scope)
	switch {
	case scope == WorkspaceRead || scope == DriveRead:
		return verdict | p.onRoles(func(r roles) bool { return r.allowSomewhere(Read) })
	case scope == WorkspaceDelete:
		return verdict | p.onRoles(func(r roles) bool { return r.allowSomewhere(Delete) })
	case scope == DriveWrite:
		return verdict | p.onRoles(func(r roles) bool { return r.allowSomewhere(Update) })
	case scope == TeamsWrite:
		return verdict | p.OnPermission(ManageMembers)
	case scope.Level() == LevelRead || scope.IsPersonal():
		return verdict
	default:
		return verdict | p.onRoles(func(r roles) bool { return r.allowSomewhere(Create) || r.allowSomewhere(Update) })
	}
}

// OnRecords is the verdict on performing action on the records of the named object.
func (p Principal) OnRecords(action Action, object string) Verdict {
	return p.Standing() | p.onScopeFor(action) | p.onRoles(func(r roles) bool { return r.allow(action, object) })
}

// OnPermission is the verdict on a right over the workspace itself.
func (p Principal) OnPermission(permission Permission) Verdict {
	return p.Standing() | p.onRoles(func(r roles) bool { return r.permit(permission) })
}

// Scope returns the scope that a credential needs for a.
func (a Action) Scope() Scope {
	switch a {
	case Read:
		return WorkspaceRead
	case Delete:
		return WorkspaceDelete
	default:
		return WorkspaceWrite
	}
}

func (p Principal) onScope(scope Scope) Verdict {
	c := p.Credential
	if c == nil {
		return Allowed
	}
	level := scope.Level()
	return ByScope.when(!slices.Contains(c.Scopes, scope)) | ByLevel.when(!c.Level.Includes(level)) |
		ByPolicyLevel.when(!p.HighestLevel().Includes(level)) | ByPolicyScope.when(p.Policy.SwitchesOff(scope))
}

// onRoles adds p's roles one at a time, and blames the one with which they stop being enough.
func (p Principal) onRoles(enough func(roles) bool) Verdict {
	held := roles{p.Rights, p.Rights, p.Rights}
	if !enough(held) {
		return ByMemberRole
	}
	if p.Credential == nil {
		return Allowed
	}
	if narrowing := p.Credential.Narrowing; narrowing != nil {
		if held[1] = *narrowing; !enough(held) {
			return ByCredentialRole
		}
	}
	if role := p.CompulsoryRole(); role != nil {
		if held[2] = role.Rights; !enough(held) {
			return ByPolicyRole
		}
	}
	return Allowed
}

// roles grant what the member's, the credential's and the policy's role all do.
// The member's stands in for one that is absent.
type roles [3]Rights

func (r *roles) allow(action Action, object string) bool {
	return r[0].Allow(action, object) && r[1].Allow(action, object) && r[2].Allow(action, object)
}

func (r *roles) allowSomewhere(action Action) bool {
	for i := range r {
		if slices.Contains(r[i].Everywhere, action) {
			continue
		}
		for object := range r[i].Objects {
			if r.allow(action, object) {
				return true
			}
		}
		return false
	}
	return true
}

func (r *roles) permit(permission Permission) bool {
	return !slices.ContainsFunc(r[:], func(rights Rights) bool { return !slices.Contains(rights.Permissions, permission) })
}
