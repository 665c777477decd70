// Package lookup shows a workspace to an assistant: it reads and searches every
// kind of reference, and keeps each answer small enough for a model to take in.
package lookup

import (
	"context"
	"fmt"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// Service answers the read-only workspace verbs. The services behind it authorise each principal.
type Service struct {
	records   *record.Service
	documents *document.Service
	accounts  *account.Service
	memory    *memory.Service
}

// New returns a Service over records, their documents, the members in accounts, and memory.
func New(records *record.Service, documents *document.Service, accounts *account.Service, remembered *memory.Service) *Service {
	return &Service{records: records, documents: documents, accounts: accounts, memory: remembered}
}

// maxNamedObjectsBytes leaves room for the other toolsets' advice in the 2,048 characters at which clients cut the instructions.
const maxNamedObjectsBytes = 500

// Instructions tell an assistant, when it connects, which objects it may read and where to learn more.
func (s *Service) Instructions(ctx context.Context, p access.Principal) (string, error) {
	objects, err := s.records.Objects(ctx, p)
	if err != nil {
		return "", err
	}
	about := fmt.Sprintf("This is the Postern workspace %q. You see only the tools and records that you were given access to.", p.Workspace.Slug)
	if len(objects) == 0 {
		return about + memoryInstructions(p), nil
	}
	var names strings.Builder
	for _, object := range objects {
		if names.Len() > maxNamedObjectsBytes {
			names.WriteString(" and more")
			break
		}
		if names.Len() > 0 {
			names.WriteString(", ")
		}
		names.WriteString(object.Name)
	}
	return about + " Objects you may read: " + names.String() + ". Things are named by references, such as record:<id>." +
		" Read schema:* for attributes and options before you filter or write, and guide:* for short manuals with examples." + memoryInstructions(p), nil
}
