package record_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

func ofThings(attribute string) record.Path {
	return record.Path{Object: "things", Attribute: attribute}
}

func expectSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if canonical(got) != canonical(want) {
		t.Errorf("%s = %s, want %s", what, canonical(got), canonical(want))
	}
}

// expectBlocked checks that err names exactly the records with the given titles.
func expectBlocked(t *testing.T, err error, want ...string) {
	t.Helper()
	blocked, ok := errors.AsType[*record.BlockedError](err)
	if !ok {
		t.Fatalf("got %v, want a refusal that names %v", err, want)
	}
	var titles []string
	for _, r := range blocked.Records {
		titles = append(titles, r.Title)
	}
	slices.Sort(titles)
	expectSame(t, "the records in the way", titles, want)
	expectSame(t, "their number", blocked.Total, len(want))
}

func (f *fixture) valueOf(id ref.Ref, attribute string) string {
	f.t.Helper()
	return strings.ReplaceAll(string(f.get(id).Values[attribute]), " ", "")
}

func (f *fixture) hitsFor(text string) int {
	f.t.Helper()
	hits, err := f.records.Search(f.t.Context(), f.owner, record.Search{Text: text, Limit: 10})
	f.check(err)
	return len(hits)
}

func (f *fixture) outline(at record.Path) record.Outline {
	f.t.Helper()
	outline, err := f.records.Outline(f.t.Context(), f.owner, at)
	f.check(err)
	return outline
}

func (f *fixture) sortedBy(attribute string) (titles []string) {
	f.t.Helper()
	page, err := f.records.Query(f.t.Context(), f.owner, record.Query{Object: "things", Sorts: []record.Sort{{Attribute: attribute}}})
	f.check(err)
	for _, r := range page.Records {
		titles = append(titles, r.Title)
	}
	return titles
}

func (f *fixture) untrash(id ref.Ref) {
	f.t.Helper()
	f.write(f.owner, record.Write{Action: record.Restore, Items: []record.Item{{Ref: id.String()}}})
}

func TestAnAddedAttributeOfEveryShapeFindsOlderRecordsEmpty(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.create("things", `{"name":"old"}`)
	for _, shape := range record.Shapes() {
		a := record.Attribute{Name: "new_" + record.NameFor(shape.String()), Type: shape.Type, Format: shape.Format, Many: shape.Many}
		if a.Unique = shape.Format == record.Email; a.HasOptions() {
			a.Options = []string{"one"}
		} else if a.Type == record.Relation {
			a.Target = "deals"
		}
		f.check(f.records.AddAttribute(t.Context(), f.owner, "things", a))
		expectSame(t, a.Name+" is empty in", f.titles("things", rule(a.Name, record.IsEmpty, "")), []string{"old"})
	}
	expectSame(t, "unticked", f.titles("things", rule("new_checkbox", record.Is, "false")), []string{"old"})
	f.check(f.update(f.owner, id, `{"new_email":"a@acme.example","new_currency":"5 EUR"}`))
	expectSame(t, "found by amount", f.titles("things", rule("new_currency", record.GreaterThan, `"4 EUR"`)), []string{"old"})
	wantCode(t, f.update(f.owner, f.create("things", `{"name":"new"}`), `{"new_email":"A@acme.example"}`), fault.Duplicate)
	expectBlocked(t, f.records.AddAttribute(t.Context(), f.owner, "things", record.Attribute{Name: "must", Type: record.Text, Required: true}), "new", "old")
}

func TestALargeObjectGetsANewAttributesIndexFromTheJob(t *testing.T) {
	t.Parallel()
	f := setup(t)
	table := "o_" + strings.ReplaceAll(f.outline(record.Path{Object: "deals"}).ID.String(), "-", "")
	f.Exec(`INSERT INTO record_keys.`+table+` (workspace_id, id, trashed) SELECT ?, gen_random_uuid(), true FROM generate_series(1, ?::int)`, f.owner.Workspace.ID, record.LargeObject)
	f.Exec(`ANALYZE record_keys.` + table)
	indexes := func() int {
		return len(f.column(`SELECT indexname FROM pg_indexes WHERE indexname = ?`, table+"_a7_order"))
	}

	f.check(f.records.AddAttribute(t.Context(), f.owner, "deals", record.Attribute{Name: "seats", Type: record.Number}))
	expectSame(t, "indexes at once", indexes(), 0)
	expectSame(t, "jobs", f.column(`SELECT kind FROM river_job`), []string{record.IndexJob{}.Kind()})
	f.check(f.records.IndexLarge(t.Context()))
	expectSame(t, "indexes after the job", indexes(), 1)
}

