package account

import (
	"context"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Actor returns a member with the rights that they have now, for a job that they
// began while signed in. One who has been removed since is NOT_FOUND.
func (s *Service) Actor(ctx context.Context, workspace, member uuid.UUID) (access.Principal, error) {
	found, err := findMemberships(s.db.UnscopedSender(ctx), `m.workspace_id = $1 AND m.id = $2`, workspace, member)
	if err != nil {
		return access.Principal{}, err
	}
	if len(found) == 0 {
		return access.Principal{}, errNoWorkspace
	}
	return found[0].Principal, nil
}
