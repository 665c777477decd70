package credential

import (
	"slices"
	"time"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// keyDetails tells the audit log what a key may do, and until when.
func keyDetails(c Credential) []audit.Detail {
	expires, approval := "never", ""
	if c.ExpiresAt != nil {
		expires = c.ExpiresAt.UTC().Format(time.DateOnly)
	}
	if c.Asks == (Asks{}) {
		approval = "never asked"
	}
	return slices.Concat(audit.Is("scopes", access.JoinScopes(c.Scopes)), audit.Is("narrowed to", c.Grant().Role), audit.Is("expires", expires), audit.Is("approval", approval))
}
