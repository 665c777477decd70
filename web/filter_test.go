package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const projectsPath = "/w/acme/objects/projects"

func TestAFilterIsBuiltStepByStep(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	addRecords(t, s, owner.Principal, "companies", `{"name":"Initech","domain":"initech.example"}`)
	addRecords(t, s, owner.Principal, "deals", `{"name":"Anvils","amount":"100 EUR","stage":"won"}`,
		`{"name":"Bolts","amount":"900 EUR","stage":"lost","company":"Initech"}`, `{"name":"Cranes","amount":"5000 EUR","stage":"won"}`)
	b := browserOf(t, s, owner)

	page := b.Get("/w/acme/objects/deals").Submit("Amount", nil)
	expectTexts(t, page, recordTitles, "Anvils", "Bolts", "Cranes")
	page = page.Submit("Apply", webtest.Fields{"v1": {"lots"}}).Expect(http.StatusUnprocessableEntity)
	expectList(t, "beside the value", []string{page.FieldError("v1")}, `"lots" is not an amount with a decimal point and no thousands marks.`)
	page = page.Submit("Stage", webtest.Fields{"v1": {"500"}}).Submit("Apply", webtest.Fields{"v2": {"won"}})
	expectTexts(t, page, recordTitles, "Cranes")
	page = page.Submit("Apply", webtest.Fields{"join": {"or"}}).Follow("Name")
	expectTexts(t, b.Get(page.URL.String()), recordTitles, "Cranes", "Bolts", "Anvils")
	page = page.Submit("Remove Amount", nil)
	expectTexts(t, page, recordTitles, "Cranes", "Anvils")
	page = page.Follow("Clear").Submit("Company › Domain", nil).Submit("Apply", webtest.Fields{"v1": {"initech"}})
	expectTexts(t, page, recordTitles, "Bolts")

	dealsOnly := access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}}}
	blind := browserOf(t, s, s.Member(owner, s.Role(owner, dealsOnly)))
	expectTexts(t, blind.Get(page.URL.String()), recordTitles, "Cranes", "Bolts", "Anvils")
	expectTexts(t, blind.Get(page.URL.String()), ".condition, [value^=company]")
	blind.Get("/w/acme/objects/companies/matches?q=init").Expect(http.StatusNotFound)
}

// Each filter is opened from its address and then sent again by its own form, which must have kept it.
func TestEveryOperatorOfEveryTypeIsOffered(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	addProjects(t, s, owner)
	object, err := s.Records.Object(t.Context(), owner.Principal, "projects")
	if err != nil {
		t.Fatal(err)
	}
	held := map[string][]string{
		"name": {"Warehouse locks"}, "phase": {"started"}, "budget": {"1234567.5"}, "lead": {"user:" + owner.Member.ID.String()},
		"clients": {"Harbour Freight", "Dockside"}, "tags": {"hardware", "on site"}, "size": {"large"}, "fit": {"4"}, "signed": {"true"},
		"doors": {"1400"}, "due": {"2026-03-31"}, "kickoff": {"2026-01-05T14:30"}, "phone": {"+44 (0)20 7946 0000 x12"},
		"inbox": {"locks?cc=x@harbour.example"}, "site": {"https://harbour.example/locks"}, "place": {"Rotterdam, NL"},
	}
	matching := map[record.Operator]bool{
		record.Is: true, record.AnyOf: true, record.IsNotEmpty: true, record.LessOrEqual: true, record.GreaterOrEqual: true,
		record.Contains: true, record.StartsWith: true, record.EndsWith: true,
	}
	b := browserOf(t, s, owner)
	for name, values := range held {
		for _, operator := range object.Attribute(name).Operators() {
			query := url.Values{"by1": {name}, "op1": {string(operator)}, "v1": values}
			page := b.Get(projectsPath+"?"+query.Encode()).Submit("Apply", nil).Expect(http.StatusOK)
			found := page.Find(`tbody th:contains("Warehouse locks")`).Length() == 1
			if found != matching[operator] || page.URL.Query().Get("op1") != string(operator) {
				t.Errorf("%s %s %v: found = %t, at %s", name, operator, values, found, page.URL.RawQuery)
			}
		}
	}
}
