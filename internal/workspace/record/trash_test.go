package record_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

func (f *fixture) restore(id ref.Ref) error {
	_, err := f.records.Write(f.t.Context(), f.owner, record.Write{Action: record.Restore, Items: []record.Item{{Ref: id.String()}}})
	return err
}

func TestTheTrashHidesARecordAndFreesItsUniqueValues(t *testing.T) {
	t.Parallel()
	f := setup(t)
	acme := f.create("companies", `{"name":"Acme","domain":"acme.example"}`)
	ada := f.create("contacts", `{"name":"Ada","company":"Acme"}`)
	bo := f.create("contacts", `{"name":"Bo"}`)
	f.trash(acme)

	_, err := f.records.Get(t.Context(), f.owner, acme.ID)
	wantCode(t, err, fault.NotFound)
	wantCode(t, f.update(f.owner, acme, `{"name":"Changed"}`), fault.NotFound)
	wantCode(t, f.update(f.owner, bo, `{"company":%q}`, acme), fault.NotFound)
	wantCode(t, f.update(f.owner, ada, `{"company":%q,"phone":"555 0100"}`, acme), "")
	trash, err := f.records.Query(t.Context(), f.owner, record.Query{Object: "companies", Trashed: true})
	f.check(err)
	if got := f.search(f.owner, "acme"); trash.Total != 1 || len(got)+len(f.titles("companies")) != 0 {
		t.Errorf("the trash holds %d, search finds %v and query %v", trash.Total, got, f.titles("companies"))
	}
	if r := f.get(ada); !r.Links(r.Object.Attribute("company"))[0].Trashed {
		t.Errorf("the link is not marked: %s", r.Values["company"])
	}

	usurper := f.create("companies", `{"name":"Usurper","domain":"ACME.example"}`)
	wantCode(t, f.restore(acme), fault.Duplicate)
	f.trash(usurper)
	wantCode(t, f.restore(acme), "")
	if diff := cmp.Diff([]string{"Acme"}, f.search(f.owner, "acme")); diff != "" {
		t.Error(diff)
	}
}

func TestPurgeErasesExpiredRecordsAndTheLinksToThem(t *testing.T) {
	t.Parallel()
	f := setup(t)
	expired, recent := f.create("companies", `{"name":"Expired"}`), f.create("companies", `{"name":"Recent"}`)
	thing := f.create("things", `{"name":"One","company":"Expired","suppliers":["Expired","Recent"]}`)
	f.trash(expired)
	f.trash(recent)
	f.Exec(`UPDATE records SET trashed_at = now() - CASE id WHEN ? THEN interval '31 days' ELSE interval '29 days' END WHERE trashed_at IS NOT NULL`, expired.ID)

	f.check(f.records.PurgeTrash(t.Context()))

	wantCode(t, f.restore(expired), fault.NotFound)
	wantCode(t, f.restore(recent), "")
	want := `{"name":"One","suppliers":[{"id":"` + recent.String() + `","label":"Recent"}]}`
	if got := canonical(f.get(thing).Values); got != want || len(f.titles("things", rule("company", record.IsEmpty, ""))) != 1 {
		t.Errorf("the linking record holds %s, want %s", got, want)
	}
	if left := f.column(`SELECT action FROM record_changes WHERE record_id = ?`, expired.ID); len(left) > 0 {
		t.Errorf("its history is still there: %v", left)
	}
}
