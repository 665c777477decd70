package record_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// assistant returns a key that may do anything, and the undoing of all that it does.
func (f *fixture) assistant() (access.Principal, record.Undo) {
	p := f.Key(f.owner, access.WorkspaceRead, access.WorkspaceWrite, access.WorkspaceDelete)
	return p, record.Undo{Scope: record.Scope{Credential: p.Credential.ID, Since: time.Now().Add(-time.Hour)}}
}

func (f *fixture) preview(p access.Principal, request record.Undo) record.Reversal {
	f.t.Helper()
	preview, err := f.records.PreviewUndo(f.t.Context(), p, request)
	f.check(err)
	return preview
}

func (f *fixture) undo(p access.Principal, request record.Undo) record.Reversal {
	f.t.Helper()
	done, err := f.records.Undo(f.t.Context(), p, request, f.preview(p, request).Seal)
	f.check(err)
	return done
}

func (f *fixture) lastBatch() record.Undo {
	f.t.Helper()
	batches, err := f.records.Batches(f.t.Context(), f.owner, record.BatchQuery{Limit: 1})
	f.check(err)
	return record.Undo{Scope: record.Scope{Batch: batches[0].ID}}
}

func ofVersion(id ref.Ref, version int) record.Undo {
	return record.Undo{Scope: record.Scope{Record: id.ID, Version: version}}
}

// shown returns a record's values as text, in the order of its attributes.
func (f *fixture) shown(id ref.Ref) string {
	f.t.Helper()
	found, err := f.records.Find(f.t.Context(), f.owner, []uuid.UUID{id.ID})
	f.check(err)
	r := found[id.ID]
	var parts []string
	for _, a := range r.Object.Attributes {
		if text := r.Text(a); text != "" {
			parts = append(parts, text)
		}
	}
	if r.TrashedAt != nil {
		parts = append(parts, "(trash)")
	}
	return strings.Join(parts, "|")
}

func (f *fixture) expectShown(id ref.Ref, want string) {
	f.t.Helper()
	if got := f.shown(id); got != want {
		f.t.Errorf("the record is %q, want %q", got, want)
	}
}

