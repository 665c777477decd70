// Package offboard lists, exports and deletes whole workspaces. It is for the
// command line, which holds the database anyway: nothing that serves a request may use it.
package offboard

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Summary is a workspace in a list.
type Summary struct {
	access.Workspace

	Owners    []string
	Members   int
	CreatedAt time.Time
}

// List returns every workspace, by slug.
func List(ctx context.Context, database *db.DB) (list []Summary, err error) {
	err = database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT w.id, w.slug, w.name, w.created_at, count(m.user_id), array_agg(m.email ORDER BY m.email) FILTER (WHERE r.name = $1 AND m.user_id IS NOT NULL)
			FROM workspaces w LEFT JOIN (members m JOIN roles r ON (r.workspace_id, r.id) = (m.workspace_id, m.role_id)) ON m.workspace_id = w.id
			GROUP BY w.id ORDER BY w.slug`, access.OwnerRole,
		).Query(func(rows pgx.Rows) (err error) {
			list, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (w Summary, err error) {
				err = row.Scan(&w.ID, &w.Slug, &w.Name, &w.CreatedAt, &w.Members, &w.Owners)
				return w, err
			})
			return err
		})
	})
	return list, err
}
