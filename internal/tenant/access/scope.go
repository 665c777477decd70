package access

import (
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// Scope opens the tools of one toolset at one level. No scope implies another.
type Scope string

// The scopes. "mcp" is the workspace toolset's prefix.
const (
	WorkspaceRead   Scope = "mcp:read"
	WorkspaceWrite  Scope = "mcp:write"
	WorkspaceDelete Scope = "mcp:delete"
	TasksRead       Scope = "tasks:read"
	TasksWrite      Scope = "tasks:write"
	CalendarRead    Scope = "calendar:read"
	CalendarWrite   Scope = "calendar:write"
	DriveRead       Scope = "drive:read"
	DriveWrite      Scope = "drive:write"
	MessagesRead    Scope = "messages:read"
	MessagesWrite   Scope = "messages:write"
	MailRead        Scope = "mail:read"
	MailWrite       Scope = "mail:write"
	CallsRead       Scope = "calls:read"
	CallsWrite      Scope = "calls:write"
	TeamsRead       Scope = "teams:read"
	TeamsWrite      Scope = "teams:write"
	UsersRead       Scope = "users:read"
	GmailRead       Scope = "gmail:read"
	GmailWrite      Scope = "gmail:write"
	GmailSend       Scope = "gmail:send"
	GmailDelete     Scope = "gmail:delete"
	PDFWrite        Scope = "pdf:write"
	WebhooksRead    Scope = "webhooks:read"
	WebhooksWrite   Scope = "webhooks:write"
)

var scopeSynonyms = map[string]Scope{
	"files:read": DriveRead, "files:write": DriveWrite,
	"channels:read": MessagesRead, "channels:write": MessagesWrite,
}

// Level caps the scopes of a credential.
type Level string

// The levels, from least to most.
const (
	LevelRead  Level = "read"
	LevelWrite Level = "write"
	LevelFull  Level = "full"
)

// Includes reports whether l reaches as far as other.
func (l Level) Includes(other Level) bool {
	return l == other || l == LevelFull || l == LevelWrite && other == LevelRead
}

// Level returns the lowest level at which s holds.
func (s Scope) Level() Level {
	switch _, verb, _ := strings.Cut(string(s), ":"); verb {
	case "read":
		return LevelRead
	case "write":
		return LevelWrite
	default:
		return LevelFull
	}
}

// AllScopes returns every scope, in the order of Toolsets.
func AllScopes() []Scope {
	var all []Scope
	for _, toolset := range Toolsets() {
		for _, scope := range toolset.Scopes() {
			if !slices.Contains(all, scope) {
				all = append(all, scope)
			}
		}
	}
	return all
}

// ParseScopes returns the named scopes once each, in the order of AllScopes.
func ParseScopes[Name ~string](names []Name) ([]Scope, error) {
	all := AllScopes()
	named := make([]Scope, 0, len(names))
	for _, given := range names {
		name := strings.TrimSpace(string(given))
		scope, ok := scopeSynonyms[name]
		if !ok {
			scope = Scope(name)
		}
		if !slices.Contains(all, scope) {
			return nil, fault.New(fault.ValueInvalid, "There is no scope %q.", name).Expecting("one of %v", all).On("scopes")
		}
		named = append(named, scope)
	}
	return slices.DeleteFunc(all, func(s Scope) bool { return !slices.Contains(named, s) }), nil
}

// JoinScopes separates scopes by spaces, as OAuth does.
func JoinScopes(scopes []Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, " ")
}
