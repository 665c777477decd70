package web_test

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// mishap is a workspace in which an assistant has gone wrong, and a person has then edited one of its records.
type mishap struct {
	*servertest.Server

	owner     servertest.User
	assistant mcptest.Client
	// ada and bo are the pages of two contacts.
	ada, bo string
}

type arguments = map[string]any

func referenceOf(page string) string { return "record:" + path.Base(page) }

func (m mishap) update(t *testing.T, as mcptest.Client, page string, data arguments) {
	t.Helper()
	as.Call("write", arguments{"action": "update", "refs": []string{referenceOf(page)}, "data": data}).OK()
}

func newMishap(t *testing.T) mishap {
	t.Helper()
	m := mishap{Server: servertest.Start(t)}
	m.owner = m.Workspace("acme")
	addRecords(t, m.Server, m.owner.Principal, "companies", `{"name":"Harbour Freight"}`)
	m.ada = addRecords(t, m.Server, m.owner.Principal, "contacts", `{"name":"Ada Byron","email":"ada@harbour.example","phone":"555 0100","notes":"Met at the fair in May. Prefers mail to calls."}`)
	m.bo = addRecords(t, m.Server, m.owner.Principal, "contacts", `{"name":"Bo Chen","email":"bo@harbour.example"}`)
	m.assistant = mcptest.New(t, m.URL+"/mcp", m.Key(m.owner, access.WorkspaceRead, access.WorkspaceWrite, access.WorkspaceDelete).Token)

	m.update(t, m.assistant, m.ada, arguments{"email": "ada@wrong.example", "phone": "555 0199", "company": "Harbour Freight", "notes": "Met at the fair in <b>June</b>. Prefers mail to calls."})
	m.assistant.Call("delete", arguments{"ref": referenceOf(m.bo)}).OK()
	m.assistant.Call("write", arguments{"action": "create", "object": "deals", "items": []arguments{{"data": arguments{"name": "Phantom one"}}, {"data": arguments{"name": "Phantom two"}}}}).OK()
	m.update(t, mcptest.New(t, m.URL+"/mcp", m.Key(m.Member(m.owner, access.MemberRole), access.WorkspaceWrite).Token), m.ada, arguments{"phone": "555 0142"})
	return m
}

func TestAnAssistantsMistakeIsUndoneFromItsKey(t *testing.T) {
	t.Parallel()
	m := newMishap(t)
	b := browserOf(t, m.Server, m.owner)

	history := b.Get(m.ada).Expect(http.StatusOK, "Changed Phone", "through Test key").Follow("Full history and undo")
	expectTexts(t, history.Within(".timeline > li", "version 2"), ".diff", "ada@harbour.example to ada@wrong.example", "555 0100 to 555 0199", "Empty to Harbour Freight")
	expectTexts(t, history, "del, ins", "May.", "<b>June</b>.")

	preview := b.Get(keysPath).Within("tr", "owner").Follow("Undo").Expect(http.StatusOK, "Undo what Test key did", "Edited since by member", "Proposals for memory are not undone")
	expectTexts(t, preview, "#contested strong", "Ada Byron")
	expectTexts(t, preview, "#clean strong", "Bo Chen", "Phantom one", "Phantom two")

	m.update(t, m.assistant, m.ada, arguments{"name": "Eve"})
	again := preview.Submit("Undo", nil).Expect(http.StatusConflict, "changed since the preview")
	b.Get(m.bo).Expect(http.StatusNotFound)
	again.Submit("Undo", nil).Expect(http.StatusOK, "Undone. Records: 1 changed, 2 moved to the trash, 1 restored.")
	b.Get(m.ada).Expect(http.StatusOK, "Ada Byron", "ada@harbour.example", "555 0142", "in an undo")
	b.Get(m.bo).Expect(http.StatusOK)

	activity := b.Get("/w/acme/activity").Expect(http.StatusOK, "Undid earlier changes in Contacts and Deals")
	activity.Within("tr", "Phantom one").Follow("Undo from here").Expect(http.StatusOK, "Nothing to undo")
	rest := b.Get(keysPath).Within("tr", "owner").Follow("Undo")
	rest.Submit("Preview", webtest.Fields{"since": {"yesterday"}}).Expect(http.StatusUnprocessableEntity, "Give a date and a time")
	rest.Submit("Preview", webtest.Fields{"since": {"2020-01-01T00:00"}}).Follow("Preview overwriting it").Submit("Undo and overwrite", nil)
	b.Get(m.ada).Expect(http.StatusOK, "555 0100")
}

