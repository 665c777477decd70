// Package policy lets admins review and set their workspace's access.Policy.
// Nothing asks it for a decision: every principal is read together with its policy.
package policy

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Service manages the policy of every workspace. Each method needs credentials:manage.
type Service struct{ db *db.DB }

// New returns a Service on database.
func New(database *db.DB) *Service { return &Service{db: database} }

// Present is a workspace's policy, with what an admin chooses from to change it.
type Present struct {
	Settings Settings
	Roles    []roster.Role
	// Clients are those that are connected now.
	Clients []credential.Client
}

// Get returns the policy of p's workspace.
func (s *Service) Get(ctx context.Context, p access.Principal) (present Present, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		if err := r.Actor.RequirePermission(access.ManageCredentials); err != nil {
			return err
		}
		present = Present{Settings: settingsOf(r.Actor.Policy), Roles: r.Roles}
		present.Clients, err = credential.Clients(r)
		return err
	})
	return present, err
}

// Review is what saving some settings would do.
type Review struct {
	Proposed access.Policy
	Changes  []Change
	// Credentials are the active ones, under the present policy.
	Credentials []credential.Credential
}

// Review checks settings as Set does, and changes nothing.
func (s *Service) Review(ctx context.Context, p access.Principal, settings Settings) (review Review, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		if review.Proposed, review.Changes, err = propose(r, settings); err != nil {
			return err
		}
		review.Credentials, err = credential.Working(r)
		return err
	})
	return review, err
}

// Set replaces the policy, which binds every credential from its next request.
// It alters no credential, so undoing it gives back all that it took.
func (s *Service) Set(ctx context.Context, p access.Principal, settings Settings) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		proposed, changes, err := propose(r, settings)
		if err != nil || len(changes) == 0 {
			return err
		}
		if err := store(r, proposed); err != nil {
			return fmt.Errorf("store the policy: %w", err)
		}
		var details []audit.Detail
		for _, change := range changes {
			details = append(details, audit.Moved(change.Setting, change.From, change.To)...)
		}
		return r.AuditDetails("policy.update", details)
	})
}

func propose(r *roster.Roster, settings Settings) (access.Policy, []Change, error) {
	if err := r.Actor.RequirePermission(access.ManageCredentials); err != nil {
		return access.Policy{}, nil, err
	}
	proposed, err := settings.policy(r)
	if err != nil {
		return access.Policy{}, nil, err
	}
	changes := compare(r.Actor.Policy, proposed)
	if len(changes) > 0 && settings.Replaces != "" && settings.Replaces != revision(r.Actor.Policy) {
		return access.Policy{}, nil, fault.New(fault.StaleVersion, "Someone has changed the policy since you opened it. Nothing of yours is saved: review it again, against theirs.")
	}
	return proposed, changes, nil
}

func store(r *roster.Roster, policy access.Policy) error {
	var clients *string
	if policy.OnlyListed {
		clients = new(join(policy.Clients, " "))
	}
	return r.Tx.Exec(`
		INSERT INTO policies (workspace_id, clients, max_level, role_id, scopes_off, starting_toolsets, max_key_days, always_ask)
		VALUES (?, ?, ?, (SELECT id FROM roles WHERE name = ?), ?, ?, ?, ?)
		ON CONFLICT (workspace_id) DO UPDATE SET clients = excluded.clients, max_level = excluded.max_level, role_id = excluded.role_id,
		    scopes_off = excluded.scopes_off, starting_toolsets = excluded.starting_toolsets, max_key_days = excluded.max_key_days,
		    always_ask = excluded.always_ask`,
		r.Actor.Workspace.ID, clients, policy.MaxLevel, roleName(policy), join(policy.Off, " "), join(policy.Starting, " "), policy.MaxKeyDays, policy.AlwaysAsk).Error
}
