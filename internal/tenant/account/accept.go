package account

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// CheckInvitation returns what an invitation link offers, or NOT_FOUND. It does not
// say whether the address has an account, so its page offers both ways to accept.
func (s *Service) CheckInvitation(ctx context.Context, token string) (invitation Invitation, err error) {
	err = s.db.Unscoped(ctx, func(tx *db.Tx) error {
		return invited(tx, token, func(_ *roster.Roster, found Invitation) error {
			invitation = found
			return nil
		})
	})
	return invitation, err
}

// Accept spends an invitation on the signed-in user that it is addressed to.
func (s *Service) Accept(ctx context.Context, user User, token string) (access.Workspace, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (access.Workspace, error) { return accept(tx, user, token) })
}

// AcceptAsNewUser spends an invitation on a new account with its address. If the
// address has one, it refuses with DUPLICATE: whoever made the link has seen it
// too, so it must never open an existing account.
func (s *Service) AcceptAsNewUser(ctx context.Context, token string, in NewUser) (Arrival, error) {
	invitation, err := s.CheckInvitation(ctx, token)
	if err != nil {
		return Arrival{}, err
	}
	if in, err = in.invitedAs(invitation); err != nil {
		return Arrival{}, err
	}
	user, err := s.prepare(ctx, in)
	if err != nil {
		return Arrival{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (arrival Arrival, err error) {
		if err := insertUser(tx, user); err != nil {
			return arrival, err
		}
		if arrival.Workspace, err = accept(tx, user.User, token); err != nil {
			return arrival, err
		}
		arrival.Session, err = startSession(tx, user.User)
		return arrival, err
	})
}

func accept(tx *db.Tx, user User, token string) (workspace access.Workspace, err error) {
	err = invited(tx, token, func(r *roster.Roster, invitation Invitation) error {
		if user.Email != invitation.Email {
			return errWrongInvitee(invitation, user.Email)
		}
		member, err := insertMember(r, user, invitation.Role)
		if err != nil {
			return err
		}
		if err := tx.Exec(`DELETE FROM invitations WHERE id = ?`, invitation.ID).Error; err != nil {
			return fmt.Errorf("spend an invitation: %w", err)
		}
		workspace, r.Actor = invitation.Workspace, member.In(invitation.Workspace)
		return r.AuditDetails("invitation.accept", invitation.details(), invitation.ref(), member.Ref(), invitation.Role.Ref())
	})
	return workspace, err
}

// invited runs fn in the workspace of an open invitation, with its roster locked.
func invited(tx *db.Tx, token string, fn func(*roster.Roster, Invitation) error) error {
	if !invitationPrefix.Matches(token) {
		return errDeadLink
	}
	hash := secret.Hash(token)
	return invitedWhere(tx, roster.Where("(i.hash = ? OR i.mailed_hash = ?)", hash, hash), fn)
}

// invitedWhere is invited for the invitation i that filter finds.
func invitedWhere(tx *db.Tx, filter func(*gorm.DB) *gorm.DB, fn func(*roster.Roster, Invitation) error) error {
	var found struct {
		access.Workspace

		InvitationID uuid.UUID
	}
	err := tx.Table("invitations i").Joins("JOIN workspaces w ON w.id = i.workspace_id").Scopes(filter).
		Select("w.id, w.slug, w.name, w.schema_version, i.id AS invitation_id").Scan(&found).Error
	if err != nil {
		return fmt.Errorf("look up an invitation: %w", err)
	}
	if found.ID == uuid.Nil {
		return errDeadLink
	}
	return tx.Tenant(found.ID, func() error {
		r, err := roster.Lock(tx, access.Operator(found.Workspace))
		if err != nil {
			return err
		}
		invitation, err := openInvitation(r, found.InvitationID)
		if err != nil {
			return err
		}
		// Changes of rights withdraw these, but an upgrade can also change what a built-in role grants.
		if !invitation.backed() {
			return errDeadLink
		}
		return fn(r, invitation)
	})
}
