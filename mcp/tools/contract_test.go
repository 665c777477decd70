package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/mcp/tool"
)

// call takes the tool's name and its arguments in one format.
func (w workspace) call(format string, args ...any) mcptest.Response {
	w.t.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return w.Call(name, arguments)
}

func (w workspace) refuses(code fault.Code, format string, args ...any) fault.Error {
	w.t.Helper()
	refusal := w.call(format, args...).Refusal()
	if refusal.Code != code {
		w.t.Errorf("%.200s\ngot %+v, want %s", fmt.Sprintf(format, args...), refusal, code)
	}
	return refusal
}

// allowed returns the workspace as a key sees it that may do only this.
func (w workspace) allowed(objects map[string][]access.Action, permissions ...access.Permission) workspace {
	w.Client = w.client(w.server.Role(w.owner, access.Rights{Objects: objects, Permissions: permissions}))
	return w
}

type stored struct {
	Version int           `json:"version"`
	Values  record.Values `json:"values"`
	Code    fault.Code    `json:"code"`
}

func (s stored) text(attribute string) string {
	text, _ := jsontext.AppendUnquote(nil, s.Values[attribute]) // empty for no value
	return string(text)
}

type storedPage struct {
	Results []stored `json:"results"`
	Rows    []stored `json:"rows"`
	Total   int      `json:"total"`
}

func (w workspace) read(refs ...string) []stored {
	w.t.Helper()
	var page storedPage
	w.call(`read {"refs":["%s"]}`, strings.Join(refs, `","`)).Into(&page)
	return page.Results
}

// names returns those of the records that a query lists.
func (w workspace) names(format string, args ...any) string {
	w.t.Helper()
	var page storedPage
	w.call("query "+format, args...).Into(&page)
	var names []string
	for _, row := range page.Rows {
		names = append(names, row.text("name"))
	}
	return strings.Join(names, " ")
}

