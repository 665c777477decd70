package audit_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fixture is two workspaces with empty logs.
type fixture struct {
	*tenanttest.Fixture

	t            *testing.T
	acme, globex access.Principal
}

func setup(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, Fixture: tenanttest.New(t, dbtest.New(t), nil)}
	f.acme, f.globex = f.Workspace("acme"), f.Workspace("globex")
	f.Exec(`DELETE FROM audit_entries`)
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) reader(p access.Principal) audit.Reader {
	return audit.Reader{DB: f.DB, Workspace: p.Workspace.ID}
}

func (f *fixture) all(p access.Principal, filter audit.Filter) (all []audit.Entry) {
	f.t.Helper()
	f.check(f.reader(p).Each(f.t.Context(), filter, func(entries []audit.Entry) error {
		all = append(all, entries...)
		return nil
	}))
	return all
}

// expect compares the log of p's workspace with lines, oldest first.
func (f *fixture) expect(p access.Principal, lines ...string) {
	f.t.Helper()
	var got []string
	for _, e := range slices.Backward(f.all(p, audit.Filter{})) {
		got = append(got, fmt.Sprintf("%s|%s|%s|%s|%v", e.Tool, e.Action, e.Outcome, e.Code, e.Details))
	}
	if diff := cmp.Diff(lines, got); diff != "" {
		f.t.Error(diff)
	}
}

func today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

func TestACallHasOneEntryWhetherOrNotItsChangeCommits(t *testing.T) {
	t.Parallel()
	f := setup(t)
	log := audit.NewLog(f.DB)
	for _, ending := range []error{nil, fault.New(fault.Conflict, "No."), errors.New("broken")} {
		ctx, call := audit.Begin(t.Context(), "write")
		err := f.DB.Tenant(ctx, f.acme.Workspace.ID, func(tx *db.Tx) error {
			f.check(audit.Append(tx, f.acme, audit.Change{Action: "thing.move", Details: audit.Moved("level", "", "full")}))
			return ending
		})
		f.check(log.Finish(ctx, f.acme, call, err))
	}
	f.expect(f.acme, "write|thing.move|ok||[{level none full }]", "write||refused|CONFLICT|[]", "write||failed||[]")
	f.expect(f.globex)
}

func TestSimultaneousCallsAreAllStoredInTheirOwnWorkspaces(t *testing.T) {
	t.Parallel()
	f := setup(t)
	log := audit.NewLog(f.DB)
	var running sync.WaitGroup
	for i := range 90 {
		running.Go(func() {
			ctx, call := audit.Begin(t.Context(), "read")
			if err := log.Finish(ctx, []access.Principal{f.acme, f.acme, f.globex}[i%3], call, nil); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if acme, globex := len(f.all(f.acme, audit.Filter{})), len(f.all(f.globex, audit.Filter{})); acme != 60 || globex != 30 {
		t.Errorf("stored %d and %d, want 60 and 30", acme, globex)
	}
}

func TestRebuffsCannotFloodTheLogAndAreNotLostToAFailure(t *testing.T) {
	t.Parallel()
	f := setup(t)
	log, p := audit.NewLog(f.DB), f.acme
	p.Credential = &access.Credential{ID: uuid.New()}

	f.Exec(`ALTER TABLE audit_entries ADD CONSTRAINT broken CHECK (false)`)
	if log.Rebuff(t.Context(), p, audit.RateLimited) == nil {
		t.Fatal("a failure was not reported")
	}
	f.Exec(`ALTER TABLE audit_entries DROP CONSTRAINT broken`)
	for range 50 {
		f.check(log.Rebuff(t.Context(), p, audit.RateLimited))
		f.check(log.Rebuff(t.Context(), p, audit.CredentialRevoked))
	}
	codes := map[fault.Code]int{}
	for _, e := range f.all(p, audit.Filter{}) {
		codes[e.Code]++
	}
	for _, code := range []fault.Code{audit.RateLimited, audit.CredentialRevoked} {
		if n := codes[code]; n < 1 || n > 2 { // two if the hour turned
			t.Errorf("%d entries of %s", n, code)
		}
	}
}

func TestTenantsCannotRewriteHistory(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, statement := range []string{`UPDATE audit_entries SET code = ''`, `DELETE FROM audit_entries`, `DELETE FROM audit_tallies`} {
		if f.DB.Tenant(t.Context(), f.acme.Workspace.ID, func(tx *db.Tx) error { return tx.Exec(statement).Error }) == nil {
			t.Errorf("allowed: %s", statement)
		}
	}
}
