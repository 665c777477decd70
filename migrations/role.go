package migrations

import (
	"fmt"
	"strings"

	"github.com/postern-mcp/postern/internal/base/db"
)

// EnsureTenantRole runs the statement of the first migration that makes the role postern_tenant, if the cluster lacks it.
func EnsureTenantRole(tx *db.Tx) error {
	first, err := files.ReadFile("001_tenancy.sql")
	if err != nil {
		return err
	}
	_, statement, _ := strings.Cut(string(first), "-- +goose StatementBegin")
	statement, _, _ = strings.Cut(statement, "-- +goose StatementEnd")
	if _, err := tx.SQL().ExecContext(tx.Context(), statement); err != nil {
		return fmt.Errorf("make the tenants' role: %w", err)
	}
	return nil
}
