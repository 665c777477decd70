package credential

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// A key is as old as its newest secret. A connection works between its access tokens too.
const findPrincipalByID = `
SELECT ` + principalColumns + `
FROM credentials c
CROSS JOIN LATERAL (SELECT coalesce(max(created_at), now()) AS created_at FROM credential_secrets
                    WHERE (workspace_id, credential_id) = (c.workspace_id, c.id)) s
` + principalJoins + `
WHERE c.id = $1 AND ` + credentialLives

// ErrEnded says that a credential is revoked, has expired or never existed, or that its member has gone.
var ErrEnded = fault.New(fault.Unauthenticated, "The credential has ended.")

// PrincipalOf returns who a credential of tx's workspace acts as at this moment, for work that it
// asked for earlier. One that has ended gives ErrEnded; one that policy blocks, another fault.Unauthenticated.
func PrincipalOf(tx *db.Tx, id uuid.UUID) (access.Principal, error) {
	var result func() (access.Principal, error)
	if err := tx.Batch(func(batch *pgx.Batch) { result = QueuePrincipalOf(batch, id) }); err != nil {
		return access.Principal{}, fmt.Errorf("read what a credential acts as: %w", err)
	}
	return result()
}

// QueuePrincipalOf is PrincipalOf in a tenant's batch. Call result once the batch has been sent.
func QueuePrincipalOf(batch *pgx.Batch, id uuid.UUID) (result func() (access.Principal, error)) {
	var found principalRow
	batch.Queue(findPrincipalByID, id).QueryRow(found.scan)
	return func() (access.Principal, error) {
		if !found.exists {
			return access.Principal{}, ErrEnded
		}
		return found.principal()
	}
}

// Lives is the condition on credentials c for those that are neither revoked nor expired.
const Lives = credentialLives
