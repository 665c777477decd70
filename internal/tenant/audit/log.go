package audit

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	flushTimeout   = 10 * time.Second
	trackedRebuffs = 1 << 14
)

// Log stores the rows of calls that changed nothing. Calls that end while a
// commit is in flight share the next one, so a busy server pays for one flush
// to disk per group, and an idle one waits for nobody.
type Log struct {
	db       *db.DB
	rebuffed *lru.Cache[rebuff, struct{}]

	flushing sync.Mutex // held for the length of a commit
	mu       sync.Mutex
	open     *group
}

type group struct {
	entries []Entry
	stored  chan struct{}
	err     error
}

// NewLog returns a Log that writes to database.
func NewLog(database *db.DB) *Log {
	rebuffed, _ := lru.New[rebuff, struct{}](trackedRebuffs) // fails only for a size below 1
	return &Log{db: database, rebuffed: rebuffed}
}

// Finish ends call with the error that it returned, and comes back once the call's
// row is committed. If that fails, the caller must withhold the result.
func (l *Log) Finish(ctx context.Context, p access.Principal, call *Call, callErr error) error {
	if call.recorded {
		return nil
	}
	return l.store(ctx, call.entry(p, callErr))
}

type rebuff struct {
	credential uuid.UUID
	code       fault.Code
	hour       int64
}

// Rebuff records that a request with p's credential was turned away before it
// reached a tool. No rate limit stands before these, so a Log keeps only the
// first of each code and credential in an hour.
func (l *Log) Rebuff(ctx context.Context, p access.Principal, code fault.Code) error {
	key := rebuff{p.CredentialID(), code, time.Now().Truncate(time.Hour).Unix()}
	if seen, _ := l.rebuffed.ContainsOrAdd(key, struct{}{}); seen {
		return nil
	}
	e := newEntry(p)
	e.Outcome, e.Code = Refused, code
	err := l.store(ctx, e)
	if err != nil {
		l.rebuffed.Remove(key)
	}
	return err
}

func (l *Log) store(ctx context.Context, e Entry) error {
	g, leads := l.join(e)
	if leads {
		l.flush(ctx, g)
	}
	<-g.stored
	return g.err
}

func (l *Log) join(e Entry) (g *group, leads bool) {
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
