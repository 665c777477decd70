package mailbox_test

import (
	"flag"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the same cases on every run, unless the command line names others
		panic(err)
	}
	dbtest.Main(m)
}

// world is a workspace whose owner has linked mara@example.com.
type world struct {
	*servertest.Gmail

	t     *testing.T
	owner servertest.User
	mara  *gmailsim.Account
}

func setup(t *testing.T, configure ...func(*server.Config)) world {
	t.Helper()
	s := servertest.StartGmail(t, configure...)
	owner := s.Workspace("acme")
	return world{Gmail: s, t: t, owner: owner, mara: s.Link(owner, "mara@example.com")}
}

func (w world) open(on *servertest.Gmail) *mailbox.Mailbox {
	w.t.Helper()
	return get(on.Mailboxes.Open(w.t.Context(), w.owner.Principal, access.GmailRead, ""))(w.t)
}

func (w world) deliver(n int) (ids []string) {
	for i := range n {
		ids = append(ids, w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: fmt.Sprint("Mail ", i), Text: "Hello"}).ID)
	}
	return ids
}

// fetchAll gets messages all at once, and counts those that the quota allowed.
func fetchAll(t *testing.T, box *mailbox.Mailbox, ids []string) int {
	var (
		fetched atomic.Int64
		calls   sync.WaitGroup
	)
	for _, id := range ids {
		calls.Go(func() {
			if _, err := box.GetMessage(t.Context(), id, backend.Minimal); err == nil {
				fetched.Add(1)
			} else if fault.CodeOf(err) != mailbox.QuotaExceeded {
				t.Errorf("get %s: %v", id, err)
			}
		})
	}
	calls.Wait()
	return int(fetched.Load())
}

func get[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func scan[T any](w world, query string) (value T) {
	w.t.Helper()
	check(w.t, w.DB.Unscoped(w.t.Context(), func(tx *db.Tx) error { return tx.Raw(query).Scan(&value).Error }))
	return value
}

// await returns once a job has made the query true.
func (w world) await(query string) {
	w.t.Helper()
	for tick, deadline := time.Tick(10*time.Millisecond), time.Now().Add(time.Minute); !scan[bool](w, query); <-tick {
		if time.Now().After(deadline) {
			w.t.Fatalf("still false: %s", query)
		}
	}
}
