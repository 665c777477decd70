package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const (
	schemaPath = "/w/acme/schema"
	dealsPath  = schemaPath + "/objects/deals"
)

// schemaClient returns a function that calls a tool with the user's key and gives the result's text.
func schemaClient(t *testing.T, s *servertest.Server, user servertest.User) func(tool, arguments string) string {
	t.Helper()
	client := mcptest.New(t, s.URL+"/mcp", s.Key(user, access.WorkspaceRead, access.WorkspaceWrite).Token)
	return func(tool, arguments string) string {
		text, _ := client.Call(tool, jsontext.Value(arguments)).Text()
		return text
	}
}

func expectMention(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("want %q mentioned: %t, in %s", part, want, text)
		}
	}
}

func TestAnObjectBuiltInTheEditorIsOpenToClientsAtOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b, call := browserOf(t, s, owner), schemaClient(t, s, owner)

	form := b.Get("/w/acme").Follow("Schema").Follow("New object").Submit("Create object", webtest.Fields{"label": {"Deals"}})
	expectMention(t, form.FieldError("name"), true, "already an object")
	page := form.Submit("Create object", webtest.Fields{"label": {" Café visits "}}).Expect(http.StatusOK, "The object is ready")
	form = page.Follow("New attribute").Submit("Add attribute", webtest.Fields{"label": {"Mood"}, "shape": {"select"}, "options": {"good\r\nGood"}, "rules": {"unique"}})
	expectMention(t, form.FieldError("options"), true, "twice")
	page = form.Submit("Add attribute", webtest.Fields{"options": {"good\r\n\r\n bad/worse? \r\n"}})
	page = page.Follow("New attribute").Submit("Add attribute", webtest.Fields{"label": {"Guests"}, "shape": {"relation-many"}, "target": {"contacts"}})
	page = page.Submit("Move Guests up", nil).Submit("Save settings", webtest.Fields{"folders": {"a//b"}})
	expectMention(t, page.FieldError("folders"), true, "not the path of a folder")
	page = page.Submit("Save settings", webtest.Fields{"label": {"Visits"}, "folders": {"/Receipts / 2026/\r\nPhotos"}})
	page = page.Within("tr", "Mood").Follow("Edit").Submit("Add option", webtest.Fields{"option": {"fine"}}).Submit("Move fine up", nil)
	page.Within("tr", "bad/worse?").Follow("Edit").Submit("Rename option", webtest.Fields{"rename": {"bad"}}).Expect(http.StatusOK, "is renamed")

	b.Get(schemaPath+"/objects/cafe_visits/attributes/mood").Submit("Change type", webtest.Fields{"shape": {"multiselect"}}).Expect(http.StatusOK, "The type is changed")

	expectMention(t, call("read", `{"refs":["schema:cafe_visits"]}`), true, `"label":"Visits"`, `"folders":["Receipts/2026","Photos"]`,
		`"type":"relation","target":"contacts","many":true},{"name":"mood","label":"Mood","type":"multiselect","options":["good","fine","bad"]}`)
	expectMention(t, call("write", `{"action":"create","object":"cafe_visits","items":[{"data":{"name":"Monday","mood":"fine"}}]}`), true, `"created"`)
	b.Get("/w/acme/activity").Expect(http.StatusOK, "Renamed an option in", "Added an attribute to")
}

func TestTheEditorSaysWhatItRemovesAndRestoresIt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b, call := browserOf(t, s, owner), schemaClient(t, s, owner)
	call("write", `{"action":"create","object":"deals","items":[{"data":{"name":"One","stage":"lead","notes":"zebra"}},{"data":{"name":"Two","stage":"lead"}}]}`)
	everything := func() string {
		return call("query", `{"object":"deals"}`) + call("read", `{"refs":["schema:deals"]}`) + call("search", `{"query":"zebra"}`) +
			call("query", `{"object":"deals","sorts":[{"attribute":"nothing"}]}`) + b.Get("/w/acme/objects/deals/export.csv").Body
	}
	expectMention(t, everything(), true, "zebra", "notes", "lead")

	notes := b.Get(dealsPath+"/attributes/notes").Submit("Save settings", webtest.Fields{"rules": {"required"}})
	expectTexts(t, notes.Expect(http.StatusConflict, "cannot be required", "1 record in the way"), "#in-the-way a", "Two")
	notes.Expect(http.StatusConflict, "hides the value in 1 record").Submit("Remove attribute", nil)
	b.Get(dealsPath+"/attributes/stage").Within("tr", "lead").Follow("Edit").
		Expect(http.StatusOK, "takes the option from 2 records").Submit("Remove option", webtest.Fields{"move_to": {"won"}}).Expect(http.StatusOK, "2 records moved to won")
	expectMention(t, strings.ToLower(everything()), false, "zebra", "notes", "lead")

	b.Get(dealsPath).Expect(http.StatusOK, "hides 2 records").Submit("Remove object", nil)
	expectMention(t, call("read", `{"refs":["schema:*"]}`)+call("search", `{"query":"One"}`), false, "deals")
	b.Get("/w/acme/objects/deals").Expect(http.StatusNotFound)

	b.Get(schemaPath).Submit("Restore", nil).Submit("Restore", nil).Within("tr", "Stage").Follow("Edit").Submit("Restore", nil)
	expectMention(t, call("query", `{"object":"deals"}`), false, "won")
	expectMention(t, call("search", `{"query":"zebra"}`), true, "One")
}

