package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const recordTitles = "tbody th"

// addRecords makes a record from each JSON object, and returns the path of the first one's page.
func addRecords(t *testing.T, s *servertest.Server, p access.Principal, object string, records ...string) string {
	t.Helper()
	items := make([]record.Item, len(records))
	for i, data := range records {
		if err := json.Unmarshal([]byte(data), &items[i].Data); err != nil {
			t.Fatal(err)
		}
	}
	written, err := s.Records.Write(t.Context(), p, record.Write{Action: record.Create, Object: object, Items: items})
	if err != nil || len(written.Errors) > 0 {
		t.Fatal(err, written.Errors)
	}
	return fmt.Sprintf("/w/%s/objects/%s/records/%s", p.Workspace.Slug, object, written.Records[0].ID.ID)
}

// addProjects defines an object with every type of attribute. It returns the page of a record that fills them all.
func addProjects(t *testing.T, s *servertest.Server, owner servertest.User) string {
	t.Helper()
	err := s.Records.CreateObject(t.Context(), owner.Principal, record.Object{Name: "projects", Attributes: []*record.Attribute{
		{Name: "name", Type: record.Text, Required: true},
		{Name: "phase", Type: record.Status, Options: []string{"planned", "started", "done"}},
		{Name: "budget", Type: record.Currency},
		{Name: "lead", Type: record.User},
		{Name: "clients", Type: record.Relation, Target: "companies", Many: true},
		{Name: "tags", Type: record.Multiselect, Options: []string{"hardware", "on site"}},
		{Name: "size", Type: record.Select, Options: []string{"small", "large"}},
		{Name: "fit", Type: record.Rating},
		{Name: "signed", Type: record.Checkbox},
		{Name: "doors", Type: record.Number},
		{Name: "due", Type: record.Date},
		{Name: "kickoff", Type: record.Datetime},
		{Name: "phone", Type: record.Phone},
		{Name: "inbox", Type: record.Text, Format: record.Email},
		{Name: "site", Type: record.Text, Format: record.URL},
		{Name: "place", Type: record.Location},
		{Name: "summary", Type: record.Textarea},
		{Name: "plan", Type: record.Richtext},
	}})
	if err != nil {
		t.Fatal(err)
	}
	addRecords(t, s, owner.Principal, "companies", `{"name":"Harbour Freight","domain":"harbour.example"}`, `{"name":"Dockside"}`)
	const plan = "# Scope\nReplace **every** lock in `hall B`, as in [the survey](https://harbour.example/survey).\n\n" +
		"- [x] Survey\n- [ ] Order parts\n\n> Work only after 18:00.\n\n| Part | Count |\n|---|--:|\n| Cylinder | 140 |"
	return addRecords(t, s, owner.Principal, "projects", `{
		"name":"Warehouse locks", "phase":"started", "budget":"1234567.5 EUR", "lead":"me", "clients":["Harbour Freight","Dockside"],
		"tags":["hardware","on site"], "size":"large", "fit":4, "signed":true, "doors":1400, "due":"2026-03-31",
		"kickoff":"2026-01-05T15:30:00+01:00", "phone":"+44 (0)20 7946 0000 x12", "inbox":"locks?cc=x@harbour.example",
		"site":"harbour.example/locks", "place":{"city":"Rotterdam","country":"NL"}, "summary":"Two halls.\n*Not* Markdown.",
		"plan":`+strconv.Quote(plan)+`}`,
		`{"name":"Yard gate", "signed":false}`)
}

func TestRecordPageShowsEveryType(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	path := addProjects(t, s, owner)
	page := browserOf(t, s, owner).Get("/").Follow("Projects").Follow("Warehouse locks")
	expectAt(t, page, path)

	expectTexts(t, page.Within(".card", "Details"), "dd",
		"Warehouse locks", "started", "1,234,567.50 EUR", "owner", "Harbour Freight Dockside", "hardware on site", "large", "★★★★ ☆", "Yes", "1400",
		"Mar 31, 2026", "Jan 5, 2026, 2:30 PM UTC", "+44 (0)20 7946 0000 x12", "locks?cc=x@harbour.example", "https://harbour.example/locks", "Rotterdam, NL")
	for _, href := range []string{"tel:+442079460000", "mailto:locks%3Fcc=x@harbour.example", "https://harbour.example/locks", "https://harbour.example/survey"} {
		if page.Find(`a[href="`+href+`"]`).Length() != 1 {
			t.Errorf("there is no link to %s", href)
		}
	}
	expectTexts(t, page, ".prose strong", "every")
	page.Expect(http.StatusOK, "*Not* Markdown.", "by owner", "record:"+path[strings.LastIndex(path, "/")+1:])
	page.Follow("Dockside").Expect(http.StatusOK, "1 record links here through Clients").Follow("Warehouse locks")
}

