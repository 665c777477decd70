// Package transfer moves records in and out as CSV.
//
// It turns cells into the values that the record service takes, and back. Whether a value
// is valid, which record a row updates, and the transaction are that service's business.
package transfer

import (
	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// Service imports and exports records. Every method authorises its principal.
type Service struct {
	db      *db.DB
	records *record.Service
}

// New returns a Service that keeps its uploads in database.
func New(database *db.DB, records *record.Service) *Service {
	return &Service{db: database, records: records}
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.ValueInvalid, format, args...)
}
