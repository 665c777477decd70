package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// NewWorkspace describes a workspace to make. Refusals blame the fields "workspace" and "slug".
type NewWorkspace struct {
	Name string
	// Slug names the workspace in URLs and commands. Left empty, it is made from Name.
	Slug string
}

const suggestedSlugLength = 32

var (
	slugPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$`)
	notInSlugs  = regexp.MustCompile(`[^a-z0-9]+`)
	accents     = regexp.MustCompile(`[\p{Mn}'’]`)
)

// MayCreateWorkspace reports whether a user with these memberships may make another
// workspace. With sign-up closed only owners may: a workspace's owner can invite
// anyone, so any guest could otherwise open the server to strangers.
func (s *Service) MayCreateWorkspace(memberships []Membership) bool {
	return s.config.OpenSignUp || slices.ContainsFunc(memberships, func(m Membership) bool { return m.Rights.Owner })
}

// CreateWorkspace makes a workspace and returns user's principal as its owner.
func (s *Service) CreateWorkspace(ctx context.Context, user User, workspace NewWorkspace) (access.Principal, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (access.Principal, error) {
		memberships, err := membershipsOf(tx, user)
		if err != nil {
			return access.Principal{}, err
		}
		if !s.MayCreateWorkspace(memberships) {
			return access.Principal{}, fault.New(fault.AccessDenied, "On this server, only the owner of a workspace can make another.")
		}
		return s.found(tx, user, workspace)
	})
}

// found makes a workspace, with its built-in roles and its owner, in an unscoped transaction.
func (s *Service) found(tx *db.Tx, user User, in NewWorkspace) (owner access.Principal, err error) {
	workspace, err := insertWorkspace(tx, in)
	if err != nil {
		return owner, err
	}
	err = tx.Tenant(workspace.ID, func() error {
		for _, name := range roster.BuiltInRoles() {
			if err := tx.Exec(`INSERT INTO roles (workspace_id, id, name) VALUES (?, ?, ?)`, workspace.ID, db.NewID(), name).Error; err != nil {
				return fmt.Errorf("add the role %s: %w", name, err)
			}
		}
		r, err := roster.Load(tx, access.Operator(workspace))
		if err != nil {
			return err
		}
		role, err := r.RoleNamed(access.OwnerRole)
		if err != nil {
			return err
		}
		member, err := insertMember(r, user, role)
		if err != nil {
			return err
		}
		if s.config.Furnish != nil {
			if err := s.config.Furnish(tx, workspace); err != nil {
				return fmt.Errorf("furnish the workspace: %w", err)
			}
		}
		r.Actor = member.In(workspace)
		return r.Audit("workspace.create", member.Ref())
	})
	if err != nil {
		return owner, err
	}
	// Read back, because furnishing moves the schema's version.
	return principalOf(tx, workspace.Slug, ofUser, user.ID)
}

func insertWorkspace(tx *db.Tx, in NewWorkspace) (access.Workspace, error) {
	name, err := label.Clean("workspace", in.Name)
	if err != nil {
		return access.Workspace{}, err
	}
	slugs := []string{strings.ToLower(strings.TrimSpace(in.Slug))}
	if slugs[0] == "" {
		slug := suggestSlug(name)
		slugs = []string{slug, slug + "-" + strings.ToLower(rand.Text()[:6])}
	}
	if !slugPattern.MatchString(slugs[0]) {
		return access.Workspace{}, fault.New(fault.ValueInvalid, "Use up to 40 letters and digits, with hyphens only between them.").On("slug")
	}
	for _, slug := range slugs {
		workspace := access.Workspace{ID: db.NewID(), Slug: slug, Name: name}
		inserted := tx.Exec(`INSERT INTO workspaces (id, slug, name) VALUES (?, ?, ?) ON CONFLICT (slug) DO NOTHING`, workspace.ID, slug, name)
		if inserted.Error != nil || inserted.RowsAffected == 1 {
			return workspace, inserted.Error
		}
	}
	return access.Workspace{}, fault.New(fault.Duplicate, "Another workspace is already called %q.", slugs[0]).On("slug")
}

func suggestSlug(name string) string {
	slug := accents.ReplaceAllString(norm.NFKD.String(name), "")
	slug = notInSlugs.ReplaceAllString(strings.ToLower(slug), "-")
	return cmp.Or(strings.Trim(slug[:min(len(slug), suggestedSlugLength)], "-"), "workspace")
}
