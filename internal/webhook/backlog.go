package webhook

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
)

// Backlog counts the events that have not reached one webhook.
type Backlog struct {
	Workspace, Host     string
	Disabled            Reason
	Due, Retry, GivenUp int
}

// Backlogs returns the longest, from every workspace. It is for the operator alone.
func (s *Service) Backlogs(ctx context.Context, limit int) (backlogs []Backlog, err error) {
	err = s.db.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Raw(`
			SELECT (SELECT slug FROM workspaces WHERE id = w.workspace_id) AS workspace, substring(url FROM '//([^/\x3f]*)') AS host, disabled_for AS disabled,
			       count(*) FILTER (WHERE due_at <= now()) AS due, count(*) FILTER (WHERE due_at > now() AND due_at < 'infinity') AS retry,
			       count(*) FILTER (WHERE due_at = 'infinity') AS given_up
			FROM webhooks w JOIN webhook_deliveries d ON (d.workspace_id, d.webhook_id) = (w.workspace_id, w.id)
			WHERE due_at IS NOT NULL GROUP BY w.workspace_id, w.id ORDER BY count(*) DESC LIMIT $1`, limit).Scan(&backlogs).Error
	})
	if err != nil {
		return nil, fmt.Errorf("count the webhooks' backlogs: %w", err)
	}
	return backlogs, nil
}
