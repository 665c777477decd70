package db

import (
	"context"
	"sync"

	"github.com/google/uuid"
)

// shares keeps a quarter of the pool out of any one workspace's reach, so that its slow queries hold up only itself.
type shares struct {
	most int

	mu    sync.Mutex
	inUse map[uuid.UUID]*share
}

type share struct {
	places chan struct{}
	users  int // those who hold a place or wait for one
}

func newShares(poolSize int) *shares {
	return &shares{most: poolSize - poolSize/4, inUse: map[uuid.UUID]*share{}}
}

// within runs fn once workspace has room for another connection.
func (s *shares) within(ctx context.Context, workspace uuid.UUID, fn func() error) error {
	its := s.count(workspace, 1)
	defer s.count(workspace, -1)
	select {
	case its.places <- struct{}{}:
		defer func() { <-its.places }()
		return fn()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *shares) count(workspace uuid.UUID, change int) *share {
	s.mu.Lock()
	defer s.mu.Unlock()
	its := s.inUse[workspace]
	if its == nil {
		its = &share{places: make(chan struct{}, s.most)}
		s.inUse[workspace] = its
	}
	if its.users += change; its.users == 0 {
		delete(s.inUse, workspace)
	}
	return its
}
