package access

import (
	"cmp"
	"maps"
	"slices"
)

// Policy is what a workspace's admins let its credentials do. It only ever takes
// away, and the zero Policy takes nothing. It never binds a signed-in browser.
type Policy struct {
	// OnlyListed bars every connection whose client matches none of Clients.
	OnlyListed bool
	Clients    []ClientRule

	// MaxLevel and Role bind the credentials of members who are not admins.
	// They are empty and nil if they bind nothing.
	MaxLevel Level
	Role     *PolicyRole

	// Off are the scopes that no credential holds.
	Off []Scope
	// Starting are the toolsets that consent starts with. They grant nothing.
	Starting []Toolset
	// MaxKeyDays is how long a key works after it was made or rotated, or 0 for no limit.
	MaxKeyDays int
	// AlwaysAsk makes every guarded call wait for a person, whatever its credential says.
	AlwaysAsk bool
}

// PolicyRole is the role that a policy narrows credentials by.
type PolicyRole struct {
	Name   string
	Rights Rights
}

// governors names, for a scope that reaches the same data as another toolset,
// the scopes there whose absence it must not make up for.
var governors = map[Scope][]Scope{
	DriveRead:  {WorkspaceRead},
	DriveWrite: {WorkspaceWrite},
	MailRead:   {GmailRead},
	MailWrite:  {GmailWrite},
}

// SwitchesOff reports whether no credential may hold scope.
func (p Policy) SwitchesOff(scope Scope) bool {
	return len(p.Off) > 0 && slices.ContainsFunc(p.Off, func(off Scope) bool { return off == scope || slices.Contains(governors[scope], off) })
}

// Admits reports whether client may connect.
func (p Policy) Admits(client Client) bool {
	return !p.OnlyListed || slices.ContainsFunc(p.Clients, client.matches)
}

// StartingToolsets returns the toolsets to tick when consent opens.
func (p Policy) StartingToolsets() []Toolset {
	if len(p.Starting) == 0 {
		return []Toolset{WorkspaceTools}
	}
	return slices.Clone(p.Starting)
}

// IsAdmin reports whether p's member may set the policy. Its level and role
// spare exactly these members, who could lift them anyway.
func (p Principal) IsAdmin() bool { return slices.Contains(p.Rights.Permissions, ManageCredentials) }

// HighestLevel returns the level that policy caps the credentials of p's member at.
func (p Principal) HighestLevel() Level {
	if p.IsAdmin() {
		return LevelFull
	}
	return cmp.Or(p.Policy.MaxLevel, LevelFull)
}

// CompulsoryRole returns the role that policy narrows the credentials of p's member by, or nil.
func (p Principal) CompulsoryRole() *PolicyRole {
	if p.Policy.Role == nil || p.IsAdmin() {
		return nil
	}
	return p.Policy.Role
}

// Capped reports whether policy alone withholds something from p's credential.
func (p Principal) Capped() bool {
	byPolicyAlone := func(v Verdict) bool { return v != Allowed && v&^ByPolicy == 0 }
	if p.Credential == nil {
		return false
	}
	// No object has the empty name, so it stands for all those that no role names.
	objects := slices.AppendSeq([]string{""}, maps.Keys(p.Rights.Objects))
	if narrowing := p.Credential.Narrowing; narrowing != nil {
		objects = slices.AppendSeq(objects, maps.Keys(narrowing.Objects))
	}
	for _, action := range Actions() {
		if slices.ContainsFunc(objects, func(object string) bool { return byPolicyAlone(p.OnRecords(action, object)) }) {
			return true
		}
	}
	return slices.ContainsFunc(p.Credential.Scopes, func(scope Scope) bool { return byPolicyAlone(p.OnTools(scope)) })
}
