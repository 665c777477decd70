package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Change is one setting that moves, in the words of the review and the audit log.
type Change struct{ Setting, From, To string }

type setting struct{ name, value string }

// describe gives different words for policies that differ.
func describe(policy access.Policy) []setting {
	clients, role, keyDays := "any", "none", "no limit"
	if policy.OnlyListed {
		clients = cmp.Or(join(policy.Clients, ", "), "none")
	}
	if policy.Role != nil {
		role = "“" + policy.Role.Name + "”"
	}
	if policy.MaxKeyDays > 0 {
		keyDays = strconv.Itoa(policy.MaxKeyDays)
	}
	asking := "each member's choice"
	if policy.AlwaysAsk {
		asking = "always"
	}
	return []setting{
		{"clients", clients},
		{"highest level", string(cmp.Or(policy.MaxLevel, access.LevelFull))},
		{"compulsory role", role},
		{"scopes switched off", cmp.Or(join(policy.Off, ", "), "none")},
		{"starting toolsets", join(policy.StartingToolsets(), ", ")},
		{"longest key life in days", keyDays},
		{"asking first", asking},
	}
}

func compare(from, to access.Policy) (changes []Change) {
	after := describe(to)
	for i, before := range describe(from) {
		if before != after[i] {
			changes = append(changes, Change{Setting: before.name, From: before.value, To: after[i].value})
		}
	}
	return changes
}

func revision(policy access.Policy) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", describe(policy)))
	return hex.EncodeToString(sum[:8])
}