func expectSnags(t *testing.T, preview record.Reversal, want ...string) {
	t.Helper()
	var got []string
	for _, step := range append(preview.Contested.First, preview.Blocked.First...) {
		if step.Snag != "" {
			got = append(got, fmt.Sprint(step.Title, " ", step.Move, ": ", step.Snag))
		}
		for _, field := range step.Fields {
			if field.Snag != "" {
				got = append(got, fmt.Sprint(step.Title, " ", field.Attribute.Name, ": ", field.Snag))
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func (f *fixture) told(p access.Principal, id ref.Ref, from, limit int) (lines []string) {
	f.t.Helper()
	history, err := f.records.History(f.t.Context(), p, id.ID, from, limit)
	f.check(err)
	for _, entry := range history.Entries {
		line := fmt.Sprintf("%d %s by %q via %q", entry.Version, entry.Move, entry.By.Member.Label, entry.By.Client)
		for _, d := range entry.Diffs {
			from, to := d.Sides()
			line += fmt.Sprintf(" %s:%s>%s", d.Attribute.Name, from.Text(d.Attribute), to.Text(d.Attribute))
		}
		lines = append(lines, line)
	}
	return lines
}

func TestHistoryTellsWhoChangedWhatWithinTheReadersRights(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key, _ := f.assistant()
	acme := f.create("companies", `{"name":"Acme"}`)
	ada := f.create("contacts", `{"name":"Ada","phone":"555 0100"}`)
	f.check(f.update(key, ada, `{"name":"Ada L","phone":null,"company":"Acme"}`))
	f.check(f.update(f.owner, ada, `{"company":null}`))
	f.trash(ada)

	all := []string{
		`4 trash by "owner" via ""`, `3  by "owner" via "" company:Acme>`,
		`2  by "owner" via "Test key" name:Ada>Ada L phone:555 0100> company:>Acme`, `1 create by "owner" via "" name:>Ada phone:>555 0100`,
	}
	if diff := cmp.Diff(all, append(f.told(f.owner, ada, 0, 2), f.told(f.owner, ada, 2, 5)...)); diff != "" {
		t.Error(diff)
	}
	narrow := f.MemberWith(f.owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read, access.Update}}})
	want := []string{`4 trash by "" via ""`, `2  by "" via "" name:Ada>Ada L phone:555 0100>`, `1 create by "" via "" name:>Ada phone:>555 0100`}
	if diff := cmp.Diff(want, f.told(narrow, ada, 0, 9)); diff != "" {
		t.Error(diff)
	}
	for p, id := range map[*access.Principal]ref.Ref{&narrow: acme, new(f.Workspace("globex")): ada} {
		_, err := f.records.History(t.Context(), *p, id.ID, 0, 9)
		wantCode(t, err, fault.NotFound)
		_, err = f.records.PreviewUndo(t.Context(), *p, ofVersion(id, 1))
		wantCode(t, err, fault.NotFound)
	}
	_, err := f.records.PreviewUndo(t.Context(), narrow, ofVersion(ada, 3))
	wantCode(t, err, fault.NotFound)
}

func TestUndoKeepsWhatOthersDidUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key, all := f.assistant()
	ada, bo := f.create("contacts", `{"name":"Ada","phone":"111"}`), f.create("contacts", `{"name":"Bo","phone":"111"}`)
	f.check(f.update(key, ada, `{"name":"Wrong","phone":"222"}`))
	f.check(f.update(key, bo, `{"phone":"222"}`))
	made := f.write(key, record.Write{Action: record.Create, Object: "companies", Items: items(`{"name":"Edited"}`, `{"name":"Linked"}`, `{"name":"Idle"}`)}).Records
	f.check(f.update(f.owner, ada, `{"phone":"333","company":"Linked"}`))
	f.check(f.update(f.owner, made[0].ID, `{"domain":"edited.example"}`))
	f.check(f.update(f.owner, bo, `{"phone":"333"}`))
	f.check(f.update(f.owner, bo, `{"phone":"222"}`))
	f.check(f.update(key, bo, `{"company":"Idle"}`))

	expectSnags(t, f.undo(f.owner, all), "Wrong phone: edited", "Bo phone: edited", "Edited trash: edited", "Linked trash: linked")
	f.expectShown(ada, "Ada|333|Linked")
	f.expectShown(bo, "Bo|222")
	f.expectShown(made[1].ID, "Linked")
	f.expectShown(made[2].ID, "Idle|(trash)")

	all.Overwrite = true
	f.undo(f.owner, all)
	f.expectShown(ada, "Ada|111|Linked")
	f.expectShown(made[0].ID, "Edited|edited.example|(trash)")
	if f.preview(f.owner, all).Possible() {
		t.Error("something is left to undo")
	}
	if got := f.Audited(f.owner); got[len(got)-1] != "record.undo" {
		t.Errorf("the log ends with %s", got[len(got)-1])
	}
}

func TestUndoAppliesOnlyWhatWasPreviewedAndOnlyOnce(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key, all := f.assistant()
	ada, bo := f.create("contacts", `{"name":"Ada"}`), f.create("contacts", `{"name":"Bo"}`)
	f.check(f.update(key, ada, `{"name":"Ada 2"}`))
	f.check(f.update(key, bo, `{"name":"Bo 2"}`))
	all.Overwrite = true
	stale := f.preview(f.owner, all)
	f.check(f.update(f.owner, bo, `{"name":"Bo 3"}`))

	_, err := f.records.Undo(t.Context(), f.owner, all, stale.Seal)
	wantCode(t, err, fault.StaleVersion)
	f.expectShown(ada, "Ada 2")

	fresh := f.preview(f.owner, all)
	f.check(f.update(f.owner, ada, `{"phone":"555"}`))
	click := func() error {
		_, err := f.records.Undo(t.Context(), f.owner, all, fresh.Seal)
		return err
	}
	if n := tenanttest.Race(t, click, click, click); n != 1 {
		t.Errorf("%d undos went through", n)
	}
	f.expectShown(ada, "Ada|555")
}

