package credential

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Label is as much of a credential as history needs to name it.
type Label struct {
	ID, MemberID uuid.UUID
	Kind         Kind
	Name         string
	Ended        bool
}

// Labels returns every credential of the workspace, past and present. The caller decides who sees which.
func Labels(r *roster.Roster) (map[uuid.UUID]Label, error) {
	var rows []Label
	if err := r.Tx.Raw(`SELECT id, member_id, kind, name, NOT (` + credentialLives + `) AS ended FROM credentials c`).Scan(&rows).Error; err != nil {
		return nil, fmt.Errorf("read the credentials' names: %w", err)
	}
	labels := make(map[uuid.UUID]Label, len(rows))
	for _, row := range rows {
		labels[row.ID] = row
	}
	return labels, nil
}
