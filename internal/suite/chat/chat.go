// Package chat keeps a workspace's channels, and the messages and threads in them.
//
// A private channel exists only for its members. No role and no scope shows it to anyone else.
package chat

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Service manages the chat of every workspace.
type Service struct{ db *db.DB }

// New returns a Service on database.
func New(database *db.DB) *Service { return &Service{db: database} }

// Furnish gives a new workspace its first channel.
func Furnish(tx *db.Tx, workspace access.Workspace) error {
	return tx.Exec(`INSERT INTO chat_channels (workspace_id, id, name) VALUES (?, ?, 'general')`, workspace.ID, db.NewID()).Error
}

// visit is one transaction, with the chat as its caller sees it.
type visit struct {
	tx       *db.Tx
	p        access.Principal
	people   *people.Directory
	zone     *time.Location
	channels []Channel
	// replayed is set by a change that was made before, and so is not audited again.
	replayed bool
}

func (s *Service) read(ctx context.Context, p access.Principal, fn func(*visit) error, names ...string) error {
	if !p.Opens(access.MessagesRead) {
		return access.Denied(access.Read, "messages")
	}
	return s.db.TenantSnapshot(ctx, p.Workspace.ID, func(tx *db.Tx) error { return enter(tx, p, fn, names...) })
}

// change is audited for a caller who may write.
func (s *Service) change(ctx context.Context, p access.Principal, action string, fn func(*visit) error, names ...string) error {
	if !p.Opens(access.MessagesWrite) {
		return access.Denied(access.Update, "messages")
	}
	return s.audited(ctx, p, action, fn, names...)
}

// audited runs fn and audits it. The row names nothing, as whoever reads Activity may not be in the channel.
func (s *Service) audited(ctx context.Context, p access.Principal, action string, fn func(*visit) error, names ...string) error {
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		return enter(tx, p, func(v *visit) error {
			if err := fn(v); err != nil || v.replayed {
				return err
			}
			return audit.Append(tx, p, audit.Change{Action: action})
		}, names...)
	})
}

// enter also looks up the names of the people that fn will ask for.
func enter(tx *db.Tx, p access.Principal, fn func(*visit) error, names ...string) error {
	v := &visit{tx: tx, p: p, people: people.For(p, tx.Batch)}
	err := tx.Batch(func(batch *pgx.Batch) {
		v.people.Queue(batch, names...)
		v.queueChannels(batch)
	})
	if err != nil {
		return fmt.Errorf("read the channels: %w", err)
	}
	return fn(v)
}

func (v *visit) queueChannels(batch *pgx.Batch) {
	profiles := profile.Queue(batch, v.p.Member.ID)
	batch.Queue(visibleChannels, v.p.Member.ID).Query(func(rows pgx.Rows) (err error) {
		v.zone = profiles[v.p.Member.ID].Zone
		v.channels, err = pgx.CollectRows(rows, v.scanChannel)
		return err
	})
}
