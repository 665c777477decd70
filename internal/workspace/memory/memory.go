// Package memory keeps what a workspace wants its assistants to remember.
//
// Assistants read pages of short entries, and can only propose new ones. A
// proposal is shown to a person in a browser, and to no client until it is accepted.
package memory

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// The limits. Lengths are in characters.
const (
	MaxText     = 1000
	MaxEvidence = 2000
	// MaxEntries is the most that can be added to one page. A merge of records may leave more.
	MaxEntries = 200
	// A credential has a bound of its own, so that one noisy assistant leaves room for its member's others.
	MaxPendingPerCredential = 25
	MaxPendingPerMember     = 100
	ProposalLifetime        = 30 * 24 * time.Hour
)

// Service reads and changes memory. Every method authorises its principal.
type Service struct {
	db      *db.DB
	records *record.Service
}

// New returns a Service whose pages follow records through merges and purges.
func New(database *db.DB, records *record.Service) *Service {
	records.Attach("memory", attachment{})
	return &Service{db: database, records: records}
}

// sight is the objects that one principal may read.
type sight struct {
	names    map[uuid.UUID]string
	readable []uuid.UUID
}

func (s *Service) sightOf(ctx context.Context, p access.Principal, reads func(object string) bool) (sight, error) {
	objects, err := s.records.Objects(ctx, access.Operator(p.Workspace))
	// A nil slice would reach Postgres as NULL.
	seen := sight{names: map[uuid.UUID]string{}, readable: []uuid.UUID{}}
	for _, object := range objects {
		if reads(object.Name) {
			seen.names[object.ID], seen.readable = object.Name, append(seen.readable, object.ID)
		}
	}
	return seen, err
}

func (s *Service) readSight(ctx context.Context, p access.Principal) (sight, error) {
	if err := requireReader(p); err != nil {
		return sight{}, err
	}
	return s.sightOf(ctx, p, func(object string) bool { return p.Can(access.Read, object) })
}

func requireReader(p access.Principal) error {
	if p.Credential != nil && !p.Opens(access.WorkspaceRead) {
		return access.Denied(access.Read, "memory")
	}
	return nil
}

// requirePerson refuses a credential whatever its member's role: it could otherwise accept its own proposals.
func requirePerson(p access.Principal) error {
	if p.Credential != nil {
		return fault.New(fault.AccessDenied, "Memory is reviewed and edited in the browser, not with a key or a connection.")
	}
	return nil
}

// nameFor leaves out the name of a member that p may not look up.
func nameFor(p access.Principal, member uuid.UUID, name string) string {
	if member == p.Member.ID || p.May(access.ReadPeople) {
		return name
	}
	return ""
}

// takeTurns makes the transactions that count towards one limit run one at a time.
func takeTurns(batch *pgx.Batch, workspace uuid.UUID, limit string) {
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, fmt.Sprint("memory ", workspace, " ", limit))
}

// subject is the record that a change concerns, if it concerns one.
type subject struct {
	id     uuid.UUID
	object *record.Object
}

func (about subject) change(action string) audit.Change {
	if about.object == nil {
		return audit.Change{Action: action}
	}
	return audit.Change{Action: action, Objects: []string{about.object.Name}, Targets: []string{ref.ToRecord(about.id).String()}}
}

// Sweep erases, in every workspace, the proposals that have lapsed and what was private to members who are gone.
func Sweep(ctx context.Context, database *db.DB) error {
	const gone = `(SELECT workspace_id, id FROM members WHERE removed_at IS NOT NULL)`
	return database.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`DELETE FROM memory_proposals WHERE expires_at < now() OR NOT passed_on AND (workspace_id, member_id) IN ` + gone)
		batch.Queue(erasing(`kind = 'member' AND (workspace_id, subject_id) IN ` + gone))
	})
}