func TestTheEditorShowsOnlyWhatARoleMayManageAndRead(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := browserOf(t, s, s.Member(owner, access.MemberRole))
	for _, path := range []string{schemaPath, schemaPath + "/new", dealsPath, dealsPath + "/new", dealsPath + "/attributes/stage"} {
		member.Get(path).Expect(http.StatusForbidden)
	}
	member.Post(dealsPath+"/remove", nil).Expect(http.StatusForbidden)
	expectTexts(t, member.Get("/w/acme"), "a[href$='/schema']")

	companies := schemaPath + "/objects/companies"
	theirs := browserOf(t, s, owner)
	theirs.Post(companies+"/new", webtest.Fields{"label": {"Best deal"}, "shape": {"relation"}, "target": {"deals"}}).Expect(http.StatusOK, "Best deal")
	theirs.Post(companies+"/new", webtest.Fields{"label": {"Worst deal"}, "shape": {"relation"}, "target": {"deals"}})
	theirs.Post(companies+"/attributes/worst_deal/remove", nil).Expect(http.StatusOK, "Worst deal")
	manager := browserOf(t, s, s.Member(owner, s.Role(owner, access.Rights{
		Objects: map[string][]access.Action{"companies": access.Actions()}, Permissions: []access.Permission{access.ManageSchema, access.ManageAudit},
	})))
	for _, page := range []*webtest.Page{
		manager.Get(schemaPath), manager.Get(companies), manager.Get(companies + "/new"), manager.Get("/w/acme/activity"),
		manager.Post(companies+"/remove", nil).Expect(http.StatusConflict),
	} {
		expectMention(t, strings.ToLower(page.Text("body")), false, "deal", "contacts")
	}
	manager.Get(dealsPath).Expect(http.StatusNotFound)
}

func TestANewAttributeAsksOnlyForWhatItsTypeNeeds(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	schemaClient(t, s, owner)("write", `{"action":"create","object":"deals","items":[{"data":{"name":"Renewal","stage":"lead"}},{"data":{"name":"renewal"}}]}`)
	c := webtest.NewChromium(t, s.URL)
	c.SignIn(owner.Email, owner.Password)

	c.Open(dealsPath + "/new")
	for shape, want := range map[string][3]bool{"text": {false, false, true}, "multiselect": {true, false, false}, "relation-many": {false, true, false}} {
		webtest.Eval[string](c, `document.querySelector('#field-shape').value = '`+shape+`'`)
		if got := [3]bool{c.Visible("#field-options"), c.Visible("#field-target"), c.Visible("[value=unique]")}; got != want {
			t.Errorf("for %s, options, target and unique show: %v, want %v", shape, got, want)
		}
	}
	c.Screenshot("schema-new-attribute")

	c.Open(dealsPath + "/attributes/name")
	c.Click("[value=unique]")
	c.Follow("main form[action$='/name'] button")
	expectMention(t, c.Text("#in-the-way"), true, "Renewal", "renewal")
	c.Screenshot("schema-blocked")

	c.Open(dealsPath + "/attributes/stage/option?option=lead")
	c.Screenshot("schema-option")
	c.Follow("button.danger")
	c.Screenshot("schema-attribute")
	c.Click(".page-header .danger")
	c.Follow("dialog .primary")
	expectMention(t, c.Text(".restorable"), true, "Stage")
	c.Screenshot("schema-object")
	c.Open(schemaPath)
	c.Screenshot("schema")
}
