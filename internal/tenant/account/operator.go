package account

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Operator is what the command line may do. It asks for no proof, since its
// caller holds the database anyway: nothing that serves a request may use it.
type Operator struct{ s *Service }

// Operator returns the operator's side of s.
func (s *Service) Operator() Operator { return Operator{s} }

// CreateUser makes an account. Without a password, nobody can sign in to it until IssueReset.
func (o Operator) CreateUser(ctx context.Context, in NewUser) (User, error) {
	user, err := newUser(in.Name, in.Email)
	if err == nil && in.Password != "" {
		user.PasswordHash, err = o.s.hashNewPassword(ctx, in.Password)
	}
	if err != nil {
		return User{}, err
	}
	return unscoped(ctx, o.s, func(tx *db.Tx) (User, error) { return user.User, insertUser(tx, user) })
}

// Founded is a workspace that the operator has made.
type Founded struct {
	Owner access.Principal
	// ResetToken is set if the owner had no account. With it they choose their password.
	ResetToken string
}

// CreateWorkspace makes a workspace owned by the user with ownerEmail, and that user if there is none.
func (o Operator) CreateWorkspace(ctx context.Context, workspace NewWorkspace, ownerEmail string) (Founded, error) {
	email, err := cleanEmail(ownerEmail)
	if err != nil {
		return Founded{}, err
	}
	return unscoped(ctx, o.s, func(tx *db.Tx) (founded Founded, err error) {
		user, err := findUser(tx, email)
		if err != nil {
			return founded, err
		}
		if user.ID == uuid.Nil {
			name, _, _ := strings.Cut(email, "@")
			user.User = User{ID: db.NewID(), Email: email, Name: name}
			if err := insertUser(tx, user); err != nil {
				return founded, err
			}
			if founded.ResetToken, err = resetToken.issue(tx, user.ID); err != nil {
				return founded, err
			}
		}
		founded.Owner, err = o.s.found(tx, user.User, workspace)
		return founded, err
	})
}

// AddMember puts a user in a workspace with the named role, without an invitation.
func (o Operator) AddMember(ctx context.Context, workspace access.Workspace, user User, roleName string) (p access.Principal, err error) {
	err = roster.Amend(ctx, o.s.db, access.Operator(workspace), func(r *roster.Roster) error {
		role, err := r.RoleNamed(roleName)
		if err != nil {
			return err
		}
		member, err := insertMember(r, user, role)
		if err != nil {
			return err
		}
		p = member.In(workspace)
		return r.AuditDetails("member.add", audit.Is("role", role.Name), member.Ref(), role.Ref())
	})
	return p, err
}

// In returns the operator's own principal in the workspace with slug.
func (o Operator) In(ctx context.Context, slug string) (access.Principal, error) {
	return unscoped(ctx, o.s, func(tx *db.Tx) (access.Principal, error) {
		var workspace access.Workspace
		if slugPattern.MatchString(slug) {
			if err := tx.Raw(`SELECT id, slug, name, schema_version FROM workspaces WHERE slug = ?`, slug).Scan(&workspace).Error; err != nil {
				return access.Principal{}, fmt.Errorf("find a workspace: %w", err)
			}
		}
		if workspace.ID == uuid.Nil {
			return access.Principal{}, fault.New(fault.NotFound, "There is no workspace %q.", slug)
		}
		return access.Operator(workspace), nil
	})
}

// As returns the principal of a member of the workspace with slug: a person by
// their email address, or a service member by its name.
func (o Operator) As(ctx context.Context, slug, member string) (access.Principal, error) {
	if _, err := o.In(ctx, slug); err != nil {
		return access.Principal{}, err
	}
	p, err := unscoped(ctx, o.s, func(tx *db.Tx) (access.Principal, error) {
		const named = `lower(CASE WHEN m.user_id IS NULL THEN m.name ELSE m.email END) = lower($1)`
		return principalOf(tx, slug, named, strings.ToValidUTF8(strings.TrimSpace(member), "?"))
	})
	if errors.Is(err, errNoWorkspace) {
		return p, fault.New(fault.NotFound, "The workspace %q has no member %q.", slug, member)
	}
	return p, err
}

// IssueReset returns the token of a link that sets the password of the user with
// email, and withdraws any earlier one. The old password works until it is used.
func (o Operator) IssueReset(ctx context.Context, email string) (string, error) {
	return unscoped(ctx, o.s, func(tx *db.Tx) (string, error) {
		user, err := findUser(tx, email)
		if err != nil {
			return "", err
		}
		if user.ID == uuid.Nil {
			return "", fault.New(fault.NotFound, "Nobody has an account with the address %q.", email)
		}
		if err := tx.Exec(`DELETE FROM user_tokens WHERE user_id = ? AND prefix = ?`, user.ID, resetToken.prefix).Error; err != nil {
			return "", fmt.Errorf("withdraw earlier reset links: %w", err)
		}
		memberships, err := membershipsOf(tx, user.User)
		if err != nil {
			return "", err
		}
		for _, m := range memberships {
			if err := audit.Append(tx, access.Operator(m.Workspace), m.change("password.reset_link")); err != nil {
				return "", err
			}
		}
		return resetToken.issue(tx, user.ID)
	})
}