func (w workspace) attach(target string) (doc, file string) {
	w.t.Helper()
	var entry document.Entry
	w.call(`organize {"action":"attach","target":%q,"file":{"filename":"walrus.txt","text":"A"}}`, target).Into(&entry)
	return entry.ID.String(), entry.Files[0].ID.String()
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const missingID = "00000000-0000-7000-8000-000000000000"

func TestTheEightVerbsSayWhatTheyChange(t *testing.T) {
	t.Parallel()
	var names []string
	for _, entry := range setup(t).Request("tools/list", map[string]any{"appId": access.WorkspaceTools}).Tools() {
		names = append(names, entry.Name)
		reads := slices.Contains([]string{"search", "query", "read"}, entry.Name)
		same(t, entry.Name, entry.Annotations.Hints, tool.Hints{ReadOnly: reads, Idempotent: reads, Destructive: !reads && entry.Name != "propose_memory"})
	}
	same(t, "the verbs", strings.Join(names, " "), "search query read write edit_content organize delete propose_memory")
}

func TestARevisionStaysWhenTheListShrinks(t *testing.T) {
	t.Parallel()
	w := setup(t)
	revisions := map[string]string{}
	for _, entry := range w.Tools() {
		revisions[entry.Name] = entry.Meta.Revision
	}
	fewer := w.client("", access.WorkspaceRead).Tools()
	same(t, "tools that read", len(fewer), 3)
	for _, entry := range fewer {
		same(t, entry.Name, entry.Meta.Revision, revisions[entry.Name])
	}
}

func TestAWithheldToolAnswersLikeAnUnknownOne(t *testing.T) {
	t.Parallel()
	reader := setup(t).client("", access.WorkspaceRead)
	for _, name := range []string{"delete", "create_record", "search_records"} {
		answer := reader.Call(name, `{"ref":"record:`+missingID+`"}`)
		same(t, name, fmt.Sprint(answer.Error), fmt.Sprintf("{-32602 Tool %s not found}", name))
	}
}

func TestArgumentsPastTheSchemaAreInvalidParams(t *testing.T) {
	t.Parallel()
	w := setup(t)
	id := w.create("contacts", `{"name":"Ada"}`)[0]
	repeat := func(item string, n int) string { return strings.Repeat(item+",", n-1) + item }
	for _, call := range []string{
		`read {"refs":[]}`,
		`read {"refs":[` + repeat(`"schema:*"`, 51) + `]}`,
		`read {"refs":["schema:*"],"include":["history"]}`,
		`query {"object":"contacts","limit":1001}`,
		`search {}`,
		`write {"action":"create","object":"contacts","items":[` + repeat(`{"data":{"name":"Bo"}}`, 101) + `]}`,
		`delete {"refs":["` + id + `"]}`,
		`delete {"ref":["` + id + `"]}`,
		`propose_memory {"learning":"No evidence."}`,
	} {
		same(t, call[:min(len(call), 80)], w.call("%s", call).Error.Code, -32602)
	}
	same(t, "contacts", w.names(`{"object":"contacts"}`), "Ada")
}

func TestEveryHitCanBeRead(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.attach(w.create("contacts", `{"name":"Walrus"}`)[0])
	kinds := map[string]bool{}
	for _, query := range []string{"walrus", "*"} {
		var page shownPage
		w.call(`search {"query":%q,"kinds":["record","document","file","user","schema","guide"]}`, query).Into(&page)
		for _, hit := range page.Hits {
			w.read(hit.ID)
			kinds[hit.ID[:strings.Index(hit.ID, ":")]] = true
		}
	}
	same(t, "kinds found", len(kinds), 6)
}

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

func TestEveryVerbRefusesABareIDAndAKindThatIsNotServed(t *testing.T) {
	t.Parallel()
	w := setup(t)
	bare := strings.TrimPrefix(w.create("contacts", `{"name":"Ada"}`)[0], "record:")
	for _, call := range callsOnAReference {
		for _, reference := range []string{bare, "email:" + bare, "thread:" + bare, "draft:" + bare, "event:" + bare, "skill:" + bare} {
			if refusal := w.refuses(fault.ReferenceInvalid, call, reference); !strings.Contains(refusal.Expected, "record:<id>") {
				t.Errorf("%s does not show the form: %+v", call, refusal)
			}
		}
	}
}

var callsOnAReference = []string{
	`read {"refs":[%q]}`,
	`write {"action":"update","refs":[%q],"data":{"name":"Other"}}`,
	`write {"action":"restore","refs":[%q]}`,
	`edit_content {"target":%q,"attribute":"notes","edits":[{"op":"append","text":"More."}]}`,
	`organize {"action":"rename","target":%q,"name":"Other"}`,
	`delete {"ref":%q}`,
	`propose_memory {"learning":"A fact.","evidenceExcerpt":"Words.","record":%q}`,
}

func TestWhatIsHiddenAnswersLikeWhatIsMissing(t *testing.T) {
	t.Parallel()
	w := setup(t)
	deal := w.create("deals", `{"name":"Pilot"}`)[0]
	doc, file := w.attach(deal)
	outsider := w.allowed(map[string][]access.Action{"contacts": access.Actions()}, access.ReadPeople)
	for _, call := range callsOnAReference {
		for _, hidden := range []string{deal, doc, file} {
			_, id, _ := strings.Cut(hidden, ":")
			for _, kind := range []string{"record:", "document:", "file:", "user:", "memory:record:"} {
				got, want := outsider.call(call, kind+id), outsider.call(call, kind+missingID)
				got.Refusal()
				same(t, fmt.Sprintf(call, kind+hidden), got.Body, want.Body)
			}
		}
	}

	refusal := w.refuses(fault.WrongKind, `read {"refs":[%q]}`, strings.Replace(doc, "document:", "record:", 1))
	same(t, "for one who may read it", refusal.Next, "read "+doc)
}

func TestUsersAnswerToTheirOwnPermission(t *testing.T) {
	t.Parallel()
	w := setup(t)
	colleague := "user:" + w.server.Member(w.owner, access.MemberRole).Member.ID.String()
	all := map[string][]access.Action{"contacts": access.Actions(), "companies": access.Actions(), "deals": access.Actions()}
	for _, call := range []string{`read {"refs":["` + colleague + `"]}`, `search {"query":"member","kinds":["user"]}`} {
		same(t, call, w.allowed(all).call("%s", call).Refusal().Message, `Access denied: not authorized to read "people"`)
		same(t, call, strings.Contains(w.allowed(all, access.ReadPeople).call("%s", call).OK(), colleague), true)
	}
	same(t, "a plain search", w.allowed(all).call(`search {"query":"member"}`).OK(), `{"hits":[]}`)
}

func TestAVisibleToolRefusesAnObjectOutOfReach(t *testing.T) {
	t.Parallel()
	w := setup(t)
	company, contact := w.create("companies", `{"name":"Initech"}`)[0], w.create("contacts", `{"name":"Ada"}`)[0]
	deal := w.create("deals", `{"name":"Pilot"}`)[0]
	narrow := w.allowed(map[string][]access.Action{"contacts": access.Actions(), "companies": {access.Read}})
	for call, want := range map[string]string{
		`query {"object":"deals"}`: `read \"deals\"`,
		`write {"action":"create","object":"companies","data":{"name":"Other"}}`:     `create \"companies\"`,
		`write {"action":"update","refs":["COMPANY"],"data":{"name":"Other"}}`:       `update \"companies\"`,
		`organize {"action":"create_folder","target":"COMPANY","folderPath":"/New"}`: `update \"companies\"`,
		`delete {"ref":"COMPANY"}`: `delete \"companies\"`,
	} {
		text, isError := narrow.call("%s", strings.ReplaceAll(call, "COMPANY", company)).Text()
		same(t, call, fmt.Sprint(isError, " ", text), `true {"error":"Access denied: not authorized to `+want+`"}`)
	}

	var written record.Written
	narrow.call(`write {"action":"update","refs":[%q,%q,%q],"data":{"name":"Changed"}}`, company, contact, deal).Into(&written)
	var outcomes []string
	for _, refusal := range written.Errors {
		outcomes = append(outcomes, fmt.Sprint(refusal.Index, " ", refusal.Reason.Code))
	}
	same(t, "refused in the batch", strings.Join(outcomes, ", "), "0 ACCESS_DENIED, 2 NOT_FOUND")
	after := w.read(company, contact, deal)
	same(t, "after the batch", after[0].text("name")+" "+after[1].text("name")+" "+after[2].text("name"), "Initech Changed Pilot")
	read := narrow.read(deal, "schema:deals", contact)
	same(t, "a batch of reads", fmt.Sprintf("%s %s %s", read[0].Code, read[1].Code, read[2].text("name")), "NOT_FOUND ACCESS_DENIED Changed")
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
