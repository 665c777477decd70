package approval

import (
	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
)

// HeldBy counts the pending requests that a member's removal ends.
func (s *Service) HeldBy(tx *db.Tx, member uuid.UUID) ([]account.Held, error) {
	pending, err := find(tx, waits+` AND member_id = ?`, member)
	if len(pending) == 0 {
		return nil, err
	}
	return []account.Held{{Kind: "Waiting for approval", Name: english.Plural(len(pending), "request", "")}}, nil
}

// Release voids them.
func (s *Service) Release(tx *db.Tx, _ access.Principal, member uuid.UUID) error {
	return move(tx, Voided, "Its member was removed.", waits+` AND member_id = ?`, member)
}
