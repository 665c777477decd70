package mailbox

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/google"
)

const (
	// sessionLifetime is that of an access token.
	sessionLifetime    = time.Hour
	identitiesLifetime = 10 * time.Minute
)

// session is what a replica remembers of one grant between requests.
type session struct {
	account    *google.Account
	identities atomic.Pointer[knownIdentities]
}

type sessionKey struct {
	mailbox   uuid.UUID
	grantedAt int64
}

func (l link) sessionKey() sessionKey { return sessionKey{l.ID, l.GrantedAt.UnixMicro()} }

func (s *Service) sessionOf(l link) (*session, error) {
	return s.sessions.get(l.sessionKey(), func() (*session, error) {
		token, err := s.openToken(l.ID, l.SealedToken)
		if err != nil {
			return nil, Unreadable.refusal(l.Address)
		}
		return &session{account: s.config.Google.Open(google.Grant{RefreshToken: token})}, nil
	})
}

// Identities are the addresses that a mailbox's owner sends from.
type Identities []backend.SendAs

// Find returns the identity with an address.
func (ids Identities) Find(address string) (backend.SendAs, bool) {
	i := slices.IndexFunc(ids, func(id backend.SendAs) bool { return strings.EqualFold(id.Address, address) })
	if i < 0 {
		return backend.SendAs{}, false
	}
	return ids[i], true
}

// Owns reports whether an address is the owner's.
func (ids Identities) Owns(address string) bool {
	_, ok := ids.Find(address)
	return ok
}

// Default returns the identity that Gmail puts on a new message.
func (ids Identities) Default() backend.SendAs {
	return ids[max(slices.IndexFunc(ids, func(id backend.SendAs) bool { return id.Default }), 0)]
}

type knownIdentities struct {
	list Identities
	at   time.Time
}

// Identities returns the owner's addresses, the mailbox's own among them, as of at most ten minutes ago.
// The list is shared, so do not change it.
func (m *Mailbox) Identities(ctx context.Context) (Identities, error) {
	if known := m.session.identities.Load(); known != nil && m.gate.now().Sub(known.at) < identitiesLifetime {
		return known.list, nil
	}
	return m.FreshIdentities(ctx)
}

// FreshIdentities is Identities as of now. Ask it before refusing an alias, which may be new.
func (m *Mailbox) FreshIdentities(ctx context.Context) (Identities, error) {
	listed, err := m.ListSendAs(ctx)
	if err != nil {
		return nil, err
	}
	list := Identities(listed)
	if !list.Owns(m.Address) {
		list = slices.Insert(list, 0, backend.SendAs{Address: m.Address})
	}
	m.session.identities.Store(&knownIdentities{list: list, at: m.gate.now()})
	return list, nil
}

// memo holds one value for each key, and forgets it after sessionLifetime.
type memo[K comparable, V any] struct {
	*expirable.LRU[K, V]

	creating sync.Mutex
}

func newMemo[K comparable, V any]() *memo[K, V] {
	return &memo[K, V]{LRU: expirable.NewLRU[K, V](0, nil, sessionLifetime)}
}

func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	m.creating.Lock()
	defer m.creating.Unlock()
	if value, ok := m.Get(key); ok {
		return value, nil
	}
	value, err := create()
	if err == nil {
		m.Add(key, value)
	}
	return value, err
}
