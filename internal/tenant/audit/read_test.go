package audit_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

func passes(f audit.Filter, e audit.Entry) bool {
	return (f.Member == nil || *f.Member == e.Member) && (f.Credential == nil || *f.Credential == e.Credential) &&
		(f.Tool == nil || *f.Tool == e.Tool) && (f.Outcome == "" || f.Outcome == e.Outcome) &&
		!e.At.Before(f.FirstDay) && (f.LastDay.IsZero() || e.At.Before(f.LastDay.AddDate(0, 0, 1)))
}

func countDays(f audit.Filter, entries []audit.Entry) (days []audit.Day) {
	for date := f.FirstDay; !date.After(f.LastDay); date = date.AddDate(0, 0, 1) {
		day := audit.Day{Date: date}
		for _, e := range entries {
			if passes(f, e) && e.At.Truncate(24*time.Hour).Equal(date) && (e.Tool != "" || e.Outcome == audit.Refused) {
				if day.Calls++; e.Outcome == audit.Refused {
					day.Refusals++
				}
			}
		}
		days = append(days, day)
	}
	return days
}

func TestEveryMixOfFiltersAgreesWithAPlainModel(t *testing.T) {
	t.Parallel()
	f := setup(t)
	random := rand.New(rand.NewPCG(1, 2))
	ids := []uuid.UUID{uuid.Nil, {1}, {2}}
	tools, outcomes := []string{"", "read", "write"}, []audit.Outcome{audit.OK, audit.Refused, audit.Failed}
	entries := make([]audit.Entry, 2100) // more than one batch of Each
	for i := range entries {
		entries[i] = audit.Entry{
			// On both sides of each midnight, and many in one millisecond.
			At:     today().Add(-time.Duration(1+random.IntN(40))*6*time.Hour - time.Duration(random.IntN(2))*time.Millisecond),
			Member: ids[random.IntN(3)], Credential: ids[random.IntN(3)], Tool: tools[random.IntN(3)], Outcome: outcomes[random.IntN(3)],
		}
	}
	f.check(audit.Backdate(t.Context(), f.DB, f.acme.Workspace.ID, entries))
	f.check(audit.Backdate(t.Context(), f.DB, f.globex.Workspace.ID, entries[:200]))
	f.check(audit.Tally(t.Context(), f.DB))
	stored := f.all(f.acme, audit.Filter{})
	if len(stored) != len(entries) || !slices.IsSortedFunc(stored, func(a, b audit.Entry) int { return b.At.Compare(a.At) }) {
		t.Fatalf("read %d entries of %d, or out of order", len(stored), len(entries))
	}

	sameID := func(a, b audit.Entry) bool { return a.ID == b.ID }
	for mix := range 32 {
		var filter audit.Filter
		for bit, set := range []func(){
			func() { filter.Member = &ids[random.IntN(3)] },
			func() { filter.Credential = &ids[random.IntN(3)] },
			func() { filter.Tool = &tools[random.IntN(3)] },
			func() { filter.Outcome = outcomes[random.IntN(3)] },
			func() { filter.FirstDay, filter.LastDay = today().AddDate(0, 0, -7), today().AddDate(0, 0, -3) },
		} {
			if mix>>bit&1 == 1 {
				set()
			}
		}
		want := slices.DeleteFunc(slices.Clone(stored), func(e audit.Entry) bool { return !passes(filter, e) })
		if !slices.EqualFunc(f.all(f.acme, filter), want, sameID) {
			t.Errorf("mix %05b: Each differs", mix)
		}
		before := uuid.Nil
		for page := range slices.Chunk(want[:min(len(want), 21)], 7) { // fewer than there are series
			got, err := f.reader(f.acme).Page(t.Context(), filter, before, 7)
			if err != nil || !slices.EqualFunc(got, page, sameID) {
				t.Fatalf("mix %05b: the page before %s differs (%v)", mix, before, err)
			}
			before = got[len(got)-1].ID
		}
		filter.FirstDay, filter.LastDay = today().AddDate(0, 0, -8), today().AddDate(0, 0, -2)
		days, err := f.reader(f.acme).Days(t.Context(), filter)
		if diff := cmp.Diff(countDays(filter, entries), days); err != nil || diff != "" {
			t.Errorf("mix %05b: %v %s", mix, err, diff)
		}
	}
}

