package record_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// summary gives each item's outcome or code, in order.
func summary(written record.Written) string {
	all := make([]string, len(written.Records)+len(written.Errors))
	for _, stored := range written.Records {
		all[stored.Index] = fmt.Sprint(stored.Outcome, stored.Version)
	}
	for _, refusal := range written.Errors {
		all[refusal.Index] = string(refusal.Reason.Code)
	}
	return strings.Join(all, " ")
}

func TestABatchRunsInOrderAroundItsRefusals(t *testing.T) {
	t.Parallel()
	f := setup(t)
	ada := f.create("contacts", `{"name":"Ada","email":"ada@acme.example"}`)
	bo := f.create("contacts", `{"name":"Bo","email":"bo@acme.example"}`)

	for _, tc := range []struct {
		request record.Write
		want    string
	}{
		{record.Write{Action: record.Create, Object: "contacts", Items: items(
			`{"name":"Again","email":"ADA@acme.example"}`, `{"name":"Cy","email":"cy@acme.example"}`, `{"name":"Cy 2","email":"cy@acme.example"}`,
			`{"email":"nameless@acme.example"}`, `{"name":"Adá","email":"adá@acme.example"}`,
		)}, "DUPLICATE created1 DUPLICATE VALUE_INVALID created1"},
		{record.Write{Action: record.Upsert, Object: "contacts", Match: "email", Items: items(
			`{"email":"ada@acme.example","phone":"555 0100"}`, `{"name":"Di","email":"di@acme.example"}`, `{"email":"di@acme.example","name":"Dee"}`,
			`{"email":"bo@acme.example"}`, `{"name":"No key"}`,
		)}, "updated2 created1 updated2 unchanged1 VALUE_INVALID"},
		{record.Write{Action: record.Update, Items: []record.Item{
			{Ref: ada.String(), Version: 1, Data: values(`{"name":"Stale"}`)},
			{Ref: bo.String(), Data: values(`{"email":"ada@acme.example"}`)},
			{Ref: ada.String(), Version: 2, Data: values(`{"email":"ada2@acme.example"}`)},
			{Ref: bo.String(), Data: values(`{"email":"ada@acme.example"}`)},
			{Ref: ada.ID.String()},
			{Ref: "schema:contacts"},
			{Ref: "record:" + f.owner.Member.ID.String()},
		}}, "SCHEMA_CONFLICT DUPLICATE updated3 updated2 REFERENCE_INVALID SCHEMA_SYSTEM_ENTITY_IMMUTABLE NOT_FOUND"},
	} {
		tc.request.DryRun = true
		before := f.titles("contacts")
		if got := summary(f.write(f.owner, tc.request)); got != tc.want || !cmp.Equal(before, f.titles("contacts")) {
			t.Errorf("a dry run to %s gave %q and left %v, want %q and %v", tc.request.Action, got, f.titles("contacts"), tc.want, before)
		}
		tc.request.DryRun = false
		if got := summary(f.write(f.owner, tc.request)); got != tc.want {
			t.Errorf("%s gave %q, want %q", tc.request.Action, got, tc.want)
		}
	}
	if diff := cmp.Diff([]string{"Ada", "Bo", "Cy", "Adá", "Dee"}, f.titles("contacts")); diff != "" {
		t.Error(diff)
	}
}

func TestRecordsCanSwapUniqueValuesInOneBatch(t *testing.T) {
	t.Parallel()
	f := setup(t)
	a, b := f.create("things", `{"name":"A","code":"a"}`), f.create("things", `{"name":"B","code":"b"}`)
	written := f.write(f.owner, record.Write{Action: record.Update, Items: []record.Item{
		{Ref: a.String(), Data: values(`{"code":null}`)},
		{Ref: b.String(), Data: values(`{"code":"a"}`)},
		{Ref: a.String(), Data: values(`{"code":"b"}`)},
	}})
	if got := summary(written) + fmt.Sprint(f.titles("things", rule("code", record.Is, `"a"`))); got != "updated2 updated2 updated3[B]" {
		t.Errorf("got %s", got)
	}
}

