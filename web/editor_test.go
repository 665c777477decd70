package web_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// storedAt is a record as an assistant reads and changes it, found by the path of its page.
type storedAt struct {
	t     *testing.T
	s     *servertest.Server
	owner servertest.User
	path  string
}

func (r storedAt) get() record.Record {
	r.t.Helper()
	found, err := r.s.Records.Get(r.t.Context(), r.owner.Principal, uuid.MustParse(path.Base(r.path)))
	if err != nil {
		r.t.Fatal(err)
	}
	return found
}

func (r storedAt) update(data string) {
	r.t.Helper()
	item := record.Item{Ref: "record:" + path.Base(r.path)}
	if err := json.Unmarshal([]byte(data), &item.Data); err != nil {
		r.t.Fatal(err)
	}
	if _, err := r.s.Records.Write(r.t.Context(), r.owner.Principal, record.Write{Action: record.Update, Items: []record.Item{item}}); err != nil {
		r.t.Fatal(err)
	}
}

// expect takes names and texts in turn.
func (r storedAt) expect(pairs ...string) {
	r.t.Helper()
	found := r.get()
	for i := 0; i < len(pairs); i += 2 {
		if got := found.Text(found.Object.Attribute(pairs[i])); got != pairs[i+1] {
			r.t.Errorf("%s = %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
}

// entering takes attributes and values in turn. An attribute that is repeated gets several.
func entering(pairs ...string) webtest.Fields {
	fields := webtest.Fields{}
	for i := 0; i < len(pairs); i += 2 {
		fields.Add("value."+pairs[i], pairs[i+1])
	}
	return fields
}

func TestARecordOfEveryTypeIsCreatedAndEmptied(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	addProjects(t, s, owner)
	form := browserOf(t, s, owner).Get(projectsPath).Follow("New record")

	bad := entering("doors", "many", "inbox", "nobody", "budget", "12", "budget", "", "summary", "Kept")
	bad["value.place"] = []string{"", "", "", "", "", "51.9", ""}
	page := form.Submit("Create", bad).Expect(http.StatusUnprocessableEntity, "Nothing is saved yet")
	for name, want := range map[string]string{
		"name": "Name is required.", "doors": `"many" is not a number.`, "inbox": `"nobody" is not an e-mail address.`,
		"budget": `"12" names no currency.`, "place": "Give both a latitude",
	} {
		if got := page.FieldError("value." + name); !strings.HasPrefix(got, want) {
			t.Errorf("beside %s: %q, want %q", name, got, want)
		}
	}
	expectTexts(t, page, `[name="value.summary"]`, "Kept")

	all := entering("name", "Gates", "phase", "done", "budget", "12.5", "budget", "usd", "lead", "user:"+owner.Member.ID.String(),
		"clients", "harbour.example", "tags", "on site", "size", "small", "fit", "0", "signed", "true", "doors", "-1.25", "due", "2026-02-28",
		"kickoff", "2026-03-01T09:00", "phone", "020 7946 0000", "inbox", "a@b.example", "site", "b.example", "summary", "One\r\nTwo", "plan", "# Plan")
	all["value.place"] = []string{"1 Quay", "Hull", "", "HU1", "UK", "53.7", "-0.3"}
	page = form.Submit("Create", all).Expect(http.StatusOK, "Record created")
	expectAt(t, form.Submit("Create", all), page.URL.Path) // a double click
	made := storedAt{t, s, owner, page.URL.Path}
	made.expect("name", "Gates", "phase", "done", "budget", "12.50 USD", "lead", "owner", "clients", "Harbour Freight", "tags", "on site",
		"size", "small", "fit", "0", "signed", "true", "doors", "-1.25", "due", "2026-02-28", "kickoff", "2026-03-01T09:00:00Z", "phone", "020 7946 0000",
		"inbox", "a@b.example", "site", "https://b.example", "summary", "One\nTwo", "plan", "# Plan", "place", "1 Quay, Hull, HU1, UK")

	for name := range all {
		all[name] = nil
	}
	all.Del("value.name")
	page.Follow("Edit").Submit("Save", all).Expect(http.StatusOK, "Saved")
	if left := made.get().Values; len(left) != 2 || string(left["signed"]) != "false" {
		t.Errorf("left: %s", left)
	}
}

func TestSavingKeepsWhatOthersChanged(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	project := storedAt{t, s, owner, addProjects(t, s, owner)}
	form := browserOf(t, s, owner).Get(project.path).Follow("Edit")

	project.update(`{"doors":7, "size":"small", "summary":"Theirs", "phone":"555 0100"}`)
	page := form.Submit("Save", entering("fit", "1", "size", "small", "summary", "Mine", "phone", "555 0199")).Expect(http.StatusConflict)
	expectTexts(t, page, ".conflict .theirs", "555 0100", "Theirs")
	expectTexts(t, page, `[name="value.summary"]`, "Mine")
	project.expect("fit", "4", "summary", "Theirs")

	project.update(`{"doors":8}`)
	page.Submit("Save", webtest.Fields{"yield": {"phone"}}).Expect(http.StatusOK, "Saved")
	project.expect("doors", "8", "fit", "1", "size", "small", "summary", "Mine", "phone", "555 0100")

	if _, err := s.Records.Delete(t.Context(), owner.Principal, project.get().ID.String()); err != nil {
		t.Fatal(err)
	}
	expectTexts(t, form.Submit("Save", entering("plan", "Not lost")).Expect(http.StatusNotFound, "in the trash"), `[name="value.plan"]`, "Not lost")
}

func TestEditorsOfDifferentAttributesAllSucceed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	project := storedAt{t, s, owner, addProjects(t, s, owner)}
	form := browserOf(t, s, owner).Get(project.path + "/edit")
	edits := []string{"name", "Doors", "phase", "done", "size", "small", "fit", "2", "doors", "3", "due", "2027-01-01", "summary", "S", "plan", "P"}
	var saving sync.WaitGroup
	for i := 0; i < len(edits); i += 2 {
		saving.Go(func() { form.Submit("Save", entering(edits[i], edits[i+1])) })
	}
	saving.Wait()
	project.expect(edits...)
}

func TestARelationIsPickedByNameWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	first := addRecords(t, s, owner.Principal, "companies", `{"name":"Initech","domain":"one.example"}`, `{"name":"Initech","domain":"two.example"}`)
	addRecords(t, s, owner.Principal, "contacts", `{"name":"Pat","email":"pat@one.example"}`)
	page := browserOf(t, s, owner).Get("/w/acme/objects/contacts/records/new").
		Submit("Create", entering("name", "Sam", "email", "pat@one.example", "company", "Initech"))
	expectList(t, "beside the name", []string{page.FieldError("value.company")}, `Several companies are called "Initech".`)
	reference := page.Within(".candidates label", "one.example").Find("input").AttrOr("value", "")

	page = page.Submit("Create", entering("company", "Initech", "company", reference)).Expect(http.StatusConflict, "already has this value for Email")
	page.Follow("Open that record in a new tab").Expect(http.StatusOK, "Pat")
	expectAt(t, page.Submit("Create", entering("email", "sam@one.example")).Follow("Initech"), first)
}

func TestTheTrashRestores(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	pat := addRecords(t, s, owner.Principal, "contacts", `{"name":"Pat","email":"pat@one.example"}`)
	trash := b.Get(pat).Submit("Move to trash", nil).Expect(http.StatusOK, "No records yet").Follow("Trash").Expect(http.StatusOK, "just now by owner")
	erased, err := time.Parse(time.RFC3339, trash.Find("time[data-local=text]").AttrOr("datetime", ""))
	if left := time.Until(erased); err != nil || left > record.TrashRetention || left < record.TrashRetention-time.Hour {
		t.Errorf("erased on %s: %v", erased, err)
	}
	trash.Submit("Search", webtest.Fields{"q": {"sam"}}).Expect(http.StatusOK, "Nothing found")

	addRecords(t, s, owner.Principal, "contacts", `{"name":"Sam","email":"pat@one.example"}`)
	trash.Submit("Restore", nil).Expect(http.StatusConflict, "not restored").Follow("Change or delete that one first.").Submit("Move to trash", nil)
	trash = b.Get(trash.URL.Path)
	expectTexts(t, trash, recordTitles, "Sam", "Pat")
	expectAt(t, trash.Within("tr", "Pat").Submit("Restore", nil).Expect(http.StatusOK, "Record restored"), pat)
}

func TestButtonsAndChangesFollowTheRole(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	const contacts = "/w/acme/objects/contacts"
	for _, granted := range []access.Action{access.Read, access.Create, access.Update, access.Delete} {
		rights := access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read, granted}}}
		b := browserOf(t, s, s.Member(owner, s.Role(owner, rights)))
		live, gone := addRecords(t, s, owner.Principal, "contacts", `{"name":"Pat"}`), addRecords(t, s, owner.Principal, "contacts", `{"name":"Sam"}`)
		if _, err := s.Records.Delete(t.Context(), owner.Principal, "record:"+path.Base(gone)); err != nil {
			t.Fatal(err)
		}
		for _, button := range []struct {
			needs        access.Action
			page, action string
		}{
			{access.Create, contacts, contacts + "/records/new"}, {access.Update, live, live + "/edit"},
			{access.Update, contacts + "/trash", gone + "/restore"}, {access.Delete, live, live + "/delete"},
		} {
			shown := b.Get(button.page).Find(fmt.Sprintf("[href=%q], [action=%[1]q]", button.action)).Length() > 0
			allowed := b.Post(button.action, nil).Status != http.StatusForbidden
			if want := granted == button.needs; shown != want || allowed != want {
				t.Errorf("with %s, %s: shown = %t, allowed = %t", granted, button.action, shown, allowed)
			}
		}
	}
}