func TestRequiredAndUniqueNameTheRecordsInTheWay(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create("things", `{"name":"a","text":"Same"}`)
	twin, empty := f.create("things", `{"name":"b","text":"same"}`), f.create("things", `{"name":"c"}`)
	f.trash(f.create("things", `{"name":"binned"}`))
	set := func(required, unique bool) error {
		return f.records.ChangeAttribute(t.Context(), f.owner, ofThings("text"), record.Settings{Label: "Words", Required: required, Unique: unique})
	}

	expectBlocked(t, set(false, true), "a", "b")
	expectBlocked(t, set(true, false), "c")
	expectSame(t, "the label after refusals", f.outline(ofThings("text")).Attribute.Label, "Text")
	f.check(f.update(f.owner, twin, `{"text":"other"}`))
	f.check(f.update(f.owner, empty, `{"text":"third"}`))
	f.check(set(true, true))
	wantCode(t, f.update(f.owner, twin, `{"text":"SAME"}`), fault.Duplicate)
	wantCode(t, f.update(f.owner, twin, `{"text":null}`), fault.ValueInvalid)
	f.check(set(false, false))
	wantCode(t, f.update(f.owner, twin, `{"text":"SAME"}`), "")
}

func TestARemovedAttributeShowsNowhereAndComesBackWhole(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, company := t.Context(), f.create("companies", `{"name":"Acme"}`)
	binned := f.create("things", `{"name":"binned","code":"zebra"}`)
	f.trash(binned)
	id := f.create("things", `{"name":"kept","code":"zebra","company":%q}`, company)
	f.check(f.records.RemoveAttribute(ctx, f.owner, ofThings("code")))
	f.check(f.records.RemoveAttribute(ctx, f.owner, ofThings("company")))

	expectSame(t, "hits", f.hitsFor("zebra"), 0)
	f.check(f.update(f.owner, id, `{"text":"later"}`))
	f.untrash(binned)
	expectSame(t, "hits after a write", f.hitsFor("zebra"), 0)
	expectSame(t, "values", f.get(id).Values, values(`{"name":"kept","text":"later"}`))
	_, err := f.records.Query(ctx, f.owner, record.Query{Object: "things", Sorts: []record.Sort{{Attribute: "code"}}})
	if fault.CodeOf(err) != fault.FilterInvalid || strings.Contains(err.Error(), "company") {
		t.Errorf("a sort on it gives %v", err)
	}
	wantCode(t, f.update(f.owner, id, `{"code":"x"}`), fault.ValueInvalid)
	wantCode(t, f.records.AddAttribute(ctx, f.owner, "things", record.Attribute{Name: "code", Type: record.Date}), fault.Duplicate)
	wantCode(t, f.records.RemoveAttribute(ctx, f.owner, ofThings("name")), fault.Immutable)

	_, err = f.records.RestoreAttribute(ctx, f.owner, ofThings("company"))
	f.check(err)
	lost, err := f.records.RestoreAttribute(ctx, f.owner, ofThings("code"))
	f.check(err)
	expectSame(t, "the rules lost", lost, []string{"unique"})
	expectSame(t, "its place", f.get(id).Object.Attributes[1].Name, "code")
	expectSame(t, "hits once restored", f.hitsFor("zebra"), 2)
	expectSame(t, "matches", f.titles("things", rule("code", record.Is, `"zebra"`), rule("company", record.Is, `"Acme"`)), []string{"kept"})
	expectSame(t, "the link", f.get(id).Text(f.get(id).Object.Attribute("company")), "Acme")

	f.check(f.records.RemoveAttribute(ctx, f.owner, ofThings("money")))
	f.check(f.records.AddAttribute(ctx, f.owner, "things", record.Attribute{Name: "money", Type: record.Number}))
	f.check(f.update(f.owner, id, `{"money":3}`))
}

