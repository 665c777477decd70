package account

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Membership is a user's place in one workspace.
type Membership struct {
	access.Principal

	// Role is the name of the member's role.
	Role string
}

const ofUser = `m.user_id = $1`

var errNoWorkspace = fault.New(fault.NotFound, "There is no such workspace.")

// Memberships returns the workspaces that user belongs to, by name.
func (s *Service) Memberships(ctx context.Context, user User) ([]Membership, error) {
	return findMemberships(s.db.UnscopedSender(ctx), ofUser, user.ID)
}

func membershipsOf(tx *db.Tx, user User) ([]Membership, error) {
	return findMemberships(tx.Batch, ofUser, user.ID)
}

// principalOf takes a condition on members m, and its one argument.
func principalOf(tx *db.Tx, slug, condition string, member any) (access.Principal, error) {
	if !slugPattern.MatchString(slug) {
		return access.Principal{}, errNoWorkspace
	}
	found, err := findMemberships(tx.Batch, condition+` AND w.slug = $2`, member, slug)
	if err != nil {
		return access.Principal{}, err
	}
	if len(found) == 0 {
		return access.Principal{}, errNoWorkspace
	}
	return found[0].Principal, nil
}

// findMemberships takes a condition on present members m and their workspaces w. People come before service members.
func findMemberships(send db.Sender, condition string, args ...any) (memberships []Membership, err error) {
	err = send(func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT w.id, w.slug, w.name, w.schema_version, m.id, m.name, r.name, r.rights, `+roster.PolicyColumns+`
			FROM members m JOIN workspaces w ON w.id = m.workspace_id JOIN roles r ON (r.workspace_id, r.id) = (m.workspace_id, m.role_id)
			`+roster.PolicyJoin+`
			WHERE m.removed_at IS NULL AND `+condition+` ORDER BY lower(w.name), w.slug, m.user_id NULLS LAST`, args...,
		).Query(func(rows pgx.Rows) (err error) {
			memberships, err = pgx.CollectRows(rows, scanMembership)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read memberships: %w", err)
	}
	return memberships, nil
}

func scanMembership(row pgx.CollectableRow) (m Membership, err error) {
	var rights []byte
	var policy roster.StoredPolicy
	w := &m.Workspace
	if err := row.Scan(append([]any{&w.ID, &w.Slug, &w.Name, &w.SchemaVersion, &m.Member.ID, &m.Member.Name, &m.Role, &rights}, policy.Targets()...)...); err != nil {
		return m, err
	}
	if m.Rights, err = roster.RightsOf(m.Role, rights); err != nil {
		return m, err
	}
	m.Policy, err = policy.Policy()
	return m, err
}

// change describes something done to the member's account, which each of their workspaces hears of.
func (m Membership) change(action string) audit.Change {
	return audit.Change{Action: action, Targets: []string{roster.Member{ID: m.Member.ID}.Ref()}}
}
