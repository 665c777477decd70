// Package storage measures what each workspace holds, against its quota.
//
// Writes keep no count. A job measures, and the database refuses to add to a workspace that was found full.
package storage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Service is every workspace's quota.
type Service struct {
	db           *db.DB
	defaultQuota Size
}

// New returns a Service. A default of 0 is no quota.
func New(database *db.DB, defaultQuota Size) *Service {
	return &Service{db: database, defaultQuota: defaultQuota}
}

// Usage is a workspace as it was last measured.
type Usage struct {
	// Quota is 0 for none.
	Quota, Used Size
	Full        bool
	Parts       []Part
	MeasuredAt  time.Time
}

// Part is one kind of content, in bytes.
type Part struct {
	Name    string `json:"name"`
	Live    int64  `json:"live"`
	Trashed int64  `json:"trashed"`
}

// VisibleTo reports whether p may see usage. Sizes would tell an admin of objects that they cannot read.
func VisibleTo(p access.Principal) bool {
	return p.Credential == nil && p.IsAdmin() && slices.Contains(p.Rights.Everywhere, access.Read)
}

// Usage is for admins. It measures only a workspace that has never been measured.
func (s *Service) Usage(ctx context.Context, p access.Principal) (Usage, error) {
	return s.usage(ctx, p, `measured_at = 'epoch'`)
}

// Remeasure is Usage as of now, which ends a refusal that deleting has made needless. A slow measuring is not repeated at once.
func (s *Service) Remeasure(ctx context.Context, p access.Principal) (Usage, error) {
	return s.usage(ctx, p, `took <= '1 s' OR measured_at + 5 * took <= now()`)
}

// usage measures first if the workspace's row meets a condition.
func (s *Service) usage(ctx context.Context, p access.Principal, outdated string) (u Usage, err error) {
	if !VisibleTo(p) {
		return u, fault.New(fault.AccessDenied, "Only admins who can read every object see the workspace's storage.")
	}
	var due bool
	read := func(batch *pgx.Batch) {
		batch.Queue(`SELECT coalesce(own_quota, default_quota), used, is_full, parts, measured_at, ` + outdated + ` FROM storage`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&u.Quota, &u.Used, &u.Full, &u.Parts, &u.MeasuredAt, &due) })
	}
	if err := s.db.TenantBatch(ctx, p.Workspace.ID, read); !due && !db.IsNoRows(err) {
		return u, err
	}
	if err := s.measure(ctx, p.Workspace.ID); err != nil {
		return u, err
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, read)
	return u, err
}

// SetQuota gives a workspace a quota of its own, or with nil the default again. It is for the operator,
// and holds at once against what was last measured.
func (s *Service) SetQuota(ctx context.Context, p access.Principal, quota *Size) error {
	if p.Member.ID != uuid.Nil || p.Credential != nil {
		return fault.New(fault.AccessDenied, "Only the operator sets a quota.")
	}
	err := s.db.Unscoped(ctx, func(tx *db.Tx) error {
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO storage (workspace_id, own_quota, default_quota) VALUES ($1, $2, $3)
				ON CONFLICT (workspace_id) DO UPDATE SET own_quota = $2`, p.Workspace.ID, (*int64)(quota), int64(s.defaultQuota))
			batch.Queue(addUp, p.Workspace.ID)
		})
		if err != nil {
			return fmt.Errorf("set a quota: %w", err)
		}
		return audit.Append(tx, p, audit.Change{Action: "storage.quota"})
	})
	if err == nil {
		_, err = s.Usage(ctx, p) // in case it has never been measured
	}
	return err
}