func TestRecordTableSortsPagesAndSearches(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	company := addRecords(t, s, owner.Principal, "companies", `{"name":"Initech"}`)
	deals := []string{`{"name":"Unlinked renewal"}`}
	for i := 1; i <= 51; i++ {
		deals = append(deals, fmt.Sprintf(`{"name":"Deal %02d","amount":"%d EUR","company":"Initech"}`, i, 1000-i))
	}
	addRecords(t, s, owner.Principal, "deals", deals...)
	b := browserOf(t, s, owner)

	first := b.Get("/").Follow("Deals").Expect(http.StatusOK, "1–50 of 52")
	expectTexts(t, first, "thead th", "Name", "Amount", "Stage", "Company", "Close date", "Updated")
	last := first.Follow("Next").Expect(http.StatusOK, "51–52 of 52")
	expectTexts(t, last, recordTitles, "Deal 51", "Unlinked renewal")
	expectTexts(t, last, ".pagination a[href]", "Previous")

	cheapest := last.Follow("Amount").Expect(http.StatusOK, "1–50 of 52")
	expectTexts(t, cheapest, "[aria-sort=ascending]", "Amount")
	expectTexts(t, cheapest.Follow("Next"), recordTitles, "Deal 01", "Unlinked renewal")
	expectTexts(t, cheapest.Follow("Amount").Follow("Next"), recordTitles, "Deal 51", "Unlinked renewal")

	search := func(words string) *webtest.Page { return first.Submit("Search", webtest.Fields{"q": {words}}) }
	expectTexts(t, search("renew").Expect(http.StatusOK, "1 match"), recordTitles, "Unlinked renewal")
	search("deal").Follow("Next").Expect(http.StatusOK, "Matches 51–51")
	search("zebra").Expect(http.StatusOK, "Nothing found").Follow("Show all").Expect(http.StatusOK, "of 52")

	linked := b.Get(company).Follow("Show all 51").Expect(http.StatusOK, "1–50 of 51")
	expectTexts(t, linked, ".condition .picker > .picked", "Initech")
	expectTexts(t, linked.Follow("Amount").Follow("Next"), recordTitles, "Deal 01")

	for query, text := range map[string]string{
		"sort=notes": "1–50", "sort=%27--": "1–50", "page=-1": "1–50", "page=99999999999999999999": "1–50", "by1=gone&op1=is&v1=x": "1–50",
		"page=8000000": "1–50", "page=9": "ends before this page", "q=deal&page=9": "ends before this page", "q=%25%27%26%21": "Nothing found",
	} {
		b.Get("/w/acme/objects/deals?"+query).Expect(http.StatusOK, text)
	}
}

func TestRecordPagesFollowRights(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	company := addRecords(t, s, owner.Principal, "companies", `{"name":"Initech"}`)
	deal := addRecords(t, s, owner.Principal, "deals", `{"name":"Renewal","company":"Initech"}`)
	contact := addRecords(t, s, owner.Principal, "contacts", `{"name":"Pat Sample","company":"Initech"}`)
	reader := func(objects ...string) *webtest.Browser {
		rights := access.Rights{Objects: map[string][]access.Action{}}
		for _, object := range objects {
			rights.Objects[object] = []access.Action{access.Read}
		}
		return browserOf(t, s, s.Member(owner, s.Role(owner, rights)))
	}

	expectTexts(t, browserOf(t, s, owner).Get("/w/acme/objects/deals"), ".page-header .button", "Export all", "Import CSV", "New record")
	expectTexts(t, reader("companies", "deals").Get(company), recordTitles, "Renewal")

	b := reader("deals")
	table := b.Get("/w/acme/objects/deals")
	expectTexts(t, table, ".page-header .button", "Export all")
	for _, page := range []*webtest.Page{table, b.Get(deal).Expect(http.StatusOK, "by another member")} {
		if strings.Contains(page.Body, "Initech") || strings.Contains(page.Text("main"), "owner") {
			t.Errorf("%s names what the role may not read: %s", page.URL.Path, page.Text("main"))
		}
	}

	foreign := addRecords(t, s, s.Workspace("globex").Principal, "deals", `{"name":"Theirs"}`)
	const id = len("00000000-0000-0000-0000-000000000000")
	missing := b.Get(deal[:len(deal)-id] + "00000000-0000-0000-0000-000000000000").Expect(http.StatusNotFound)
	for _, path := range []string{strings.Replace(contact, "contacts", "deals", 1), strings.Replace(foreign, "globex", "acme", 1)} {
		if page := b.Get(path); page.Status != missing.Status || page.Body != missing.Body {
			t.Errorf("%s differs from a missing record: %s", path, page.Text("main"))
		}
	}
	if hidden, unknown := b.Get("/w/acme/objects/contacts"), b.Get("/w/acme/objects/nothing").Expect(http.StatusNotFound); hidden.Body != unknown.Body {
		t.Errorf("a hidden object differs from an unknown one: %s", hidden.Text("main"))
	}
}

