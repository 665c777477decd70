package record_test

import (
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// everythingSeen runs each way of learning something as p, and returns all that came back.
func (f *fixture) everythingSeen(p access.Principal, contact, company ref.Ref) string {
	ctx := f.t.Context()
	var seen strings.Builder
	note := func(result any, err error) {
		if refusal, ok := fault.As(err); ok {
			result = refusal
		} else {
			f.check(err)
		}
		seen.WriteString(canonical(result))
	}
	note(f.records.Objects(ctx, p))
	note(f.records.Counts(ctx, p))
	note(f.records.Object(ctx, p, "nothing"))
	note(f.records.Get(ctx, p, contact.ID))
	note(f.records.Get(ctx, p, company.ID))
	note(f.records.Search(ctx, p, record.Search{Text: "secret", Limit: 5}))
	note(nil, f.update(p, contact, `{"unknown":1}`))
	note(nil, f.update(p, company, `{"domain":"taken.example"}`))
	for _, path := range []string{"company", "company.name", "created_by"} {
		page, err := f.records.Query(ctx, p, record.Query{Object: "contacts", Sorts: []record.Sort{{Attribute: path}}})
		note(page.Records, err)
		note(f.records.Aggregate(ctx, p, record.Query{Object: "contacts"}, record.Aggregate{GroupBy: path}))
	}
	return seen.String()
}

func TestARoleLearnsNothingOfWhatItCannotRead(t *testing.T) {
	t.Parallel()
	f := setup(t)
	company := f.create("companies", `{"name":"Secret Corp"}`)
	f.create("companies", `{"name":"Other","domain":"taken.example"}`)
	contact := f.create("contacts", `{"name":"Ada","company":"Secret Corp"}`)
	contactsOnly := access.Rights{Objects: map[string][]access.Action{"contacts": access.Actions()}}
	admin := f.Member(f.owner, access.AdminRole)
	narrowed := f.NarrowedKey(admin, f.Role(f.owner, contactsOnly), access.WorkspaceRead, access.WorkspaceWrite)
	secrets := []string{"Secret", "companies", "deals", company.ID.String(), "DUPLICATE", `"label":"` + f.owner.Member.Name}

	for _, tc := range []struct {
		name string
		p    access.Principal
		sees bool
	}{{"an admin", admin, true}, {"a narrow role", f.MemberWith(f.owner, contactsOnly), false}, {"a narrowed key", narrowed, false}} {
		seen := f.everythingSeen(tc.p, contact, company)
		for _, secret := range secrets {
			if strings.Contains(seen, secret) != tc.sees {
				t.Errorf("%s sees %q: %t, want %t", tc.name, secret, !tc.sees, tc.sees)
			}
		}
	}

	_, err := f.records.Query(t.Context(), narrowed, record.Query{Object: "contacts", Filter: record.Filter{Rules: []record.Rule{rule("company", record.IsEmpty, "")}}})
	wantCode(t, err, fault.FilterInvalid)
	f.check(f.update(narrowed, contact, `{"name":"Ada L"}`))
	if got := f.titles("contacts", rule("company", record.Is, `"Secret Corp"`)); len(got) != 1 {
		t.Error("an update dropped the relation that its author could not see")
	}
}

func TestEachActionNeedsItsOwnRight(t *testing.T) {
	t.Parallel()
	f := setup(t)
	missing := ref.ToRecord(db.NewID())
	const denied, hidden = fault.AccessDenied, fault.NotFound

	for _, tc := range []struct {
		name                               string
		p                                  access.Principal
		read, create, update, edit, delete fault.Code
	}{
		{"owner", f.owner, "", "", "", "", ""},
		{"member", f.Member(f.owner, access.MemberRole), "", "", "", "", denied},
		{"viewer", f.Member(f.owner, access.ViewerRole), "", denied, denied, denied, denied},
		{"read key", f.Key(f.owner, access.WorkspaceRead), "", denied, denied, denied, denied},
		{"write key", f.Key(f.owner, access.WorkspaceWrite), hidden, "", "", denied, hidden},
		{"delete key", f.Key(f.owner, access.WorkspaceDelete), hidden, denied, hidden, hidden, ""},
		{"deals only", f.MemberWith(f.owner, access.Rights{Objects: map[string][]access.Action{"deals": access.Actions()}}), hidden, denied, hidden, hidden, hidden},
		{"another workspace", f.Workspace("globex"), hidden, "", hidden, hidden, hidden},
	} {
		attempt := func(id ref.Ref) []error {
			_, read := f.records.Get(t.Context(), tc.p, id.ID)
			_, create := f.records.Write(t.Context(), tc.p, record.Write{Action: record.Create, Object: "contacts", Items: items(`{"name":"New"}`)})
			update := f.update(tc.p, id, `{"name":"Changed"}`)
			_, edit := f.records.EditContent(t.Context(), tc.p, id.String(), "notes", []record.Edit{{Op: record.Append, Text: "x"}})
			_, remove := f.records.Delete(t.Context(), tc.p, id.String())
			return []error{read, create, update, edit, remove}
		}
		got, ofMissing := attempt(f.create("contacts", `{"name":"Ada"}`)), attempt(missing)
		for i, want := range []fault.Code{tc.read, tc.create, tc.update, tc.edit, tc.delete} {
			if fault.CodeOf(got[i]) != want || want == "" && got[i] != nil || want == hidden && got[i].Error() != ofMissing[i].Error() {
				t.Errorf("%s, action %d: %v, want code %q", tc.name, i, got[i], want)
			}
		}
	}
}

func TestAWriteOnlyKeyCannotProbe(t *testing.T) {
	t.Parallel()
	f := setup(t)
	key := f.Key(f.owner, access.WorkspaceWrite)
	f.create("companies", `{"name":"Acme"}`)
	ada := f.create("contacts", `{"name":"Ada","email":"ada@acme.example"}`)

	wantCode(t, f.update(key, ada, `{"company":"Acme"}`), fault.AccessDenied)
	wantCode(t, f.update(key, ada, `{"company":"Nobody"}`), fault.AccessDenied)
	for p, shown := range map[*access.Principal]bool{&key: false, &f.owner: true} {
		_, err := f.records.Write(t.Context(), *p, record.Write{Action: record.Create, Object: "contacts", Items: items(`{"name":"B","email":"ada@acme.example"}`)})
		refusal, _ := fault.As(err)
		if wantCode(t, err, fault.Duplicate); strings.Contains(canonical(refusal), ada.ID.String()) != shown {
			t.Errorf("the holder is shown: %t, want %t", !shown, shown)
		}
	}
}
