package db

import "github.com/postern-mcp/postern/internal/base/fault"

// RequireRoom is a statement that fails with ErrStorageFull in a workspace that has reached its quota.
// Most tables that grow have a trigger which runs it.
const RequireRoom = `SELECT require_room()`

// ErrStorageFull refuses to add to such a workspace.
var ErrStorageFull = fault.New(fault.StorageFull,
	"This workspace's storage is full, so nothing was saved. Delete what is no longer needed, or ask whoever runs Postern for a larger quota.").
	Then("tell the user; reading and deleting still work, and an admin sees what takes the room on the Storage page")

// asRefusal turns what require_room raises into its fault, whichever statement met it.
func asRefusal(err error) error {
	if err != nil && sqlState(err) == "QF001" {
		return ErrStorageFull
	}
	return err
}
