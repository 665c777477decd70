package account

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Person is a member, past or present, as tools show them.
type Person struct {
	ID    uuid.UUID
	Name  string
	Email string
	// Role is the role's name, and empty once the member is removed.
	Role             string
	Service, Removed bool
}

// People returns the members, past or present, with ids. It needs people:read.
// It and PeopleMatching are the only things here that a credential may ask.
func (s *Service) People(ctx context.Context, p access.Principal, ids []uuid.UUID) ([]Person, error) {
	return s.people(ctx, p, roster.WithIDs("$1"), ids)
}

// PeopleQuery asks for the present members whose names hold every one of Words, whatever the case and accents.
type PeopleQuery struct {
	Words []string
	// OrAddress lets a word be in the address instead.
	OrAddress bool
	// From is the first member that may be returned.
	From  uuid.UUID
	Limit int
}

// PeopleMatching answers q, by name. It needs people:read.
func (s *Service) PeopleMatching(ctx context.Context, p access.Principal, q PeopleQuery) ([]Person, error) {
	searched := "m.folded_name"
	if q.OrAddress {
		searched = "m.folded_text"
	}
	return s.people(ctx, p, `members m WHERE m.removed_at IS NULL AND `+roster.HoldsWords(searched, "$1")+` AND `+roster.NotBefore("$2")+`
		ORDER BY m.folded_name, m.id LIMIT $3`, strings.Join(q.Words, " "), q.From, q.Limit)
}

// people takes one round trip, because a search that names no kind asks too.
func (s *Service) people(ctx context.Context, p access.Principal, from string, args ...any) (people []Person, err error) {
	if err := p.RequirePermission(access.ReadPeople); err != nil {
		return nil, err
	}
	err = s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT `+roster.PersonColumns+` FROM `+from, args...).Query(func(rows pgx.Rows) (err error) {
			people, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Person])
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read people: %w", err)
	}
	return people, nil
}
