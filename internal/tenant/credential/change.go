package credential

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Change is the new access of a credential.
type Change struct {
	Grant

	// Unasked are the guarded calls that are to run without asking first.
	Unasked Asks
	// Replaces is optionally the Revision that the change was based on, so that a
	// page left open cannot give back what someone has since taken away.
	Replaces string
}

var errAlwaysAsk = fault.New(fault.AccessDenied, "The workspace's policy does not let asking first be switched off.").On("unasked")

// Revision differs whenever c's access does.
func (c Credential) Revision() string { return fmt.Sprint(c.Grant(), c.Asks) }

// Change replaces an active credential's access from its next request, and keeps
// its secrets. Whoever may revoke it may do this, within its Limits.
func (s *Service) Change(ctx context.Context, p access.Principal, id uuid.UUID, change Change) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		c, err := find(r, id)
		if err != nil {
			return err
		}
		if c.Status != Active {
			return fault.New(fault.Conflict, "This %s has ended, so it cannot be changed.", c.Kind)
		}
		next, err := c.regranted(r, change.Grant)
		if err != nil {
			return err
		}
		next.Asks = Asks{BeforeSend: !change.Unasked.BeforeSend, BeforeSubscribe: !change.Unasked.BeforeSubscribe}
		stopsAsking := c.Asks.BeforeSend && !next.Asks.BeforeSend || c.Asks.BeforeSubscribe && !next.Asks.BeforeSubscribe
		switch {
		case next.Revision() == c.Revision():
			return nil
		case change.Replaces != "" && change.Replaces != c.Revision():
			return fault.New(fault.StaleVersion, "Someone changed this %s after you opened the page, so nothing was saved. This is its access now.", c.Kind)
		case stopsAsking && r.Actor.Policy.AlwaysAsk:
			return errAlwaysAsk
		case stopsAsking && !c.Limits(r.Actor).Own:
			return fault.New(fault.AccessDenied, "Only %s can switch off asking first.", c.Member.Name).On("unasked")
		}
		return update(r, c, next)
	})
}

func update(r *roster.Roster, was, now Credential) error {
	err := r.Tx.Exec(`UPDATE credentials SET scopes = ?, level = ?, role_id = ?, ask_before_send = ?, ask_before_subscribe = ? WHERE id = ?`,
		access.JoinScopes(now.Scopes), now.Level, now.roleID(), now.Asks.BeforeSend, now.Asks.BeforeSubscribe, now.ID).Error
	if err != nil {
		return fmt.Errorf("change %s: %w", now.Ref(), err)
	}
	onOff := map[bool]string{true: "on", false: "off"}
	return r.AuditDetails(string(now.Kind)+".update", slices.Concat(
		audit.Moved("level", was.Level, now.Level),
		audit.Moved("scopes", access.JoinScopes(was.Scopes), access.JoinScopes(now.Scopes)),
		audit.Moved("role", was.Grant().Role, now.Grant().Role),
		audit.Moved("asking before sending", onOff[was.Asks.BeforeSend], onOff[now.Asks.BeforeSend]),
		audit.Moved("asking before subscribing", onOff[was.Asks.BeforeSubscribe], onOff[now.Asks.BeforeSubscribe]),
	), now.Ref(), now.Member.Ref())
}
