package audit

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const flushTimeout = 10 * time.Second

// Log stores the rows of calls that changed nothing. Calls that end while a
// commit is in flight share the next one, so a busy server pays for one flush
// to disk per group, and an idle one waits for nobody.
type Log struct {
	db *db.DB

	flushing sync.Mutex // held for the length of a commit
	mu       sync.Mutex
	open     *group
}

type group struct {
	entries []entry
	stored  chan struct{}
	err     error
}

// NewLog returns a Log that writes to database.
func NewLog(database *db.DB) *Log { return &Log{db: database} }

// Finish ends call with the error that it returned, and comes back once the call's
// row is committed. If that fails, the caller must withhold the result.
func (l *Log) Finish(ctx context.Context, p access.Principal, call *Call, callErr error) error {
	if call.recorded {
		return nil
	}
	g, leads := l.join(call.entry(p, callErr))
	if leads {
		l.flush(ctx, g)
	}
	<-g.stored
	return g.err
}

func (l *Log) join(e entry) (g *group, leads bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if leads = l.open == nil; leads {
		l.open = &group{stored: make(chan struct{})}
	}
	l.open.entries = append(l.open.entries, e)
	return l.open, leads
}

func (l *Log) flush(ctx context.Context, g *group) {
	defer close(g.stored)
	l.flushing.Lock()
	defer l.flushing.Unlock()

	l.mu.Lock()
	l.open = nil
	l.mu.Unlock()

	// A caller that hangs up is still audited, and must not cancel the others' rows.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	// Unscoped, because a group spans workspaces.
	err := l.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		for _, e := range g.entries {
			e.queue(batch)
		}
	})
	if err != nil {
		g.err = fmt.Errorf("audit a call: %w", err)
	}
}
