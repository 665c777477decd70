// Package record keeps a workspace's objects and their records.
//
// The records table holds each record's values as JSON, and record_changes what
// they were before. Filters, sorts and aggregates run on a key table per object,
// derived from those values in the same transaction.
package record

import (
	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/postern-mcp/postern/internal/base/db"
)

const cachedSchemas = 2048

// Service reads and changes records. Every method authorises its principal.
type Service struct {
	db      *db.DB
	schemas *lru.Cache[uuid.UUID, *schema]

	attachments map[string]Attachment
}

// New returns a Service on database.
func New(database *db.DB) *Service {
	schemas, _ := lru.New[uuid.UUID, *schema](cachedSchemas) // fails only for a size below one
	return &Service{db: database, schemas: schemas, attachments: map[string]Attachment{}}
}