func TestUndoCopesWithWhatHasHappenedSince(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key, all := f.assistant()
	purged, trashed := f.create("companies", `{"name":"Purged"}`), f.create("companies", `{"name":"Trashed"}`)
	one := f.create("things", `{"name":"One","code":"a","company":"Purged","suppliers":["Purged","Trashed"]}`)
	two, three := f.create("things", `{"name":"Two","code":"b"}`), f.create("things", `{"name":"Three"}`)
	f.check(f.update(key, one, `{"code":"z","company":null,"suppliers":null}`))
	f.check(f.update(key, three, `{"text":"x"}`))
	_, err := f.records.Delete(t.Context(), key, two.String())
	f.check(err)
	f.create("things", `{"name":"Usurper","code":"A"}`)
	f.create("things", `{"name":"Usurper","code":"B"}`)
	for _, id := range []ref.Ref{purged, trashed, three} {
		f.trash(id)
	}
	f.Exec(`UPDATE records SET trashed_at = now() - interval '31 days' WHERE id = ?`, purged.ID)
	f.check(f.records.PurgeTrash(t.Context()))

	expectSnags(t, f.undo(f.owner, all), "Three text: in trash", "One code: taken", "One company: purged", "Two restore: taken")
	f.expectShown(one, "One|z|Trashed")
	f.expectShown(two, "Two|b|(trash)")
}

func TestUndoNeedsTheRightsOfTheSameEdits(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key, all := f.assistant()
	ada := f.create("contacts", `{"name":"Ada"}`)
	acme := f.write(key, record.Write{Action: record.Create, Object: "companies", Items: items(`{"name":"Acme"}`, `{"name":"Beta"}`)}).Records[0].ID
	companies := f.lastBatch()
	f.check(f.update(key, ada, `{"name":"Eve","company":"Acme"}`))

	member, viewer := f.Member(f.owner, access.MemberRole), f.Member(f.owner, access.ViewerRole)
	expectSnags(t, f.preview(member, companies), "Acme trash: denied", "Beta trash: denied")
	_, err := f.records.Undo(t.Context(), viewer, ofVersion(ada, 2), f.preview(viewer, ofVersion(ada, 2)).Seal)
	wantCode(t, err, fault.Conflict)
	_, err = f.records.PreviewUndo(t.Context(), member, all)
	wantCode(t, err, fault.NotFound)

	narrow := f.MemberWith(f.owner, access.Rights{
		Objects: map[string][]access.Action{"contacts": access.Actions()}, Permissions: []access.Permission{access.ManageAudit},
	})
	_, err = f.records.PreviewUndo(t.Context(), narrow, companies)
	wantCode(t, err, fault.NotFound)
	if done := f.undo(narrow, all); done.Total() != 1 || done.Blocked.Count != 0 || len(done.Clean.First[0].Fields) != 1 {
		t.Errorf("a reader of contacts alone was told %+v", done)
	}
	f.expectShown(ada, "Ada|Acme")
	f.expectShown(acme, "Acme")
}

