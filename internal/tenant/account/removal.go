package account

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Removal is what removing a member ends. Their name stays on what they did.
type Removal struct {
	Member      roster.Member
	Credentials []credential.Credential
	// Invitations are those that the member made, and nobody has accepted yet.
	Invitations []Invitation
	// KnownKeys belong to service members and go on working, though this member was shown them.
	KnownKeys []credential.Credential
	// Held is what the Holdings end.
	Held []Held
}

// Holding is a feature that keeps something for a member, which ends when they are removed.
type Holding interface {
	// HeldBy lists it for whoever removes the member, who may be someone else.
	HeldBy(tx *db.Tx, member uuid.UUID) ([]Held, error)
	// Release ends it in the removal's transaction, after the member's credentials are revoked.
	Release(tx *db.Tx, actor access.Principal, member uuid.UUID) error
}

// Held is one thing of a Holding, such as the kind "Mailbox" with an address for its name.
type Held struct{ Kind, Name string }

// PreviewRemoval returns what Remove would end, or the refusal that it would give.
func (s *Service) PreviewRemoval(ctx context.Context, p access.Principal, id uuid.UUID) (removal Removal, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		if removal, err = planRemoval(r, id); err != nil {
			return err
		}
		for _, holding := range s.config.Holdings {
			held, err := holding.HeldBy(r.Tx, id)
			if err != nil {
				return err
			}
			removal.Held = append(removal.Held, held...)
		}
		return nil
	})
	return removal, err
}

// Remove takes a member out of the workspace. Anyone but the last owner may remove
// themselves; removing another needs members:manage and every right that they hold.
func (s *Service) Remove(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		removal, err := planRemoval(r, id)
		if err != nil {
			return err
		}
		for _, c := range removal.Credentials {
			if err := credential.End(r, c, credential.MemberRemoved); err != nil {
				return err
			}
		}
		for _, holding := range s.config.Holdings {
			if err := holding.Release(r.Tx, r.Actor, id); err != nil {
				return err
			}
		}
		if err := withdraw(r, removal.Invitations...); err != nil {
			return err
		}
		if err := r.Tx.Exec(`UPDATE members SET role_id = NULL, removed_at = now() WHERE id = ?`, id).Error; err != nil {
			return fmt.Errorf("remove a member: %w", err)
		}
		if id == p.Member.ID {
			return r.Audit("member.leave", removal.Member.Ref())
		}
		return r.Audit("member.remove", removal.Member.Ref())
	})
}

func planRemoval(r *roster.Roster, id uuid.UUID) (removal Removal, err error) {
	if id != r.Actor.Member.ID {
		if err := r.Actor.RequirePermission(access.ManageMembers); err != nil {
			return Removal{}, err
		}
	}
	if removal.Member, err = r.Member(id); err != nil {
		return Removal{}, err
	}
	if err := r.RequireCover(removal.Member.Role); err != nil {
		return Removal{}, err
	}
	if err := requireAnotherOwner(r, removal.Member); err != nil {
		return Removal{}, err
	}
	if removal.Credentials, err = credential.HeldBy(r, id); err != nil {
		return Removal{}, err
	}
	if removal.KnownKeys, err = credential.ShownTo(r, id); err != nil {
		return Removal{}, err
	}
	invitations, err := openInvitations(r)
	removal.Invitations = slices.DeleteFunc(invitations, func(i Invitation) bool { return i.Author.ID != id })
	return removal, err
}
