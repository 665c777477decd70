package policy

import (
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const (
	// maxClients bounds what every request reads.
	maxClients = 50
	maxKeyDays = 3650
)

// ErrKeyDays refuses a limit on keys that is not a number of days in range.
var ErrKeyDays = fault.New(fault.ValueInvalid, "Give a whole number of days from 1 to %d, or leave it empty for no limit.", maxKeyDays).On("key_days")

// Settings is an access.Policy as an admin writes it. The zero value limits nothing.
type Settings struct {
	OnlyListed bool
	// Clients are read by access.ParseClientRule.
	Clients  []string
	MaxLevel access.Level
	// Role is a role's name.
	Role       string
	Off        []string
	Starting   []access.Toolset
	MaxKeyDays int
	AlwaysAsk  bool
	// Replaces is optionally the value that Get gave, so that one admin does not undo another's change unseen.
	Replaces string
}

func settingsOf(policy access.Policy) Settings {
	return Settings{
		OnlyListed: policy.OnlyListed, Clients: texts(policy.Clients), MaxLevel: policy.MaxLevel, Role: roleName(policy),
		Off: texts(policy.Off), Starting: policy.StartingToolsets(), MaxKeyDays: policy.MaxKeyDays, AlwaysAsk: policy.AlwaysAsk, Replaces: revision(policy),
	}
}

// policy returns the same Policy for all settings that mean the same.
func (s Settings) policy(r *roster.Roster) (policy access.Policy, err error) {
	policy = access.Policy{OnlyListed: s.OnlyListed, MaxKeyDays: s.MaxKeyDays, AlwaysAsk: s.AlwaysAsk}
	if s.OnlyListed {
		if policy.Clients, err = parseClients(s.Clients); err != nil {
			return policy, err
		}
	}
	switch s.MaxLevel {
	case access.LevelRead, access.LevelWrite:
		policy.MaxLevel = s.MaxLevel
	case access.LevelFull, "":
	default:
		return policy, fault.New(fault.ValueInvalid, "Choose Read, Write or Full.").On("level")
	}
	if s.Role != "" {
		role, err := r.RoleNamed(s.Role)
		if err != nil {
			return policy, err
		}
		policy.Role = &access.PolicyRole{Name: role.Name, Rights: role.Rights}
	}
	if s.MaxKeyDays < 0 || s.MaxKeyDays > maxKeyDays {
		return policy, ErrKeyDays
	}
	if policy.Off, err = access.ParseScopes(s.Off); err != nil {
		return policy, err
	}
	policy.Starting, err = parseToolsets(s.Starting)
	return policy, err
}

func parseClients(lines []string) ([]access.ClientRule, error) {
	var rules []access.ClientRule
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		rule, err := access.ParseClientRule(line)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
		if len(rules) > maxClients {
			return nil, fault.New(fault.ValueInvalid, "List at most %d clients.", maxClients).On("clients")
		}
	}
	slices.Sort(rules)
	return rules, nil
}

func parseToolsets(named []access.Toolset) ([]access.Toolset, error) {
	all := access.Toolsets()
	for _, toolset := range named {
		if !slices.Contains(all, toolset) {
			return nil, fault.New(fault.ValueInvalid, "There is no toolset %.40q.", toolset).Expecting("one of %v", all).On("toolsets")
		}
	}
	return slices.DeleteFunc(all, func(t access.Toolset) bool { return !slices.Contains(named, t) }), nil
}

func roleName(policy access.Policy) string {
	if policy.Role == nil {
		return ""
	}
	return policy.Role.Name
}

func texts[Word ~string](words []Word) []string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = string(word)
	}
	return list
}

func join[Word ~string](words []Word, separator string) string {
	return strings.Join(texts(words), separator)
}
