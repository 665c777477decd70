package account

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const invitationPrefix secret.Prefix = "pstn_invite_"

// Invitation offers a role to one address, once. It stands only while its author could make it again.
type Invitation struct {
	ID        uuid.UUID
	Workspace access.Workspace
	Email     string
	Role      roster.Role
	// Author has the nil ID if the operator invited.
	Author    roster.Member
	ExpiresAt time.Time
	// Mailed is set by Invite alone, if a link is on its way to the address.
	Mailed bool
}

func (i Invitation) ref() string { return "invitation:" + i.ID.String() }

func (i Invitation) backed() bool {
	author := i.Author.In(i.Workspace)
	return i.Author.ID == uuid.Nil || author.May(access.ManageMembers) && author.Rights.Cover(i.Role.Rights)
}

// Invite returns an invitation and the token of its link, and withdraws any earlier
// one to the same address. It needs members:manage and every right of the role.
func (s *Service) Invite(ctx context.Context, p access.Principal, email, roleName string) (invitation Invitation, token string, err error) {
	token = invitationPrefix.New()
	err = s.manage(ctx, p, access.ManageMembers, func(r *roster.Roster) error {
		email, err := cleanEmail(email)
		if err != nil {
			return err
		}
		role, err := grantable(r, roleName)
		if err != nil {
			return err
		}
		if err := clearForInvitation(r, email); err != nil {
			return err
		}
		id := db.NewID()
		err = r.Tx.Exec(`INSERT INTO invitations (workspace_id, id, hash, email, role_id, author_id, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			p.Workspace.ID, id, secret.Hash(token), email, role.ID, db.NullID(p.Member.ID), db.Now().Add(InvitationLifetime)).Error
		if err != nil {
			return fmt.Errorf("store an invitation: %w", err)
		}
		if invitation, err = openInvitation(r, id); err != nil {
			return err
		}
		if invitation.Mailed, err = s.mailInvitation(r.Tx, invitation); err != nil {
			return err
		}
		return r.AuditDetails("invitation.create", invitation.details(), invitation.ref(), role.Ref())
	})
	if err != nil {
		return Invitation{}, "", err
	}
	return invitation, token, nil
}

func clearForInvitation(r *roster.Roster, email string) error {
	members, err := r.Members(roster.Current, roster.Where("email = ?", email))
	if err != nil {
		return err
	}
	if len(members) > 0 {
		return fault.New(fault.Duplicate, "%s is already a member.", email).On("email")
	}
	earlier, err := openInvitations(r, roster.Where("email = ?", email))
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		if err := r.RequireCover(earlier[0].Role); err != nil {
			return err
		}
		return withdraw(r, earlier[0])
	}
	return r.Tx.Exec(`DELETE FROM invitations WHERE email = ?`, email).Error // expired, and not yet swept
}

// Withdraw ends an invitation. It needs members:manage and every right of the role offered.
func (s *Service) Withdraw(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.manage(ctx, p, access.ManageMembers, func(r *roster.Roster) error {
		invitation, err := openInvitation(r, id)
		if err != nil {
			return err
		}
		if err := r.RequireCover(invitation.Role); err != nil {
			return err
		}
		return withdraw(r, invitation)
	})
}

func withdraw(r *roster.Roster, invitations ...Invitation) error {
	for _, invitation := range invitations {
		if err := r.Tx.Exec(`DELETE FROM invitations WHERE id = ?`, invitation.ID).Error; err != nil {
			return fmt.Errorf("withdraw an invitation: %w", err)
		}
		if err := r.AuditDetails("invitation.withdraw", invitation.details(), invitation.ref()); err != nil {
			return err
		}
	}
	return nil
}

// withdrawUnbacked follows every change to a member's rights or a role's, so that
// nobody keeps a way back in as an invitation, or gains from a role that has grown.
func withdrawUnbacked(r *roster.Roster) error {
	open, err := openInvitations(r)
	if err != nil {
		return err
	}
	return withdraw(r, slices.DeleteFunc(open, Invitation.backed)...)
}

func openInvitation(r *roster.Roster, id uuid.UUID) (Invitation, error) {
	open, err := openInvitations(r, roster.Where("id = ?", id))
	if err != nil {
		return Invitation{}, err
	}
	if len(open) == 0 {
		return Invitation{}, errDeadLink
	}
	return open[0], nil
}

// openInvitations returns those that pass every filter, newest first.
func openInvitations(r *roster.Roster, filters ...func(*gorm.DB) *gorm.DB) ([]Invitation, error) {
	var rows []struct {
		ID, RoleID, AuthorID uuid.UUID
		Email                string
		ExpiresAt            time.Time
	}
	err := r.Tx.Table("invitations").Scopes(filters...).Where("expires_at > now()").
		Select("id, role_id, author_id, email, expires_at").Order("id DESC").Scan(&rows).Error
	if err != nil {
		return nil, fmt.Errorf("read invitations: %w", err)
	}
	if len(rows) == 0 {
		return nil, nil
	}
	authors := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		authors[i] = row.AuthorID
	}
	var members map[uuid.UUID]roster.Member
	if err := r.Tx.Batch(func(batch *pgx.Batch) { members = r.QueueMembers(batch, authors) }); err != nil {
		return nil, fmt.Errorf("read the invitations' authors: %w", err)
	}
	members[uuid.Nil] = roster.Member{Name: access.Operator(r.Actor.Workspace).Member.Name}
	invitations := make([]Invitation, len(rows))
	for i, row := range rows {
		role, _ := r.Role(row.RoleID)
		invitations[i] = Invitation{ID: row.ID, Workspace: r.Actor.Workspace, Email: row.Email, Role: role, Author: members[row.AuthorID], ExpiresAt: row.ExpiresAt}
	}
	return invitations, nil
}
