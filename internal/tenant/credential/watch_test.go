package credential_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

func (f fixture) runWatcher(database *db.DB) *credential.Watcher {
	watcher := credential.NewWatcher(database, slog.New(slog.DiscardHandler))
	var running sync.WaitGroup
	running.Go(func() { watcher.Run(f.tb.Context()) })
	f.tb.Cleanup(running.Wait)
	return watcher
}

// watchKey makes a key for member, and watches it times times.
func (f fixture) watchKey(watcher *credential.Watcher, member access.Principal, times int) (watches []*credential.Watch) {
	f.tb.Helper()
	key := f.issue(member, credential.NewKey{})
	for range times {
		watch, ok := watcher.Watch(key.Token, key.Principal(member.Workspace))
		if !ok {
			f.tb.Fatal("the watch was refused")
		}
		watches = append(watches, watch)
	}
	return watches
}

// awaitName waits until each watch reports that its workspace has the name.
func (f fixture) awaitName(name string, watches ...*credential.Watch) {
	f.tb.Helper()
	deadline := time.After(30 * time.Second) // less than the time after which a watcher looks unprompted
	for _, watch := range watches {
		for reported := ""; reported != name; {
			select {
			case p, open := <-watch.Principals():
				if reported = p.Workspace.Name; !open {
					f.tb.Fatal("the watch has ended")
				}
			case <-deadline:
				f.tb.Fatalf("a watch never reported %q", name)
			}
		}
	}
}

func TestOneChangeIsOneReadForAllItsWatchesAndNoOthers(t *testing.T) {
	t.Parallel()
	f := setup(t)
	own := dbtest.Open(t, f.url)
	_, pool := own.Drivers()
	watcher := f.runWatcher(own)
	var watches []*credential.Watch
	for range 20 {
		watches = append(watches, f.watchKey(watcher, f.owner, 10)...)
	}
	bystander := f.watchKey(watcher, f.Workspace("globex"), 1)[0]
	f.awaitName("globex", bystander)
	rename := func(name string) {
		f.Exec(`UPDATE workspaces SET name = ? WHERE slug = 'acme'`, name)
		f.awaitName(name, watches...)
	}
	// By the second of these the watcher is listening, and has finished with the new watches.
	rename("First")
	rename("Second")
	select {
	case <-bystander.Principals():
	default:
	}
	before := pool.Stat().AcquireCount()

	rename("Third")

	if reads := pool.Stat().AcquireCount() - before; reads != 1 {
		t.Errorf("%d reads for %d watches, want 1", reads, len(watches))
	}
	if len(bystander.Principals()) != 0 {
		t.Error("another workspace's token was read again")
	}
}

func TestChangeBeforeTheWatchBeganIsReported(t *testing.T) {
	t.Parallel()
	f := setup(t)
	watcher := f.runWatcher(f.DB)
	earlier := f.watchKey(watcher, f.owner, 1)
	for _, name := range []string{"First", "Second"} {
		f.Exec(`UPDATE workspaces SET name = ?`, name)
		f.awaitName(name, earlier...)
	}

	f.awaitName("Second", f.watchKey(watcher, f.owner, 1)...)
}

func TestStoppedWatchFreesItsPlace(t *testing.T) {
	t.Parallel()
	watcher := credential.NewWatcher(nil, nil)
	var last *credential.Watch
	for range credential.MaxWatches {
		last, _ = watcher.Watch("a token", access.Principal{})
	}
	_, whenFull := watcher.Watch("a token", access.Principal{})
	last.Stop()
	last.Stop()
	_, afterwards := watcher.Watch("a token", access.Principal{})
	_, oneMore := watcher.Watch("a token", access.Principal{})

	if whenFull || !afterwards || oneMore {
		t.Errorf("admitted when full: %t, after a stop: %t, and then again: %t", whenFull, afterwards, oneMore)
	}
}

func TestUseAndHousekeepingAreNotAnnounced(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	used, revoked := f.issue(f.owner, credential.NewKey{}), f.issue(f.owner, credential.NewKey{})
	lapsed := f.issue(f.owner, credential.NewKey{})
	f.Exec(`UPDATE credential_secrets SET expires_at = now() WHERE credential_id = ?`, lapsed.ID)
	listener, err := pgx.Connect(ctx, f.url)
	expect(t, "connect", err, "")
	defer listener.Close(ctx)
	_, err = listener.Exec(ctx, `LISTEN access_changed`)
	expect(t, "listen", err, "")

	_, err = f.Credentials.Authenticate(ctx, used.Token)
	expect(t, "authenticate", err, "")
	f.Exec(`UPDATE workspaces SET schema_version = schema_version + 1`)
	f.Exec(`DELETE FROM credential_secrets WHERE credential_id = ?`, lapsed.ID)
	expect(t, "revoke", f.Credentials.Revoke(ctx, f.owner, revoked.ID), "")

	if first, err := listener.WaitForNotification(ctx); err != nil || first.Payload != revoked.ID.String() {
		t.Errorf("the first announcement is %+v (error: %v), want the revocation", first, err)
	}
}
