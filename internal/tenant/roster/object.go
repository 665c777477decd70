package roster

import (
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
)

// ForgetObject takes from every role of the transaction's workspace the rights that it has
// under an object's name, so that a new object starts without those of an earlier one.
func ForgetObject(tx *db.Tx, name string) error {
	err := tx.Exec(`UPDATE roles SET rights = rights #- ARRAY['objects', ?] WHERE jsonb_exists(rights -> 'objects', ?)`, name, name).Error
	if err != nil {
		return fmt.Errorf("forget the rights on %s: %w", name, err)
	}
	return nil
}
