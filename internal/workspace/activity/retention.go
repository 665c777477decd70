package activity

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// SetRetention sets how many days of activity the workspace keeps. It needs audit:manage.
func (s *Service) SetRetention(ctx context.Context, p access.Principal, days int) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		if err := r.Actor.RequirePermission(access.ManageAudit); err != nil {
			return err
		}
		if days < audit.MinRetention || days > audit.MaxRetention {
			return fault.New(fault.ValueInvalid, "Choose from %d to %d days.", audit.MinRetention, audit.MaxRetention).On("days")
		}
		was, err := audit.Retention(r.Tx)
		if err != nil || was == days {
			return err
		}
		if err := audit.SetRetention(r.Tx, days); err != nil {
			return fmt.Errorf("set the retention: %w", err)
		}
		return r.AuditDetails("activity.retention", audit.Moved("retention", fmt.Sprint(was, " days"), fmt.Sprint(days, " days")))
	})
}