func TestARemovedObjectKeepsItsRecordsAndHandsOnNoRights(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, id := t.Context(), f.create("deals", `{"name":"Zebra"}`)
	role := f.Role(f.owner, access.Rights{Objects: map[string][]access.Action{"things": {access.Read}, "deals": {access.Read}}})
	wantCode(t, f.records.RemoveObject(ctx, f.owner, "companies"), fault.Conflict)
	f.check(f.records.RemoveObject(ctx, f.owner, "deals"))
	f.check(f.records.RemoveObject(ctx, f.owner, "things"))

	_, err := f.records.Get(ctx, f.owner, id.ID)
	wantCode(t, err, fault.NotFound)
	wantCode(t, f.update(f.owner, id, `{"name":"x"}`), fault.NotFound)
	expectSame(t, "hits", f.hitsFor("zebra"), 0)
	wantCode(t, f.records.CreateObject(ctx, f.owner, record.Object{Name: "deals", Attributes: things.Attributes[:1]}), fault.Duplicate)
	f.check(f.records.CreateObject(ctx, f.owner, record.Object{Name: "things", Attributes: things.Attributes[:1]}))
	expectSame(t, "the role's objects", f.column(`SELECT jsonb_object_keys(rights -> 'objects') FROM roles WHERE name = ?`, role), []string{"deals"})

	f.check(f.records.RemoveAttribute(ctx, f.owner, record.Path{Object: "contacts", Attribute: "company"}))
	f.check(f.records.RemoveObject(ctx, f.owner, "companies"))
	wantCode(t, f.records.RestoreObject(ctx, f.owner, "deals"), fault.Conflict)
	_, err = f.records.RestoreAttribute(ctx, f.owner, record.Path{Object: "contacts", Attribute: "company"})
	wantCode(t, err, fault.Conflict)
	f.check(f.records.RestoreObject(ctx, f.owner, "companies"))
	f.check(f.records.RestoreObject(ctx, f.owner, "deals"))
	expectSame(t, "the record", f.get(id).Title, "Zebra")
	expectSame(t, "hits once restored", f.hitsFor("zebra"), 1)
}

func TestAPurgeReachesWhatIsRemoved(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx, company := t.Context(), f.create("companies", `{"name":"Acme"}`)
	thing, deal := f.create("things", `{"name":"t","company":"Acme"}`), f.create("deals", `{"name":"d","company":"Acme"}`)
	f.trash(company)
	f.trash(f.create("deals", `{"name":"binned"}`))
	f.check(f.records.RemoveAttribute(ctx, f.owner, ofThings("company")))
	f.check(f.records.RemoveObject(ctx, f.owner, "deals"))
	f.Exec(`UPDATE records SET trashed_at = trashed_at - interval '31 days'`)

	f.check(f.records.PurgeTrash(ctx))

	expectSame(t, "the records left", f.column(`SELECT title FROM records ORDER BY title`), []string{"d", "t"})
	f.check(f.records.RestoreObject(ctx, f.owner, "deals"))
	_, err := f.records.RestoreAttribute(ctx, f.owner, ofThings("company"))
	f.check(err)
	expectSame(t, "the links", f.valueOf(thing, "company")+f.valueOf(deal, "company"), "")
}

func TestOptionsAreRenamedAndReorderedEverywhere(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	first, second := f.create("things", `{"name":"a","status":"new","tags":["blue","red"]}`), f.create("things", `{"name":"b","status":"new","tags":["red"]}`)
	f.check(f.update(f.owner, second, `{"status":"done","tags":["green"]}`))
	query := record.Query{Object: "things", Sorts: []record.Sort{{Attribute: "status"}}, Limit: 1}
	page, err := f.records.Query(ctx, f.owner, query)
	f.check(err)
	query.Cursor, err = page.CursorAfter(1)
	f.check(err)
	f.trash(first)

	f.check(f.records.MoveOption(ctx, f.owner, ofThings("status"), "done", 0))
	f.check(f.records.MoveOption(ctx, f.owner, ofThings("tags"), "red", 2))
	f.check(f.records.RenameOption(ctx, f.owner, ofThings("status"), "new", "fresh"))
	f.check(f.records.RenameOption(ctx, f.owner, ofThings("tags"), "red", "crimson"))
	f.check(f.records.RenameOption(ctx, f.owner, ofThings("tags"), "green", "lime"))
	wantCode(t, f.records.RenameOption(ctx, f.owner, ofThings("tags"), "blue", "LIME"), fault.ValueInvalid)
	wantCode(t, f.records.AddOption(ctx, f.owner, ofThings("tags"), "Blue"), fault.ValueInvalid)
	wantCode(t, f.records.AddOption(ctx, f.owner, ofThings("text"), "one"), fault.ValueInvalid)

	expectSame(t, "hits", []int{f.hitsFor("green"), f.hitsFor("lime"), f.hitsFor("crimson")}, []int{0, 1, 0})
	expectSame(t, "counts", f.outline(ofThings("tags")).Chosen, []int{1, 1, 1})
	f.untrash(first)
	expectSame(t, "the order", f.sortedBy("status"), []string{"b", "a"})
	expectSame(t, "the tags", f.valueOf(first, "tags"), `["blue","crimson"]`)
	expectSame(t, "the version", f.get(second).Version, 2)
	expectSame(t, "history", f.column(`SELECT before::text FROM record_changes WHERE action = 'update'`), []string{`{"tags": ["crimson"], "status": "fresh"}`})
	_, err = f.records.Query(ctx, f.owner, query)
	wantCode(t, err, fault.ValueInvalid)
}