func TestADeletedRecordIsNotLinkedTo(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	company := addRecords(t, s, owner.Principal, "companies", `{"name":"Initech"}`)
	deal := addRecords(t, s, access.Operator(owner.Workspace), "deals", `{"name":"Renewal","company":"Initech"}`)
	if _, err := s.Records.Delete(t.Context(), owner.Principal, "record:"+company[strings.LastIndex(company, "/")+1:]); err != nil {
		t.Fatal(err)
	}
	b := browserOf(t, s, owner)
	expectTexts(t, b.Get(deal).Expect(http.StatusOK, "Initech (deleted)", "Created by Operator"), "a.chip")
	b.Get(company).Expect(http.StatusNotFound, "in the trash")
	b.Get("/w/acme/objects/companies").Expect(http.StatusOK, "No records yet").Follow("Import CSV")
}

// hostileText tries to break out of an element, an attribute and a title.
const hostileText = `</title>"'><img id=injected src=x onerror=alert(1)>`

// addHostile fills a workspace's names and values with hostileText, and returns the pages that show it.
func addHostile(t *testing.T, s *servertest.Server, owner servertest.User) []string {
	t.Helper()
	b := browserOf(t, s, owner)
	b.Post("/account/name", webtest.Fields{"name": {hostileText}}).Expect(http.StatusOK)
	b.Post("/workspaces/new", webtest.Fields{"workspace": {hostileText}, "slug": {"hostile"}}).Expect(http.StatusOK, "Welcome to "+hostileText)
	err := s.Records.CreateObject(t.Context(), owner.Principal, record.Object{Name: "things", Label: hostileText, Attributes: []*record.Attribute{
		{Name: "name", Label: hostileText, Type: record.Text, Required: true},
		{Name: "kind", Type: record.Select, Options: []string{hostileText}},
		{Name: "company", Label: hostileText, Type: record.Relation, Target: "companies"},
		{Name: "place", Type: record.Location},
		{Name: "summary", Type: record.Textarea},
		{Name: "notes", Type: record.Richtext},
	}})
	if err != nil {
		t.Fatal(err)
	}
	company := addRecords(t, s, owner.Principal, "companies", fmt.Sprintf(`{"name":%q,"domain":%q}`, hostileText, strings.Repeat("W", 2000)))
	notes := hostileText + "\n\n<script>alert(1)</script>\n\n![pixel](https://evil.example/p.png) [go](javascript:alert(1))\n\n" + strings.Repeat("W", 500)
	thing := addRecords(t, s, owner.Principal, "things",
		fmt.Sprintf(`{"name":%q,"kind":%[1]q,"company":%[1]q,"place":%[1]q,"summary":%[1]q,"notes":%q}`, hostileText, notes))
	return []string{
		"/w/hostile", "/account", "/w/acme/objects/things", "/w/acme/objects/things?q=" + url.QueryEscape(hostileText), company, thing,
		thing + "/edit", "/w/acme/objects/things?by1=kind&op1=any_of&by2=company&op2=is&v2=" + url.QueryEscape(hostileText),
	}
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	for _, path := range addHostile(t, s, owner) {
		page := b.Get(path).Expect(http.StatusOK)
		if !strings.Contains(page.Text("main"), hostileText) || page.Find(`#injected, body script, main img, [href^="javascript"]`).Length() > 0 {
			t.Errorf("%s does not show the text as text: %s", path, page.Body)
		}
	}
}
