// Package share keeps any one owner from taking all of a pool.
package share

import (
	"context"
	"sync"

	"github.com/google/uuid"
)

// Shares gives each owner the same number of places.
type Shares struct {
	most int

	mu    sync.Mutex
	inUse map[uuid.UUID]*share
}

type share struct {
	places chan struct{}
	users  int // those who hold a place or wait for one
}

// New returns Shares of most places each.
func New(most int) *Shares { return &Shares{most: most, inUse: map[uuid.UUID]*share{}} }

// Within runs fn once owner has a place free.
func (s *Shares) Within(ctx context.Context, owner uuid.UUID, fn func() error) error {
	its := s.count(owner, 1)
	defer s.count(owner, -1)
	select {
	case its.places <- struct{}{}:
		defer func() { <-its.places }()
		return fn()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Shares) count(owner uuid.UUID, change int) *share {
	s.mu.Lock()
	defer s.mu.Unlock()
	its := s.inUse[owner]
	if its == nil {
		its = &share{places: make(chan struct{}, s.most)}
		s.inUse[owner] = its
	}
	if its.users += change; its.users == 0 {
		delete(s.inUse, owner)
	}
	return its
}