func TestActivityUndoesFromOneCallOn(t *testing.T) {
	t.Parallel()
	m := newMishap(t)
	preview := browserOf(t, m.Server, m.owner).Get("/w/acme/activity").Within("tr", "to the trash").Follow("Undo from here")
	expectTexts(t, preview, ".timeline strong", "Bo Chen", "Phantom one", "Phantom two")
}

func TestHistoryShowsNothingOfWhatTheRoleCannotRead(t *testing.T) {
	t.Parallel()
	m := newMishap(t)
	owner := browserOf(t, m.Server, m.owner)
	address := func(page *webtest.Page) string { return page.URL.RequestURI() }
	all, deals := address(owner.Get(keysPath).Within("tr", "owner").Follow("Undo")), address(owner.Get("/w/acme/history").Follow("Undo"))

	role := m.Role(m.owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read}}, Permissions: []access.Permission{access.ManageAudit}})
	b := browserOf(t, m.Server, m.Member(m.owner, role))
	for _, address := range []string{m.ada, m.ada + "/history", m.bo + "/history", "/w/acme/history", all} {
		text := b.Get(address).Expect(http.StatusOK).Text("main")
		for _, secret := range []string{"Harbour Freight", "Company", "Phantom", "Deals", "Test key"} {
			if strings.Contains(text, secret) {
				t.Errorf("%s shows %q", address, secret)
			}
		}
	}
	if page := b.Get(all).Expect(http.StatusOK, "Your role does not allow this"); page.Find("main button.primary").Length() > 0 {
		t.Error("a reader is offered the undo")
	}
	b.Get(deals).Expect(http.StatusNotFound)
	b.Get(m.ada + "/merge").Expect(http.StatusForbidden)
	browserOf(t, m.Server, m.Member(m.owner, access.MemberRole)).Get(all).Expect(http.StatusNotFound)
	browserOf(t, m.Server, m.Workspace("globex")).Get(strings.Replace(all, "acme", "globex", 1)).Expect(http.StatusNotFound)
}

func TestAnImportIsUndoneFromItsResult(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	result := uploadCSV(b, "/w/acme/objects/contacts/import", "name,email\nAda,ada@acme.example\nBo,bo@acme.example\n").Submit("Import 2 rows", nil)
	list := result.Follow("Undo this import").Expect(http.StatusOK, "Undo an import").Submit("Undo", nil)
	list.Expect(http.StatusOK, "2 moved to the trash").Follow("Imports").Expect(http.StatusOK, "Undone", "2 created")
	expectTexts(t, b.Get("/w/acme/objects/contacts"), recordTitles)
}

func TestHistoryUndoAndMergeInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	m := newMishap(t)
	twin := addRecords(t, m.Server, m.owner.Principal, "contacts", `{"name":"Ada B.","email":"ada@home.example","company":"Harbour Freight","notes":"Wants a quote for the north gate."}`)
	c := webtest.NewChromium(t, m.URL)
	c.SignIn(m.owner.Email, m.owner.Password)
	c.DisableScripts()
	c.Open(m.ada)
	c.Screenshot("record-history")
	c.Follow("#history + footer a")
	c.Screenshot("history")
	c.Follow(".timeline > li:nth-child(2) .quiet")
	c.Screenshot("undo")
	c.Follow(".undo-summary .primary")
	c.Screenshot("batches")

	c.Open(m.ada)
	c.Follow("a[href$='/merge']")
	c.Screenshot("merge-search")
	c.Follow(".timeline .button")
	c.Click("[name='pick.email'][value=from]")
	c.Screenshot("merge")
	c.Follow("main .primary")
	for _, want := range []string{"ada@home.example", "Harbour Freight", "Prefers mail", "north gate", "Merged Ada B. into this record"} {
		if got := c.Text("main"); !strings.Contains(got, want) {
			t.Errorf("the merged record lacks %q: %s", want, got)
		}
	}
	if status := c.Open(twin); status != http.StatusNotFound {
		t.Errorf("the duplicate answers %d", status)
	}
	c.Open(m.ada + "/history")
	c.Follow(".timeline > li:first-child .button")
	c.Follow(".undo-summary .primary")
	if c.Open(twin); !strings.Contains(c.Text("main"), "ada@home.example") {
		t.Errorf("the duplicate came back as %s", c.Text("main"))
	}
}