func TestARemovedOptionGoesBackToItsRecords(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	left, edited := f.create("things", `{"name":"a","status":"new","tags":["red","blue"]}`), f.create("things", `{"name":"b","status":"new","tags":["red"]}`)
	f.create("things", `{"name":"c","status":"done"}`)
	f.check(f.records.ChangeAttribute(ctx, f.owner, ofThings("status"), record.Settings{Label: "Status", Required: true}))
	expectBlocked(t, f.records.RemoveOption(ctx, f.owner, ofThings("status"), "new", ""), "a", "b")

	f.check(f.records.RemoveOption(ctx, f.owner, ofThings("status"), "new", "done"))
	f.check(f.records.RemoveOption(ctx, f.owner, ofThings("tags"), "red", ""))
	expectSame(t, "moved", f.titles("things", rule("status", record.Is, `"done"`)), []string{"a", "b", "c"})
	expectSame(t, "still blue", f.titles("things", rule("tags", record.Is, `"blue"`)), []string{"a"})
	expectSame(t, "hits", f.hitsFor("red"), 0)
	f.check(f.update(f.owner, edited, `{"status":"Active","tags":["green"]}`))
	f.check(f.records.RenameOption(ctx, f.owner, ofThings("status"), "done", "closed"))

	for _, removed := range f.outline(ofThings("")).Removed.Options {
		expectSame(t, "the records of "+removed.Name, removed.Records, 2)
		f.check(f.records.RestoreOption(ctx, f.owner, ofThings(removed.Attribute), removed.Batch))
	}
	expectSame(t, "the untouched record", f.valueOf(left, "status")+f.valueOf(left, "tags"), `"new"["red","blue"]`)
	expectSame(t, "the edited record", f.valueOf(edited, "status")+f.valueOf(edited, "tags"), `"Active"["green","red"]`)
	expectSame(t, "the options", f.outline(ofThings("status")).Attribute.Options, []string{"new", "Active", "closed"})
	expectSame(t, "the order", f.sortedBy("status"), []string{"a", "b", "c"})
}

