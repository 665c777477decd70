package credential

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// PerPage is the most credentials on a Page.
const PerPage = 50

// Query picks the caller's credentials of one kind.
type Query struct {
	Kind Kind
	// Everyone adds those of other members, if the caller manages credentials.
	Everyone bool
	// Search has words that must each be part of the name, an app's address, a key's hint, or the member's name.
	Search string
	// Page counts from zero.
	Page int
}

// Page is part of a list that has the active credentials and then the ended ones, each newest first.
type Page struct {
	Active, Ended []Credential
	// AllActive counts those on every page. The ended ones only ever grow, so nothing counts them.
	AllActive int
	More      bool
}

// Page answers q.
func (s *Service) Page(ctx context.Context, p access.Principal, q Query) (page Page, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		var active []struct {
			Row   credentialRow `gorm:"embedded"`
			Total int
		}
		var rows, ended []credentialRow
		skipped := q.Page * PerPage
		err := q.of(r).Where(credentialLives).Select("c.*, true AS lives, count(*) OVER () AS total").Scopes(newestFirst(skipped, PerPage)).Scan(&active).Error
		for _, found := range active {
			rows, page.AllActive = append(rows, found.Row), found.Total
		}
		if err == nil && len(active) == 0 && skipped > 0 {
			err = q.of(r).Where(credentialLives).Select("count(*)").Scan(&page.AllActive).Error
		}
		if page.More = page.AllActive > skipped+PerPage; err == nil && !page.More {
			room := PerPage - len(active)
			err = q.of(r).Where("NOT (" + credentialLives + ")").Select("c.*").Scopes(newestFirst(max(skipped-page.AllActive, 0), room+1)).Scan(&ended).Error
			rows, page.More = append(rows, ended[:min(len(ended), room)]...), len(ended) > room
		}
		if err != nil {
			return fmt.Errorf("read a page of credentials: %w", err)
		}
		all, err := complete(r, rows)
		if err == nil {
			page.Active, page.Ended = all[:len(active)], all[len(active):]
		}
		return err
	})
	return page, err
}

// searchedText holds only what the list shows, or a search would spell out the rest.
const searchedText = `concat_ws(' ', fold_name(c.name), lower(c.client_id), lower(c.redirect_uri), (SELECT folded_name FROM members WHERE id = c.member_id),
	(SELECT fold_name(string_agg(hint, ' ')) FROM credential_secrets WHERE credential_id = c.id))`

func (q Query) of(r *roster.Roster) *gorm.DB {
	matching := r.Tx.Table("credentials c").Scopes(visibleTo(r.Actor)).Where("c.kind = ?", q.Kind)
	if !q.Everyone {
		matching = matching.Where("c.member_id = ?", r.Actor.Member.ID)
	}
	if q.Search != "" {
		matching = matching.Where(roster.HoldsWords(searchedText, "?"), q.Search)
	}
	return matching
}

func newestFirst(skipped, limit int) func(*gorm.DB) *gorm.DB {
	return func(q *gorm.DB) *gorm.DB { return roster.Part(skipped, limit)(q).Order("c.created_at DESC, c.id DESC") }
}

// Tally is how far a member has come with credentials.
type Tally struct {
	// HasKey says that there is a key, active or not, that they can see.
	HasKey bool
	// Connections counts their own that are active.
	Connections int
}

// Tally returns p's, in one round trip.
func (s *Service) Tally(ctx context.Context, p access.Principal) (t Tally, err error) {
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT EXISTS (SELECT FROM credentials WHERE member_id = $1 AND kind = 'key') OR $2 AND EXISTS (SELECT FROM credentials WHERE kind = 'key'),
			(SELECT count(*) FROM credentials c WHERE member_id = $1 AND kind = 'connection' AND `+credentialLives+`)`, p.Member.ID, p.May(access.ManageCredentials),
		).QueryRow(func(row pgx.Row) error { return row.Scan(&t.HasKey, &t.Connections) })
	})
	if err != nil {
		return t, fmt.Errorf("count credentials: %w", err)
	}
	return t, nil
}
