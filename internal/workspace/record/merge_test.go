package record_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

func (f *fixture) merge(p access.Principal, into, from ref.Ref, picks map[string]record.Pick) (record.Undo, error) {
	batch, err := f.records.Merge(f.t.Context(), p, record.Merge{
		Into: into.ID, From: from.ID, IntoVersion: f.get(into).Version, FromVersion: f.get(from).Version, Picks: picks,
	})
	return record.Undo{Scope: record.Scope{Batch: batch}}, err
}

// shelf is an Attachment that notes its calls.
type shelf struct {
	calls   []string
	failure error
}

func (s *shelf) Merge(*db.Tx, access.Principal, uuid.UUID, uuid.UUID) (jsontext.Value, error) {
	s.calls = append(s.calls, "merge")
	return jsontext.Value(`"receipt"`), s.failure
}

func (s *shelf) Unmerge(_ *db.Tx, _ access.Principal, _, _ uuid.UUID, receipt jsontext.Value) error {
	s.calls = append(s.calls, "unmerge "+string(receipt))
	return nil
}

func (s *shelf) Purge(*db.Tx, uuid.UUID, []uuid.UUID) error {
	s.calls = append(s.calls, "purge")
	return nil
}

func TestMergeMovesValuesLinksAndAttachmentsAndCanBeUndone(t *testing.T) {
	t.Parallel()
	f := setup(t)
	attachment := &shelf{failure: errors.New("broken")}
	f.records.Attach("shelf", attachment)
	into := f.create("companies", `{"name":"Acme","domain":"old.example","notes":"One."}`)
	from := f.create("companies", `{"name":"ACME Inc","domain":"acme.example","notes":"Two."}`)
	ada, bo := f.create("contacts", `{"name":"Ada","company":"ACME Inc"}`), f.create("contacts", `{"name":"Bo","company":"ACME Inc"}`)
	thing := f.create("things", `{"name":"Thing","company":"ACME Inc","suppliers":["ACME Inc","Acme"]}`)
	f.trash(bo)
	// This role sees none of the records that link to the two.
	p := f.MemberWith(f.owner, access.Rights{Objects: map[string][]access.Action{"companies": access.Actions()}})
	picks := map[string]record.Pick{"domain": record.PickFrom}

	if _, err := f.merge(p, into, from, picks); err == nil {
		t.Fatal("the merge outlived its attachment's failure")
	}
	f.expectShown(ada, "Ada|ACME Inc")
	attachment.failure = nil
	merged, err := f.merge(p, into, from, picks)
	f.check(err)
	f.expectShown(into, "Acme|acme.example|One.\n\nTwo.")
	f.expectShown(from, "ACME Inc|acme.example|Two.|(trash)")
	f.expectShown(bo, "Bo|Acme|(trash)")
	f.expectShown(thing, "Thing|Acme|Acme")

	reader := f.MemberWith(f.owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read}}})
	if batches, err := f.records.Batches(t.Context(), reader, record.BatchQuery{Limit: 9}); err != nil || len(batches) > 0 {
		t.Errorf("a reader of contacts alone sees %+v (%v)", batches, err)
	}
	if got := f.preview(f.owner, ofVersion(ada, 2)); got.Scope != merged.Scope {
		t.Errorf("a part of the merge can be undone alone: %+v", got.Scope)
	}
	if done := f.undo(p, merged); done.Tally != (record.Tally{Updated: 1, Restored: 1}) {
		t.Errorf("the undo tells of %+v", done.Tally)
	}
	f.expectShown(into, "Acme|old.example|One.")
	f.expectShown(from, "ACME Inc|acme.example|Two.")
	f.expectShown(bo, "Bo|ACME Inc|(trash)")
	f.expectShown(thing, "Thing|ACME Inc|ACME Inc, Acme")
	if f.preview(p, merged).Possible() || f.preview(p, f.lastBatch()).Possible() {
		t.Error("the merge, or its undoing, can be undone again")
	}
	if diff := cmp.Diff([]string{"merge", "merge", `unmerge "receipt"`}, attachment.calls); diff != "" {
		t.Error(diff)
	}
}

func TestMergeRefusals(t *testing.T) {
	t.Parallel()
	f := setup(t)
	long := strings.Repeat("x", record.MaxLongTextBytes/2)
	into, from := f.create("things", `{"name":"A","more":"%s1"}`, long), f.create("things", `{"name":"B","code":"b","parent":"A","more":"%s2"}`, long)
	f.check(f.update(f.owner, into, `{"parent":"B"}`))
	try := func(p access.Principal, from ref.Ref, picks map[string]record.Pick, want fault.Code) {
		t.Helper()
		_, err := f.merge(p, into, from, picks)
		wantCode(t, err, want)
	}
	try(f.owner, into, nil, fault.ValueInvalid)
	try(f.owner, f.create("companies", `{"name":"Acme"}`), nil, fault.ValueInvalid)
	try(f.owner, from, map[string]record.Pick{"name": record.PickBoth}, fault.ValueInvalid)
	try(f.owner, from, nil, fault.TooLarge)
	try(f.Member(f.owner, access.MemberRole), from, nil, fault.AccessDenied)
	try(f.Workspace("globex"), from, nil, fault.NotFound)
	_, err := f.records.Merge(t.Context(), f.owner, record.Merge{Into: into.ID, From: from.ID, IntoVersion: 1, FromVersion: 1})
	wantCode(t, err, fault.StaleVersion)

	merged, err := f.merge(f.owner, into, from, map[string]record.Pick{"more": record.PickInto, "code": record.PickInto})
	f.check(err)
	f.expectShown(into, "A|"+long+"1")

	f.create("things", `{"name":"Usurper","code":"b"}`)
	_, err = f.records.Undo(t.Context(), f.owner, merged, f.preview(f.owner, merged).Seal)
	wantCode(t, err, fault.Conflict)
	f.expectShown(into, "A|"+long+"1")

	f.Exec(`UPDATE records SET trashed_at = now() - interval '31 days' WHERE id = ?`, from.ID)
	f.check(f.records.PurgeTrash(t.Context()))
	if got := f.preview(f.owner, merged).Obstacle; !strings.Contains(got, "deleted for good") {
		t.Errorf("after the purge the obstacle is %q", got)
	}
}