func TestATypeChangesOnlyIfNoValueIsLost(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.create("companies", `{"name":"One"}`)
	f.create("companies", `{"name":"Two"}`)
	for _, tc := range []struct {
		attribute           string
		to                  record.Shape
		fits, unfit, result string
	}{
		{"code", record.Shape{Type: record.Number}, `"12.5"`, `"007"`, `12.5`},
		{"code", record.Shape{Type: record.Text}, `4`, ``, `"4"`},
		{"text", record.Shape{Type: record.Select}, `"Gold"`, `"` + strings.Repeat("x", 61) + `"`, `"Gold"`},
		{"text", record.Shape{Type: record.Multiselect}, `"Gold"`, ``, `["Gold"]`},
		{"tags", record.Shape{Type: record.Status}, `["blue"]`, `["red","blue"]`, `"blue"`},
		{"select", record.Shape{Type: record.Status}, `"a"`, ``, `"a"`},
		{"textarea", record.Shape{Type: record.Text}, `"line"`, `"two\nlines"`, `"line"`},
		{"textarea", record.Shape{Type: record.Text, Format: record.URL}, `"acme.example"`, `"no address"`, `"https://acme.example"`},
		{"email", record.Shape{Type: record.Richtext}, `"a@acme.example"`, ``, `"a@acme.example"`},
		{"number", record.Shape{Type: record.Rating}, `4`, `4.5`, `4`},
		{"datetime", record.Shape{Type: record.Date}, `"2026-03-31"`, `"2026-03-31T09:00:00Z"`, `"2026-03-31"`},
		{"date", record.Shape{Type: record.Datetime}, `"2026-03-31"`, ``, `"2026-03-31T00:00:00Z"`},
		{"suppliers", record.Shape{Type: record.Relation}, `["One"]`, `["One","Two"]`, ``},
		{"company", record.Shape{Type: record.Relation, Many: true}, `"One"`, ``, ``},
	} {
		convert := func() error { return f.records.ConvertAttribute(t.Context(), f.owner, ofThings(tc.attribute), tc.to) }
		id := f.create("things", `{"name":"fits",%q:%s}`, tc.attribute, tc.fits)
		if tc.unfit != "" {
			unfit := f.create("things", `{"name":"unfit",%q:%s}`, tc.attribute, tc.unfit)
			f.trash(unfit)
			expectBlocked(t, convert(), "unfit")
			f.untrash(unfit)
			f.check(f.update(f.owner, unfit, `{%q:null}`, tc.attribute))
		}
		f.check(convert())
		operand := `"One"`
		if tc.result != "" {
			operand = tc.result
			expectSame(t, tc.attribute, f.valueOf(id, tc.attribute), tc.result)
		}
		expectSame(t, "a filter on "+tc.attribute, f.titles("things", rule(tc.attribute, record.Is, operand)), []string{"fits"})
		f.check(f.update(f.owner, id, `{%q:null}`, tc.attribute))
	}

	f.create("things", `{"name":"a","code":"555 0100"}`)
	second := f.create("things", `{"name":"b","code":"555-0100"}`)
	expectBlocked(t, f.records.ConvertAttribute(t.Context(), f.owner, ofThings("code"), record.Shape{Type: record.Phone}), "a", "b")
	wantCode(t, f.update(f.owner, second, `{"code":"555 0100"}`), fault.Duplicate)
	wantCode(t, f.records.ConvertAttribute(t.Context(), f.owner, ofThings("money"), record.Shape{Type: record.Number}), fault.ValueInvalid)
	wantCode(t, f.records.ConvertAttribute(t.Context(), f.owner, ofThings("name"), record.Shape{Type: record.Number}), fault.ValueInvalid)
}

func TestASchemaManagerIsBoundByTheirRights(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ctx := t.Context()
	manager := f.MemberWith(f.owner, access.Rights{
		Objects: map[string][]access.Action{"things": {access.Read}, "contacts": access.Actions()}, Permissions: []access.Permission{access.ManageSchema},
	})
	wantCode(t, f.records.AddOption(ctx, f.Member(f.owner, access.MemberRole), ofThings("tags"), "pink"), fault.AccessDenied)
	wantCode(t, f.records.AddOption(ctx, f.Workspace("globex"), ofThings("tags"), "pink"), fault.NotFound)
	wantCode(t, f.records.RemoveObject(ctx, manager, "deals"), fault.NotFound)
	wantCode(t, f.records.RemoveObject(ctx, manager, "things"), fault.AccessDenied)
	wantCode(t, f.records.RemoveAttribute(ctx, manager, ofThings("text")), fault.AccessDenied)
	wantCode(t, f.records.RemoveAttribute(ctx, manager, record.Path{Object: "contacts", Attribute: "company"}), fault.NotFound)
	relate := func(target string) error {
		return f.records.AddAttribute(ctx, manager, "things", record.Attribute{Name: "link", Type: record.Relation, Target: target})
	}
	expectSame(t, "the refusal of a hidden target", relate("deals"), relate("nothing"))
	expectSame(t, "audit rows of refusals", len(f.column(`SELECT action FROM audit_entries WHERE action LIKE 'attribute.%' OR action LIKE 'option.%'`)), 0)

	f.check(f.records.MoveAttribute(ctx, manager, record.Path{Object: "contacts", Attribute: "phone"}, 3))
	var names []string
	for _, a := range f.outline(record.Path{Object: "contacts"}).Attributes {
		names = append(names, a.Name)
	}
	expectSame(t, "the order", names, []string{"name", "email", "company", "notes", "phone"})
	expectSame(t, "audit rows", f.column(`SELECT action FROM audit_entries WHERE action LIKE 'attribute.%'`), []string{"attribute.move"})
}