// fill adds n calls to each workspace, a millisecond apart, from a time on.
func (f *fixture) fill(from time.Time, n int) {
	f.t.Helper()
	f.Exec(`
		INSERT INTO audit_entries
		SELECT w.id, (lpad(to_hex(ms), 12, '0') || '70008000000000000000')::uuid, to_timestamp(ms / 1000.0), w.id, w.id, 'read', '', '{}', '{}', 'ok', '', 0
		FROM workspaces w, generate_series(?::bigint, ?::bigint) ms`, from.UnixMilli(), from.UnixMilli()+int64(n)-1)
}

func (f *fixture) number(query string) (n int) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw(query).Scan(&n).Error }))
	return n
}

func (f *fixture) charted() (calls int64) {
	f.t.Helper()
	days, err := f.reader(f.acme).Days(f.t.Context(), audit.Filter{FirstDay: today().AddDate(0, 0, -400), LastDay: today()})
	f.check(err)
	for _, day := range days {
		calls += day.Calls
	}
	return calls
}

func TestCountsAreExactBeforeDuringAndAfterTallying(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const settled, recent = 10_500, 3 // more than one batch
	f.fill(time.Now().Add(-48*time.Hour), settled)
	f.fill(time.Now().Add(-time.Second), recent)

	tallied := make(chan error)
	for range 2 {
		go func() { tallied <- audit.Tally(t.Context(), f.DB) }()
	}
	for range 2 {
		if got := f.charted(); got != settled+recent {
			t.Errorf("charted %d calls, want %d", got, settled+recent)
		}
		f.check(<-tallied)
	}
	if got, stored := f.charted(), f.number(`SELECT sum(entries) FROM audit_tallies`); got != settled+recent || stored != 2*settled {
		t.Errorf("charted %d calls and tallied %d, want %d and %d", got, stored, settled+recent, 2*settled)
	}
}

func TestTallyWaitsForAnEntryThatCommitsLate(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, _ := audit.Begin(t.Context(), "write")
	f.check(f.DB.Tenant(ctx, f.acme.Workspace.ID, func(tx *db.Tx) error {
		f.check(audit.Append(tx, f.acme, audit.Change{Action: "slow.change"}))
		f.fill(time.Now().Add(time.Millisecond), 1) // a later entry, which commits first
		if got := f.charted(); got != 1 {
			t.Errorf("charted %d calls, want the committed one", got)
		}
		return audit.TallyWithin(t.Context(), f.DB, 0)
	}))
	f.check(audit.TallyWithin(t.Context(), f.DB, 0))
	if got := f.charted(); got != 2 {
		t.Errorf("charted %d calls, want both", got)
	}
}

func TestSweepKeepsEachWorkspacesOwnWholeDays(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.fill(today().AddDate(0, 0, -audit.DefaultRetention).Add(-2*time.Millisecond), 3)
	f.fill(today().AddDate(0, 0, -30).Add(-10_500*time.Millisecond), 10_504) // more than one batch, and four to keep
	f.check(f.DB.Tenant(t.Context(), f.acme.Workspace.ID, func(tx *db.Tx) error { return audit.SetRetention(tx, 30) }))
	f.check(audit.Tally(t.Context(), f.DB))

	f.check(audit.Sweep(t.Context(), f.DB))
	if acme, globex := len(f.all(f.acme, audit.Filter{})), len(f.all(f.globex, audit.Filter{})); acme != 4 || globex != 10_505 || f.charted() != 4 {
		t.Errorf("kept %d and %d entries and charted %d, want 4, 10505 and 4", acme, globex, f.charted())
	}
}
