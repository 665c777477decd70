package credential

import (
	"cmp"
	"fmt"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Day is the unit of a policy's limit on keys.
const Day = 24 * time.Hour

// barred returns the refusal of a working token that policy turns away, or nil.
// Whoever holds the token may know why.
func barred(p access.Principal) error {
	switch standing := p.Standing(); {
	case standing == access.Allowed:
		return nil
	case standing&access.ByPolicyKeyAge != 0:
		return fault.New(fault.Unauthenticated, "This key is older than the workspace's policy allows, which is %s. Rotate it.", days(p.Policy.MaxKeyDays))
	default:
		return fault.New(fault.Unauthenticated, "The workspace's policy does not admit this client. An admin can add it.")
	}
}

// requireKeyScopes refuses a new key with a scope that policy would make useless.
func requireKeyScopes(p access.Principal) error {
	for _, scope := range p.Credential.Scopes {
		switch verdict := p.OnTools(scope); {
		case verdict&access.ByPolicyScope != 0:
			return fault.New(fault.AccessDenied, "The workspace's policy switches off %s.", scope).On("scopes")
		case verdict&access.ByPolicyLevel != 0:
			return fault.New(fault.AccessDenied, "The workspace's policy holds %s's keys to the %s level, and %s is above it.", p.Member.Name, p.HighestLevel(), scope).On("scopes")
		}
	}
	return nil
}

// UsualLifetime returns DefaultLifetime, or the longest that policy allows if that is less.
func UsualLifetime(policy access.Policy) time.Duration {
	return min(DefaultLifetime, cmp.Or(time.Duration(policy.MaxKeyDays)*Day, DefaultLifetime))
}

// AgesOut returns when policy stops c's newest secret, or nil if c would not last that long anyway.
func (c Credential) AgesOut() *time.Time {
	limit := c.Member.Policy.MaxKeyDays
	if limit == 0 || len(c.Secrets) == 0 {
		return nil
	}
	// A key that was made to last just as long as policy allows has its expiry reckoned a moment apart.
	at := c.Secrets[0].CreatedAt.Add(time.Duration(limit) * Day)
	if c.ExpiresAt != nil && c.ExpiresAt.Sub(at) < time.Minute {
		return nil
	}
	return &at
}

func days(n int) string {
	if n == 1 {
		return "1 day"
	}
	return fmt.Sprint(n, " days")
}

// Working returns the workspace's active credentials. Its caller has authorised itself.
func Working(r *roster.Roster) ([]Credential, error) { return load(r, roster.Where(credentialLives)) }

// Clients returns those that have an active connection. Its caller has authorised itself.
func Clients(r *roster.Roster) (clients []Client, err error) {
	err = r.Tx.Raw(`SELECT DISTINCT client_id AS id, redirect_uri FROM credentials c WHERE kind = ? AND `+credentialLives, Connection).Scan(&clients).Error
	if err != nil {
		return nil, fmt.Errorf("list the connected clients: %w", err)
	}
	return clients, nil
}

// Under returns c as it would be if its workspace had policy.
func (c Credential) Under(policy access.Policy) Credential {
	c.Member.Policy = policy
	return c
}
