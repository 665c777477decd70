package offboard

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const maxAttempts = 3

const tenantTables = `
SELECT c.oid::regclass::text FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'workspace_id'
WHERE c.relnamespace = 'public'::regnamespace AND c.relkind = 'r'`

// Deleted is what went with a workspace.
type Deleted struct {
	// Accounts belonged to no other workspace.
	Accounts int
	// Grants are left for the workers to revoke at Google, unless another workspace links the same account.
	Grants int
}

// Delete erases a workspace, and the accounts that were in no other. Its keys and connections end first,
// so that their calls do not queue up behind the rest, which is all or nothing.
func Delete(ctx context.Context, database *db.DB, mailboxes *mailbox.Service, workspace access.Workspace) (deleted Deleted, err error) {
	err = database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM oauth_tokens WHERE workspace_id = $1`, workspace.ID)
		batch.Queue(`DELETE FROM credential_secrets WHERE workspace_id = $1`, workspace.ID)
	})
	if err != nil {
		return deleted, fmt.Errorf("end the workspace's keys and connections: %w", err)
	}
	for range maxAttempts {
		err = database.Unscoped(ctx, func(tx *db.Tx) (err error) {
			if err := record.Demolish(tx, workspace.ID); err != nil {
				return err
			}
			if err := tx.Tenant(workspace.ID, func() (err error) {
				deleted.Grants, err = releaseMailboxes(tx, mailboxes, access.Operator(workspace))
				return err
			}); err != nil {
				return err
			}
			deleted.Accounts, err = deleteRows(tx, workspace.ID)
			return err
		})
		if !db.IsDeadlock(err) {
			break
		}
	}
	if err != nil {
		return Deleted{}, fmt.Errorf("its keys and connections have ended, but the workspace is still there; run this again: %w", err)
	}
	return deleted, Sweep(ctx, database)
}

func releaseMailboxes(tx *db.Tx, mailboxes *mailbox.Service, operator access.Principal) (grants int, err error) {
	if _, err := roster.Lock(tx, operator); err != nil {
		return 0, err
	}
	var members []uuid.UUID
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT ARRAY(SELECT id FROM members), (SELECT count(*) FROM mailboxes WHERE state = 'connected')`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&members, &grants) })
	})
	for _, member := range members {
		if err := mailboxes.Release(tx, operator, member); err != nil {
			return 0, err
		}
	}
	return grants, err
}

// deleteRows empties every table in one statement, so that no order has to suit the foreign keys.
func deleteRows(tx *db.Tx, workspace uuid.UUID) (accounts int, err error) {
	var tables []string
	var users []uuid.UUID
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT FROM workspaces WHERE id = $1 FOR UPDATE`, workspace)
		batch.Queue(`SELECT ARRAY(`+tenantTables+`), ARRAY(SELECT user_id FROM members WHERE workspace_id = $1 AND user_id IS NOT NULL)`, workspace).
			QueryRow(func(row pgx.Row) error { return row.Scan(&tables, &users) })
	})
	if err != nil {
		return 0, err
	}
	deletes := make([]string, len(tables))
	for i, table := range tables {
		deletes[i] = fmt.Sprintf("d%d AS (DELETE FROM %s WHERE workspace_id = $1)", i, table)
	}
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`WITH `+strings.Join(deletes, ", ")+` DELETE FROM workspaces WHERE id = $1`, workspace)
		batch.Queue(`DELETE FROM river_job WHERE args->>'workspace' = $1 OR args->>'user' IN (SELECT id::text FROM users u WHERE `+
			`id = ANY ($2) AND NOT EXISTS (SELECT FROM members WHERE user_id = u.id))`, workspace.String(), users)
		batch.Queue(`WITH gone AS (DELETE FROM users u WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM members WHERE user_id = u.id) RETURNING id)
			SELECT count(*) FROM gone`, users).QueryRow(func(row pgx.Row) error { return row.Scan(&accounts) })
	})
	return accounts, err
}

// The recursion steps from one workspace to the next in the primary key, and reads no other rows.
const findOrphans = `
WITH RECURSIVE found (id) AS (
    (SELECT workspace_id FROM %[1]s ORDER BY 1 LIMIT 1)
    UNION ALL SELECT (SELECT workspace_id FROM %[1]s WHERE workspace_id > found.id ORDER BY 1 LIMIT 1) FROM found WHERE id IS NOT NULL)
DELETE FROM %[1]s WHERE workspace_id = ANY (ARRAY(SELECT id FROM found WHERE id NOT IN (SELECT id FROM workspaces)))`

// Sweep deletes what calls that were under way have written since their workspace went, to tables that no foreign key guards.
func Sweep(ctx context.Context, database *db.DB) error {
	var tables []string
	err := database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT ARRAY(` + tenantTables + ` AND NOT EXISTS (
			SELECT FROM pg_constraint k WHERE conrelid = c.oid AND contype = 'f' AND NOT EXISTS (
				SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (k.conkey) AND NOT attnotnull)))`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&tables) })
	})
	if err == nil {
		err = database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
			for _, table := range tables {
				batch.Queue(fmt.Sprintf(findOrphans, table))
			}
		})
	}
	if err != nil {
		return fmt.Errorf("sweep what deleted workspaces left: %w", err)
	}
	return nil
}
