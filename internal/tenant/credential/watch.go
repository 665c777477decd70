package credential

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// MaxWatches is the most watches that one credential has on one replica.
const MaxWatches = 32

const (
	// changesChannel carries the id of a credential, member or workspace. Triggers write to it.
	changesChannel = "access_changed"

	// restBetweenLooks lets a burst of changes gather into one look.
	restBetweenLooks = 50 * time.Millisecond
	retryAfter       = time.Second
	// lookAtAllEvery bounds the delay when notifications go missing with no error,
	// as they do on a connection that died silently, or behind a transaction pooler.
	lookAtAllEvery = time.Minute
)

// Watcher follows what tokens act as, for streams that outlive the request that authenticated them.
// However many there are, one goroutine reads for all, on one pooled connection at a time.
type Watcher struct {
	db   *db.DB
	log  *slog.Logger
	wake chan struct{}

	mu      sync.Mutex
	watches map[uuid.UUID][]*Watch // by credential
	changed map[uuid.UUID]bool     // the ids announced since the last look
	all     bool                   // whether anything may have changed
	stopped bool
}

// NewWatcher returns a Watcher, which reports nothing until it is run.
func NewWatcher(database *db.DB, log *slog.Logger) *Watcher {
	return &Watcher{db: database, log: log, wake: make(chan struct{}, 1), watches: map[uuid.UUID][]*Watch{}, changed: map[uuid.UUID]bool{}}
}

// Watch follows one token.
type Watch struct {
	watcher                       *Watcher
	token                         secret.Digest
	credential, member, workspace uuid.UUID

	// The rest is guarded by the watcher's lock.
	principals chan access.Principal
	expiry     *time.Timer
	stopped    bool
}

// Watch follows a token that has just authenticated as p. It refuses a credential that has MaxWatches.
func (w *Watcher) Watch(token string, p access.Principal) (watch *Watch, ok bool) {
	watch = &Watch{
		watcher: w, token: secret.Hash(token), principals: make(chan access.Principal, 1),
		credential: p.CredentialID(), member: p.Member.ID, workspace: p.Workspace.ID,
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.watches[watch.credential]) >= MaxWatches {
		return nil, false
	}
	w.watches[watch.credential] = append(w.watches[watch.credential], watch)
	// The timer asks for a look: first at once, since p may already be out of date, and then when the token is due to expire.
	watch.expiry = time.AfterFunc(0, func() { w.note(watch.credential) })
	if w.stopped {
		watch.stop()
	}
	return watch, true
}

// Principals gives what the token acts as whenever that may have changed; a slow reader gets
// only the latest. It is closed once the token no longer works, or the Watcher has stopped.
func (w *Watch) Principals() <-chan access.Principal { return w.principals }

// Stop ends the watch. A repeat does nothing.
func (w *Watch) Stop() {
	w.watcher.mu.Lock()
	defer w.watcher.mu.Unlock()
	w.stop()
}

func (w *Watch) stop() {
	if w.stopped {
		return
	}
	w.stopped = true
	w.expiry.Stop()
	close(w.principals)
	watches := w.watcher.watches
	if watches[w.credential] = slices.DeleteFunc(watches[w.credential], func(other *Watch) bool { return other == w }); len(watches[w.credential]) == 0 {
		delete(watches, w.credential)
	}
}

func (w *Watch) report(found standing) {
	if w.stopped {
		return
	}
	select {
	case <-w.principals:
	default:
	}
	w.principals <- found.principal
	w.expiry.Reset(found.left)
}

// Run reports changes until ctx ends, and then ends every watch.
func (w *Watcher) Run(ctx context.Context) {
	var listening sync.WaitGroup
	defer listening.Wait()
	defer w.stop()
	listening.Go(func() {
		w.db.Listen(ctx, w.log, db.Subscriber{Channel: changesChannel, Notified: w.notified, Connected: w.noteAll})
	})

	for everyMinute := time.Tick(lookAtAllEvery); ctx.Err() == nil; {
		select {
		case <-w.wake:
			w.lookAndRest(ctx)
		case <-everyMinute:
			w.noteAll()
		case <-ctx.Done():
		}
	}
}

func (w *Watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	for _, watch := range slices.Concat(slices.Collect(maps.Values(w.watches))...) {
		watch.stop()
	}
}

func (w *Watcher) notified(payload string) {
	if id, err := uuid.Parse(payload); err == nil {
		w.note(id)
	}
}

func (w *Watcher) note(id uuid.UUID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed[id] = true
	w.rouse()
}

func (w *Watcher) noteAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = true
	w.rouse()
}

func (w *Watcher) rouse() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// lookAndRest ends no watch on a failure: an outage is no reason for a client to doubt its token.
func (w *Watcher) lookAndRest(ctx context.Context) {
	rest := restBetweenLooks
	if err := w.look(ctx); err != nil && ctx.Err() == nil {
		w.log.WarnContext(ctx, "could not check the open streams", "error", err)
		w.noteAll()
		rest = retryAfter
	}
	select {
	case <-time.After(rest):
	case <-ctx.Done():
	}
}

func (w *Watcher) look(ctx context.Context) error {
	due := w.takeDue()
	for tokens := range slices.Chunk(slices.Collect(maps.Keys(due)), tokensPerRead) {
		standings, err := readStandings(ctx, w.db, tokens)
		if err != nil {
			return err
		}
		w.mu.Lock()
		for _, token := range tokens {
			for _, watch := range due[token] {
				if found, works := standings[token]; works {
					watch.report(found)
				} else {
					watch.stop()
				}
			}
		}
		w.mu.Unlock()
	}
	return nil
}

// takeDue returns the watches that the changes so far may bear on, by token.
func (w *Watcher) takeDue() map[secret.Digest][]*Watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	due := map[secret.Digest][]*Watch{}
	for _, watches := range w.watches {
		for _, watch := range watches {
			if w.all || w.changed[watch.credential] || w.changed[watch.member] || w.changed[watch.workspace] {
				due[watch.token] = append(due[watch.token], watch)
			}
		}
	}
	w.all = false
	clear(w.changed)
	return due
}
