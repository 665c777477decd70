package roster

import "github.com/postern-mcp/postern/internal/tenant/audit"

// AuditDetails is Audit with what the change set, and from what.
func (r *Roster) AuditDetails(action string, details []audit.Detail, targets ...string) error {
	return audit.Append(r.Tx, r.Actor, audit.Change{Action: action, Targets: targets, Details: details})
}