func TestClearDecidesWhatAnEmptyValueMeans(t *testing.T) {
	t.Parallel()
	f := setup(t)
	for _, tc := range []struct {
		clear []string
		want  string
	}{
		{nil, `{"name":"Ada","notes":"Kept"}`},
		{[]string{}, `{"name":"Ada","notes":"Kept","phone":"555 0100"}`},
		{[]string{"notes"}, `{"name":"Ada","phone":"555 0100"}`},
	} {
		id := f.create("contacts", `{"name":"Ada","phone":"555 0100","notes":"Kept"}`)
		f.write(f.owner, record.Write{Action: record.Update, Items: []record.Item{{Ref: id.String(), Data: values(`{"phone":"","email":null}`), Clear: tc.clear}}})
		if got := canonical(f.get(id).Values); got != tc.want {
			t.Errorf("with clear %#v: %s, want %s", tc.clear, got, tc.want)
		}
	}
}

func TestHistoryKeepsWhatEachVersionReplaced(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.Key(f.owner, access.WorkspaceWrite)
	id := f.create("contacts", `{"name":"Ada","phone":"555 0100"}`)
	f.check(f.update(key, id, `{"name":"Ada L","phone":null,"notes":"New"}`))
	f.check(f.update(key, id, `{"name":"Ada L"}`))
	f.trash(id)
	f.write(f.owner, record.Write{Action: record.Restore, Items: []record.Item{{Ref: id.String()}}})

	want := []string{"1 create f", `2 update t {"name": "Ada", "notes": null, "phone": "555 0100"}`, "3 trash f", "4 restore f"}
	got := f.column(`SELECT concat_ws(' ', version, action, credential_id IS NOT DISTINCT FROM ?, before) FROM record_changes ORDER BY version`, key.Credential.ID)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAChangeAndItsAuditRowCommitTogether(t *testing.T) {
	t.Parallel()
	f := setup(t)
	id := f.create("contacts", `{"name":"Ada"}`)
	f.Exec(`ALTER TABLE audit_entries ADD CHECK (action NOT LIKE 'record.%') NOT VALID`)

	_, editErr := f.records.EditContent(t.Context(), f.owner, id.String(), "notes", []record.Edit{{Op: record.Append, Text: "x"}})
	_, deleteErr := f.records.Delete(t.Context(), f.owner, id.String())
	_, importErr := f.records.Import(t.Context(), f.owner, record.Import{Object: "contacts", Rows: rows(`{"name":"Bo"}`)})
	for _, err := range []error{f.update(f.owner, id, `{"name":"Changed"}`), editErr, deleteErr, importErr} {
		if err == nil {
			t.Error("a change succeeded without its audit row")
		}
	}
	if got := f.titles("contacts"); f.get(id).Version != 1 || len(got) != 1 {
		t.Errorf("an unaudited change stayed: %v", got)
	}
}

func together(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

func TestSimultaneousWritersLoseNothing(t *testing.T) {
	t.Parallel()
	const writers = 50
	f := setup(t)
	key := f.Key(f.owner, access.WorkspaceRead, access.WorkspaceWrite)
	var passages strings.Builder
	for i := range writers {
		fmt.Fprintf(&passages, "[todo %d]", i)
	}
	id := f.create("companies", `{"name":"Acme","notes":%q}`, &passages)

	together(writers, func(i int) {
		_, err := f.records.EditContent(t.Context(), key, id.String(), "notes", []record.Edit{{Op: record.Replace, Find: fmt.Sprintf("[todo %d]", i), Text: "done"}})
		wantCode(t, err, "")
		_, err = f.records.Write(t.Context(), key, record.Write{Action: record.Upsert, Object: "contacts", Match: "email",
			Items: items(fmt.Sprintf(`{"name":"Ada %d","email":"ada@acme.example"}`, i))})
		wantCode(t, err, "")
		_, err = f.records.Write(t.Context(), key, record.Write{Action: record.Create, Object: "deals", Items: items(`{"name":"Once"}`), IdempotencyKey: "k"})
		wantCode(t, err, "")
	})

	if r := f.get(id); r.Version != writers+1 || canonical(r.Values["notes"]) != `"`+strings.Repeat("done", writers)+`"` {
		t.Errorf("the edits left version %d with %s", r.Version, r.Values["notes"])
	}
	if contacts, deals := f.titles("contacts"), f.titles("deals"); len(contacts) != 1 || len(deals) != 1 {
		t.Errorf("made %v and %v, want one of each", contacts, deals)
	}
}

func TestIdempotencyKeys(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.Key(f.owner, access.WorkspaceWrite)
	create := func(p access.Principal, data string) (string, error) {
		written, err := f.records.Write(t.Context(), p, record.Write{Action: record.Create, Object: "deals", Items: items(data), IdempotencyKey: "k"})
		return canonical(written), err
	}
	first, err := create(key, `{"name":"A","amount":{"amount":"1","currency":"EUR"}}`)
	f.check(err)
	if again, err := create(key, `{"amount":{"currency":"EUR","amount":"1"},"name":"A"}`); again != first {
		t.Errorf("a repeat gave %s, %v, want %s", again, err, first)
	}
	_, err = create(key, `{"name":"Other"}`)
	wantCode(t, err, fault.ValueInvalid)

	demoted := key
	demoted.Rights = access.Rights{Everywhere: []access.Action{access.Update}}
	_, err = create(demoted, `{"name":"A","amount":{"amount":"1","currency":"EUR"}}`)
	wantCode(t, err, fault.AccessDenied)

	_, err = create(f.Key(f.owner, access.WorkspaceWrite), `{"name":"B"}`)
	f.check(err)
	f.Exec(`UPDATE idempotency_keys SET created_at = now() - interval '25 hours'`)
	_, err = create(key, `{"name":"C"}`)
	f.check(err)
	if diff := cmp.Diff([]string{"A", "B", "C"}, f.titles("deals")); diff != "" {
		t.Error(diff)
	}
}

func TestEditContent(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const text = "Call Ada. aaa"
	for _, tc := range []struct {
		edits []record.Edit
		code  fault.Code
		want  string
	}{
		{[]record.Edit{{Op: record.Replace, Find: "Ada", Text: "Bo"}, {Op: record.InsertAfter, Find: "Bo", Text: " today"}}, "", "Call Bo today. aaa"},
		{[]record.Edit{{Op: record.Append, Text: "Done."}, {Op: record.Append, Text: " Yes."}}, "", text + "\n\nDone. Yes."},
		{[]record.Edit{{Op: record.Replace, Find: text}}, "", ""},
		{[]record.Edit{{Op: record.Append, Text: "Lost"}, {Op: record.Replace, Find: "ada"}}, fault.PassageNotFound, text},
		{[]record.Edit{{Op: record.Replace, Find: "aa"}}, fault.PassageAmbiguous, text},
		{[]record.Edit{{Op: record.InsertAfter, Text: "x"}}, fault.ValueInvalid, text},
		{[]record.Edit{{Op: record.Append, Text: strings.Repeat("x", record.MaxLongTextBytes)}}, fault.TooLarge, text},
	} {
		id := f.create("contacts", `{"name":"Ada","notes":%q}`, text)
		_, err := f.records.EditContent(t.Context(), f.owner, id.String(), "notes", tc.edits)
		wantCode(t, err, tc.code)
		if r := f.get(id); r.Text(r.Object.Attribute("notes")) != tc.want {
			t.Errorf("%.80v left %s, want %q", tc.edits, r.Values["notes"], tc.want)
		}
	}
}
