package account

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// PerPage is the most rows in each part of a Listing.
const PerPage = 50

// ListQuery asks for a page of each part of a Listing. Pages count from zero.
type ListQuery struct {
	// Search has words that must each be part of a name or an address.
	Search                        string
	People, Services, Invitations int
}

// Paged is one page of a list. A page past the end gives the last.
type Paged[T any] struct {
	Rows        []T
	Page, Total int
}

// Listing is who belongs to a workspace, or is invited to.
type Listing struct {
	People, Services Paged[roster.Member]
	// Invitations are the open ones, newest first. They need members:manage.
	Invitations Paged[Invitation]
	// OneOwner says that the workspace has only one, whatever the search.
	OneOwner bool
}

// List returns the members that Members would, in pages.
func (s *Service) List(ctx context.Context, p access.Principal, q ListQuery) (list Listing, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		members := func(kind string) []filter {
			return searching(q.Search, "folded_text", roster.Current, visibleTo(r.Actor), roster.Where(kind))
		}
		people, services := members("user_id IS NOT NULL"), members("user_id IS NULL")
		invitations := searching(q.Search, "fold_name(email)", roster.Where("? AND expires_at > now()", r.Actor.May(access.ManageMembers)))
		count := func(table string, filters []filter) *gorm.DB {
			return r.Tx.Table(table).Scopes(filters...).Select("count(*)")
		}
		owner, err := r.RoleNamed(access.OwnerRole)
		if err != nil {
			return err
		}
		err = r.Tx.Raw(`SELECT (?), (?), (?), NOT EXISTS (SELECT FROM members WHERE role_id = ? OFFSET 1)`,
			count("members", people), count("members", services), count("invitations", invitations), owner.ID,
		).Row().Scan(&list.People.Total, &list.Services.Total, &list.Invitations.Total, &list.OneOwner)
		if err != nil {
			return fmt.Errorf("count members: %w", err)
		}
		if err := list.People.fill(q.People, people, r.Members); err != nil {
			return err
		}
		if err := list.Services.fill(q.Services, services, r.Members); err != nil {
			return err
		}
		return list.Invitations.fill(q.Invitations, invitations, func(filters ...filter) ([]Invitation, error) { return openInvitations(r, filters...) })
	})
	return list, err
}

type filter = func(*gorm.DB) *gorm.DB

// searching adds to filters that a folded text holds every word of search.
func searching(search, folded string, filters ...filter) []filter {
	if search == "" {
		return filters
	}
	return append(filters, roster.Where(roster.HoldsWords(folded, "?"), search))
}

func (p *Paged[T]) fill(page int, filters []filter, read func(...filter) ([]T, error)) (err error) {
	if p.Total > 0 {
		p.Page = min(page, (p.Total-1)/PerPage)
		p.Rows, err = read(append(filters, roster.Part(p.Page*PerPage, PerPage))...)
	}
	return err
}

// visibleTo leaves someone who may neither read people nor manage members only themselves.
func visibleTo(p access.Principal) filter {
	if p.May(access.ReadPeople) || p.May(access.ManageMembers) {
		return func(q *gorm.DB) *gorm.DB { return q }
	}
	return roster.Where("id = ?", p.Member.ID)
}