func TestUndoingAnImportOfManyChunksHandsUniqueValuesBack(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const size = 1100
	rows := make([]string, size)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"name":"T%d","code":"c%d","parent":"T0","company":"Made"}`, i, i)
	}
	f.load(record.Import{Object: "things", CreateRelated: true}, rows...)
	imported := f.lastBatch()
	batches, err := f.records.Batches(t.Context(), f.owner, record.BatchQuery{Kinds: []record.BatchKind{record.ImportBatch}, Limit: 9})
	f.check(err)
	if len(batches) != 1 || batches[0].Parts[0].Tally != (record.Tally{Created: size}) || batches[0].Parts[1].Object.Name != "companies" {
		t.Fatalf("the list is %+v", batches)
	}

	// The first and the last swap their codes.
	key, all := f.assistant()
	ids := f.column(`SELECT id::text FROM records WHERE title IN ('T0', ?) ORDER BY id`, fmt.Sprint("T", size-1))
	first, last := ref.ToRecord(uuid.MustParse(ids[0])), ref.ToRecord(uuid.MustParse(ids[1]))
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"code":"c%d","text":"noise"}`, i)
	}
	_, err = f.records.Import(t.Context(), key, record.Import{Object: "things", Match: "code", Rows: func(yield func(record.ImportRow, error) bool) {
		for i, row := range rows {
			yield(record.ImportRow{Line: i, Data: values("%s", row)}, nil)
		}
	}})
	f.check(err)
	f.check(f.update(key, first, `{"code":"spare"}`))
	f.check(f.update(key, last, `{"code":"c0"}`))
	f.check(f.update(key, first, `{"code":"c%d"}`, size-1))
	if done := f.undo(f.owner, all); done.Updated != size || done.Clean.Count != size || len(done.Clean.First) != record.MaxSteps {
		t.Errorf("undid %+v, %d cleanly", done.Tally, done.Clean.Count)
	}
	f.expectShown(first, "T0|c0|Made|T0")

	f.check(f.update(f.owner, last, `{"text":"mine"}`))
	expectSnags(t, f.undo(f.owner, imported), "Made trash: linked", "T0 trash: linked", fmt.Sprint("T", size-1, " trash: edited"))
	if got := f.titles("things"); len(got) != 2 || len(f.search(f.owner, "T77")) != 0 {
		t.Errorf("%d records are left", len(got))
	}
	if done := f.undo(f.owner, f.lastBatch()); done.Restored != size-2 {
		t.Errorf("undoing the undo did %+v", done.Tally)
	}
}

func TestUndoAndMergeCopeWithAChangedSchema(t *testing.T) {
	t.Parallel()
	f, ctx := setup(t), t.Context()
	key, all := f.assistant()
	at := func(attribute string) record.Path { return record.Path{Object: "things", Attribute: attribute} }
	thing := f.create("things", `{"name":"One","text":"old","number":7,"status":"new","select":"a"}`)
	f.check(f.update(key, thing, `{"text":"wrong","number":8,"phone":"555","status":"done","select":"b"}`))
	f.check(f.records.RemoveAttribute(ctx, f.owner, at("text")))
	f.check(f.records.RemoveOption(ctx, f.owner, at("status"), "new", ""))
	f.check(f.records.RenameOption(ctx, f.owner, at("select"), "a", "alpha"))
	f.check(f.records.ConvertAttribute(ctx, f.owner, at("number"), record.Shape{Type: record.Text}))
	f.check(f.records.ChangeAttribute(ctx, f.owner, at("phone"), record.Settings{Label: "Phone", Required: true}))

	done := f.undo(f.owner, all)
	expectSnags(t, done, "One phone: required", "One status: invalid")
	f.expectShown(thing, "One|7|555|done|alpha")
	if !done.Blocked.First[0].Lost {
		t.Error("the removed attribute goes unmentioned")
	}
	if got, want := f.told(f.owner, thing, 2, 1)[0], `2  by "owner" via "Test key" number:7>8 phone:>555 status:new>done select:alpha>b`; got != want {
		t.Errorf("history tells %s, want %s", got, want)
	}

	// Links move even where they are out of sight, so that they are right when they come back.
	into, from := f.create("companies", `{"name":"Kept"}`), f.create("companies", `{"name":"Duplicate"}`)
	deal := f.create("deals", `{"name":"Deal","company":"Duplicate"}`)
	hidden := func(work func()) {
		f.check(f.records.RemoveObject(ctx, f.owner, "deals"))
		work()
		f.check(f.records.RestoreObject(ctx, f.owner, "deals"))
	}
	var merged record.Undo
	hidden(func() {
		var err error
		merged, err = f.merge(f.owner, into, from, nil)
		f.check(err)
	})
	f.expectShown(deal, "Deal|Kept")
	hidden(func() { f.undo(f.owner, merged) })
	f.expectShown(deal, "Deal|Duplicate")
}
