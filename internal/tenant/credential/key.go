package credential

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const keyPrefix secret.Prefix = "pstn_key_"

const (
	// DefaultLifetime is how long a key lasts unless its maker chooses.
	DefaultLifetime = 90 * 24 * time.Hour
	// Forever is the lifetime of a key that never expires.
	Forever time.Duration = -1
	// MaxOverlap is the longest that a replaced secret can go on working.
	MaxOverlap = 7 * 24 * time.Hour
)

// NewKey describes a key to make.
type NewKey struct {
	// ID is optional. A form that carries one makes a single key, however often it is sent.
	ID   uuid.UUID
	Name string
	// Member is a service member to make the key for. Without it, the key is the caller's.
	Member uuid.UUID
	Scopes []access.Scope
	// Role optionally names a role that narrows the member's.
	Role string
	// Lifetime is UsualLifetime if zero.
	Lifetime time.Duration
	// NoApproval lets guarded calls run without asking first.
	NoApproval bool
}

// Issued is a credential with its new token, which cannot be read again.
type Issued struct {
	Credential

	Token string
}

// CreateKey makes an API key for p, or for a service member that p speaks for.
func (s *Service) CreateKey(ctx context.Context, p access.Principal, key NewKey) (issued Issued, err error) {
	name, err := label.Clean("name", key.Name)
	if err != nil {
		return Issued{}, err
	}
	if len(key.Scopes) == 0 {
		return Issued{}, errNoScope
	}
	err = roster.Amend(ctx, s.db, p, func(r *roster.Roster) error {
		c, err := draft(r, key)
		if err != nil {
			return err
		}
		if err := requireKeyScopes(c.Principal(p.Workspace)); err != nil {
			return err
		}
		if c.ExpiresAt, err = expiry(r.Actor.Policy, cmp.Or(key.Lifetime, UsualLifetime(r.Actor.Policy))); err != nil {
			return err
		}
		c.ID, c.Name = cmp.Or(key.ID, db.NewID()), name
		if err := insert(r, c); err != nil {
			return err
		}
		issued, err = issue(r, c.ID, "key.create")
		return err
	})
	return issued, err
}

// PreviewKey returns the principal that key would authenticate as, and makes nothing.
func (s *Service) PreviewKey(ctx context.Context, p access.Principal, key NewKey) (preview access.Principal, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		c, err := draft(r, key)
		preview = c.Principal(p.Workspace)
		return err
	})
	return preview, err
}

// MostHolders is the most service members that KeyHolders lists by name.
const MostHolders = 50

// KeyHolders returns members that p may make keys for: p, the first MostHolders
// service members, and wanted if it is one of the rest. More says that there is a rest.
func (s *Service) KeyHolders(ctx context.Context, p access.Principal, wanted uuid.UUID) (holders []roster.Member, more bool, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		holders, err = SpokenFor(r, roster.Part(0, MostHolders+1))
		if more = len(holders) > 1+MostHolders; !more {
			return err
		}
		holders = holders[:1+MostHolders]
		if slices.ContainsFunc(holders, func(m roster.Member) bool { return m.ID == wanted }) {
			return nil
		}
		named, err := SpokenFor(r, roster.Where("id = ?", wanted))
		holders = append(holders, named[min(len(named), 1):]...)
		return err
	})
	return holders, more, err
}

func draft(r *roster.Roster, key NewKey) (Credential, error) {
	member, err := r.Member(cmp.Or(key.Member, r.Actor.Member.ID))
	if err != nil {
		return Credential{}, err
	}
	if !SpeaksFor(r.Actor, member) {
		return Credential{}, errNotYours.On("member")
	}
	if key.NoApproval && r.Actor.Policy.AlwaysAsk {
		return Credential{}, errAlwaysAsk
	}
	asks := Asks{BeforeSend: !key.NoApproval, BeforeSubscribe: !key.NoApproval}
	return Credential{Kind: Key, Member: member, Asks: asks}.granted(&r.Glance, Grant{Scopes: key.Scopes, Level: access.LevelFull, Role: key.Role})
}

var errNoScope = fault.New(fault.ValueInvalid, "Choose at least one scope.").On("scopes")

var errNotYours = fault.New(fault.AccessDenied,
	"You can make and rotate only your own keys, and those of service members that you manage and whose rights you hold.")

func insert(r *roster.Roster, c Credential) error {
	err := r.Tx.Exec(`
		INSERT INTO credentials (workspace_id, id, kind, name, member_id, client_id, redirect_uri, scopes, level, role_id,
		    ask_before_send, ask_before_subscribe, created_at, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.Actor.Workspace.ID, c.ID, c.Kind, c.Name, c.Member.ID, c.Client.ID, c.Client.RedirectURI, access.JoinScopes(c.Scopes), c.Level, c.roleID(),
		c.Asks.BeforeSend, c.Asks.BeforeSubscribe, db.Now(), c.ExpiresAt).Error
	if db.IsDuplicate(err) {
		return fault.New(fault.Duplicate, "This key has been made already, and is shown only once. If you did not copy it, rotate it.")
	}
	return err
}

// issue gives a key a new secret and audits that as action.
func issue(r *roster.Roster, id uuid.UUID, action string) (Issued, error) {
	token := keyPrefix.New()
	err := r.Tx.Exec(`INSERT INTO credential_secrets (workspace_id, credential_id, hash, hint, issued_to, created_at) VALUES (?, ?, ?, ?, ?, ?)`,
		r.Actor.Workspace.ID, id, secret.Hash(token), keyPrefix.Hint(token), db.NullID(r.Actor.Member.ID), db.Now()).Error
	if err != nil {
		return Issued{}, fmt.Errorf("store a secret: %w", err)
	}
	c, err := find(r, id)
	if err != nil {
		return Issued{}, err
	}
	return Issued{Credential: c, Token: token}, r.AuditDetails(action, keyDetails(c), c.Ref(), c.Member.Ref())
}

func expiry(policy access.Policy, lifetime time.Duration) (at *time.Time, err error) {
	switch longest := time.Duration(policy.MaxKeyDays) * Day; {
	case longest > 0 && (lifetime > longest || lifetime == Forever):
		err = fault.New(fault.ValueInvalid, "The workspace's policy lets a key last at most %s.", days(policy.MaxKeyDays)).On("lifetime")
	case lifetime > 0:
		at = new(db.Now().Add(lifetime))
	case lifetime != Forever:
		err = fault.New(fault.ValueInvalid, "A key cannot expire in the past.").On("lifetime")
	}
	return at, err
}
