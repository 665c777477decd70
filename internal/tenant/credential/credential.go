// Package credential keeps API keys and OAuth connections, and turns a bearer
// token into a principal. Secrets are stored only as hashes.
package credential

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Service manages the credentials of every workspace.
type Service struct {
	db  *db.DB
	log *audit.Log
	// noted is when this replica last recorded each secret's use. It decides nothing about access.
	noted *lru.Cache[secret.Digest, time.Time]
}

// New returns a Service on database.
func New(database *db.DB) *Service {
	noted, _ := lru.New[secret.Digest, time.Time](notedSecrets) // fails only for a size below 1
	return &Service{db: database, log: audit.NewLog(database), noted: noted}
}

// Kind tells how a credential was granted.
type Kind string

// The kinds.
const (
	Key        Kind = "key"
	Connection Kind = "connection"
)

// Status is whether a credential still works.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Expired Status = "expired"
	Revoked Status = "revoked"
)

// Reason is why a credential was revoked. The values are stored.
type Reason string

// The reasons. The last three are for Disconnect.
const (
	RevokedByPerson Reason = "revoke"
	MemberRemoved   Reason = "member_removed"
	SignedOut       Reason = "signed_out" // the client revoked its own token
	RefreshReused   Reason = "refresh_reused"
	CodeReplayed    Reason = "code_replayed"
)

// Credential is what a member lets one client do. Times that have not come about are nil.
type Credential struct {
	ID     uuid.UUID
	Kind   Kind
	Name   string
	Member roster.Member
	// Client is zero for a key.
	Client Client
	Scopes []access.Scope
	Level  access.Level
	// Role narrows the member's role. It is nil if nothing does.
	Role   *roster.Role
	Asks   Asks
	Status Status
	// RevokedFor is set once it is revoked, and RevokedBy too if a member did that.
	RevokedFor Reason
	RevokedBy  roster.Member
	// Secrets are those of a key that still work, newest first.
	Secrets []Secret

	CreatedAt                        time.Time
	ExpiresAt, RevokedAt, LastUsedAt *time.Time
}

// Asks says which guarded calls wait for a person's approval.
type Asks struct{ BeforeSend, BeforeSubscribe bool }

// Secret describes one token of a credential.
type Secret struct {
	Hint string
	// IssuedTo is the member who was shown it.
	IssuedTo  uuid.UUID
	CreatedAt time.Time
	// ExpiresAt is set once a rotation has replaced it.
	ExpiresAt  *time.Time
	LastUsedAt *time.Time
}

// Ref names the credential in the audit log.
func (c Credential) Ref() string { return string(c.Kind) + ":" + c.ID.String() }

// Hint returns the hint of the newest secret, or "" once the credential has ended.
func (c Credential) Hint() string {
	if len(c.Secrets) == 0 {
		return ""
	}
	return c.Secrets[0].Hint
}

// InForce returns the scopes that c's level lets through.
func (c Credential) InForce() []access.Scope {
	return slices.DeleteFunc(slices.Clone(c.Scopes), func(s access.Scope) bool { return !c.Level.Includes(s.Level()) })
}

// Principal returns who a request with c acts as. Once c has ended, it may do nothing.
func (c Credential) Principal(workspace access.Workspace) access.Principal {
	p := c.Member.In(workspace)
	p.Credential = &access.Credential{ID: c.ID, Scopes: c.Scopes, Level: c.Level, Ended: c.Status == Revoked || c.Status == Expired}
	if c.Kind == Connection {
		p.Credential.Client = new(c.Client.Identity())
	} else if len(c.Secrets) > 0 {
		p.Credential.KeyDays = int(time.Since(c.Secrets[0].CreatedAt) / Day)
	}
	if c.Role != nil {
		p.Credential.Narrowing = &c.Role.Rights
	}
	return p
}

// SpeaksFor reports whether p may hold m's secrets: they are p's own, or m is a
// service member and p manages credentials and holds every right that m does.
func SpeaksFor(p access.Principal, m roster.Member) bool {
	return p.Member.ID == m.ID || m.Service && p.May(access.ManageCredentials) && p.Rights.Cover(m.Role.Rights)
}

func splitScopes(text string) []access.Scope {
	scopes := make([]access.Scope, 0, strings.Count(text, " ")+1)
	for name := range strings.FieldsSeq(text) {
		scopes = append(scopes, access.Scope(name))
	}
	return scopes
}
