package tools_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestSearchForgivesCaseAccentsAndScriptsWithoutSpaces(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ids := w.create("contacts", `{"name":"Bo","notes":"Met Émile Zola."}`, `{"name":"Émile Zola","email":"e.zola@livres.example"}`, `{"name":"東京都庁の山田"}`)
	for query, want := range map[string][]string{
		"EMILE": {ids[1], ids[0]}, "zol": {ids[1], ids[0]}, "e.zola@livres.example": {ids[1]}, "都庁": {ids[2]}, "emile nobody": nil,
	} {
		var page shownPage
		w.call(`search {"query":%q}`, query).Into(&page)
		var got []string
		for _, hit := range page.Hits {
			got = append(got, hit.ID)
		}
		same(t, query, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestEveryOperatorChoosesItsRecords(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.create("companies", `{"name":"Initech","domain":"initech.example"}`)
	w.create("deals", `{"name":"Anvil","amount":"10 EUR","stage":"won","company":"initech.example"}`, `{"name":"Bolt","amount":"20 EUR","stage":"lost"}`, `{"name":"Cable"}`)
	for rule, want := range map[string]string{
		`stage is "won"`: "Anvil", `stage is_not "won"`: "Bolt Cable", `stage any_of ["won","lost"]`: "Anvil Bolt", `stage none_of ["won","lost"]`: "Cable",
		`amount less_than 20`: "Anvil", `amount less_or_equal 20`: "Anvil Bolt", `amount greater_than 10`: "Bolt", `amount greater_or_equal 10`: "Anvil Bolt",
		`amount is_empty null`: "Cable", `amount is_not_empty null`: "Anvil Bolt",
		`name contains "OL"`: "Bolt", `name not_contains "b"`: "Anvil", `name starts_with "c"`: "Cable", `name ends_with "l"`: "Anvil",
		`company.domain is "initech.example"`: "Anvil", `created_by is "owner@acme.example"`: "Anvil Bolt Cable", `updated_at less_than "2000-01-01"`: "",
	} {
		part := strings.Fields(rule)
		same(t, rule, w.names(`{"object":"deals","filters":{"rules":[{"attribute":%q,"operator":%q,"value":%s}]}}`, part[0], part[1], part[2]), want)
	}
	for combinator, want := range map[string]string{"or": "Cable Anvil", "and": ""} {
		same(t, combinator, w.names(`{"object":"deals","sorts":[{"attribute":"created_at","direction":"desc"}],"filters":{"combinator":%q,"rules":[
			{"attribute":"stage","operator":"is","value":"won"},{"attribute":"stage","operator":"is_empty"}]}}`, combinator), want)
	}
}

func TestEveryMeasureAndBucket(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.create("deals", `{"name":"Anvil","amount":"0.10 EUR","close_date":"2026-05-14"}`, `{"name":"Bolt","amount":"0.20 EUR","close_date":"2026-05-14"}`,
		`{"name":"Cable","amount":"5 USD","close_date":"2026-05-14"}`)
	for aggregate, want := range map[string]string{
		`"sum","attribute":"amount"`: `"value":null,"byCurrency":{"EUR":"0.30","USD":"5.00"}`, `"avg","attribute":"amount"`: `"EUR":"0.15"`,
		`"min","attribute":"amount"`: `"EUR":"0.10"`, `"max","attribute":"amount"`: `"EUR":"0.20"`,
		`"count","groupBy":"close_date","bucket":"day"`:     `"key":"2026-05-14","value":3`,
		`"count","groupBy":"close_date","bucket":"week"`:    `"key":"2026-05-11","value":3`,
		`"count","groupBy":"close_date","bucket":"month"`:   `"key":"2026-05-01","value":3`,
		`"count","groupBy":"close_date","bucket":"quarter"`: `"key":"2026-04-01","value":3`,
		`"count","groupBy":"close_date","bucket":"year"`:    `"key":"2026-01-01","value":3`,
	} {
		if got := w.call(`query {"object":"deals","aggregate":{"measure":%s}}`, aggregate).OK(); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", aggregate, got, want)
		}
	}
}

func TestAValueOfEveryTypeReadsBack(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.create("companies", `{"name":"Initech"}`, `{"name":"Twin"}`, `{"name":"Twin"}`)
	const company, owner = `{"id":"record:<id>","label":"Initech"}`, `{"id":"user:<id>","label":"owner"}`
	forms := map[string][2]string{ // what is written, and what is read if that differs
		"text": {`"Plain"`}, "textarea": {`"Two\nlines"`}, "richtext": {`"**Bold**"`}, "email": {`"ada@acme.example"`},
		"url": {`"acme.example"`, `"https://acme.example"`}, "phone": {`"+1 415 555 0100"`}, "number": {`12.5`}, "rating": {`4`}, "checkbox": {`true`},
		"currency": {`{"amount":"99999999999999.99","currency":"EUR"}`}, "date": {`"2026-03-31"`}, "datetime": {`"2026-03-31T14:30:00+02:00"`, `"2026-03-31T12:30:00Z"`},
		"status": {`"open"`}, "select": {`"OPEN"`, `"open"`}, "multiselect": {`["open"]`}, "location": {`{"city":"Lyon"}`},
		"user": {`"owner@acme.example"`, owner}, "user-many": {`["me"]`, "[" + owner + "]"},
		"relation": {`"Initech"`, company}, "relation-many": {`["Initech"]`, "[" + company + "]"},
	}
	object := record.Object{Name: "things", Attributes: []*record.Attribute{{Name: "name", Type: record.Text, Required: true}}}
	data := `{"name":"Thing"`
	for _, shape := range record.Shapes() {
		a := &record.Attribute{Name: record.NameFor(shape.String()), Type: shape.Type, Format: shape.Format, Many: shape.Many}
		if a.HasOptions() {
			a.Options = []string{"open"}
		} else if a.Type == record.Relation {
			a.Target = "companies"
		}
		object.Attributes, data = append(object.Attributes, a), fmt.Sprintf("%s,%q:%s", data, a.Name, forms[shape.String()][0])
	}
	if err := w.server.Records.CreateObject(t.Context(), w.owner.Principal, object); err != nil {
		t.Fatal(err)
	}
	values := w.read(w.create("things", data+"}")[0])[0].Values
	for shape, form := range forms {
		want := form[0]
		if form[1] != "" {
			want = form[1]
		}
		same(t, shape, anyID.ReplaceAllString(string(values[record.NameFor(shape)]), "<id>"), want)
	}
	w.refuses(fault.ValueInvalid, `write {"action":"create","object":"things","data":{"name":"Unclear","relation":"Twin"}}`)
	w.refuses(fault.Immutable, `write {"action":"create","object":"things","data":{"name":"Old","created_at":"2020-01-01"}}`)
	w.refuses(fault.TooLarge, `write {"action":"create","object":"things","data":{"name":%q}}`, strings.Repeat("a", record.MaxTextBytes+1))
}

func TestWritesChangeOnlyWhatTheyName(t *testing.T) {
	t.Parallel()
	w := setup(t)
	const upsert = `write {"action":"upsert","object":"contacts","match":"email","idempotency_key":"once","items":[
		{"data":{"email":"ADA@acme.example","notes":%q}},{"data":{"email":"bo@acme.example","name":"Bo"}}]}`
	ada := w.create("contacts", `{"name":"Ada","email":"ada@acme.example","phone":"555 0100"}`)[0]
	shown := func() string {
		r := w.read(ada)[0]
		return fmt.Sprintf("%d|%s|%s|%s", r.Version, r.text("name"), r.text("phone"), r.text("notes"))
	}

	first := w.call(upsert, "Tea").OK()
	same(t, "a repeat", w.call(upsert, "Tea").OK(), first)
	w.refuses(fault.ValueInvalid, upsert, "Coffee")
	w.call(`write {"action":"update","refs":[%q],"data":{"name":"Trial"},"dry_run":true}`, ada).OK()
	same(t, "contacts", w.names(`{"object":"contacts"}`), "Ada Bo")
	same(t, "after the upsert", shown(), "2|Ada|555 0100|Tea")

	w.call(`write {"action":"update","items":[{"ref":%q,"version":2,"data":{"phone":null},"clear":["notes"]}]}`, ada).OK()
	same(t, "with clear", shown(), "3|Ada|555 0100|")
	w.call(`write {"action":"update","items":[{"ref":%q,"data":{"phone":null}}]}`, ada).OK()
	w.refuses(fault.StaleVersion, `write {"action":"update","items":[{"ref":%q,"version":3,"data":{"name":"Stale"}}]}`, ada)
	same(t, "with null", shown(), "4|Ada||")

	blind := w.allowed(map[string][]access.Action{"contacts": {access.Create}})
	const duplicate = `write {"action":"create","object":"contacts","data":{"name":"Again","email":"ada@acme.example"}}`
	same(t, "a duplicate", w.refuses(fault.Duplicate, duplicate).Next, "read "+ada)
	same(t, "a duplicate of what is hidden", anyID.MatchString(fmt.Sprintf("%#v", blind.refuses(fault.Duplicate, duplicate))), false)
}

func TestADeletedRecordWaitsInTheTrash(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ada := w.create("contacts", `{"name":"Ada"}`, `{"name":"Bo"}`)[0]
	var deleted record.Deleted
	w.call(`delete {"ref":%q}`, ada).Into(&deleted)
	same(t, "kept for", time.Until(deleted.RestorableUntil).Round(time.Hour), 30*24*time.Hour)
	same(t, "contacts", w.names(`{"object":"contacts"}`), "Bo")

	// The values would otherwise be acknowledged and dropped.
	w.refuses(fault.ValueInvalid, `write {"action":"restore","refs":[%q],"data":{"name":"Ada again"}}`, ada)
	same(t, "the trash", w.names(`{"object":"contacts","trashed":true}`), "Ada")
	w.call(`write {"action":"restore","refs":[%q],"data":{},"clear":[]}`, ada).OK()
	same(t, "contacts", w.names(`{"object":"contacts"}`), "Ada Bo")
}

func TestPassagesAreEditedAllOrNone(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ada := w.create("contacts", `{"name":"Ada","notes":"Likes tea. Likes cake."}`)[0]
	const edit = `edit_content {"target":%q,"attribute":"notes","edits":[
		{"op":"replace","find":"tea","text":"coffee"},{"op":"insert_after","find":%q,"text":" and jam"},{"op":"append","text":"Calls on Mondays."}]}`
	same(t, "next", w.refuses(fault.PassageAmbiguous, edit, ada, "Likes").Next, "read")
	same(t, "next", w.refuses(fault.PassageNotFound, edit, ada, "bread").Next, "read")
	writer := w
	writer.Client = w.client("", access.WorkspaceWrite)
	same(t, "without the read scope", writer.call(edit, ada, "cake").Refusal().Message, `Access denied: not authorized to read "contacts"`)
	same(t, "version", w.read(ada)[0].Version, 1)

	w.call(edit, ada, "cake").OK()
	same(t, "notes", w.read(ada)[0].text("notes"), "Likes coffee. Likes cake and jam.\n\nCalls on Mondays.")
}

func TestALargeSchemaComesWholeOverSeveralPages(t *testing.T) {
	t.Parallel()
	w := setup(t)
	object := record.Object{Name: "surveys", Attributes: []*record.Attribute{{Name: "name", Type: record.Text, Required: true}}}
	var options []string
	for i := range record.MaxOptions {
		options = append(options, fmt.Sprint("One of a long list of answers, number ", i))
	}
	for i := range 5 {
		object.Attributes = append(object.Attributes, &record.Attribute{Name: fmt.Sprint("answer", i), Type: record.Select, Options: options})
	}
	if err := w.server.Records.CreateObject(t.Context(), w.owner.Principal, object); err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, page := range pages[struct {
		Results []struct {
			Attributes []record.Attribute `json:"attributes"`
			Truncated  []string           `json:"truncated"`
		} `json:"results"`
	}](w, "read", `"refs":["schema:surveys"]`) {
		for _, a := range page.Results[0].Attributes {
			listed = append(listed, a.Name)
		}
		listed = append(listed, fmt.Sprint(page.Results[0].Truncated))
	}
	same(t, "pages", strings.Join(listed, " "), "name answer0 answer1 [attributes] answer2 answer3 [attributes] answer4 []")
}
