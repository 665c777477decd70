package tools_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/lookup"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type workspace struct {
	mcptest.Client

	t      *testing.T
	server *servertest.Server
	owner  servertest.User
}

func setup(t *testing.T) workspace {
	t.Helper()
	w := workspace{t: t, server: servertest.Start(t)}
	w.owner = w.server.Workspace("acme")
	w.Client = w.client("")
	return w
}

func (w workspace) client(role string, scopes ...access.Scope) mcptest.Client {
	return mcptest.New(w.t, w.server.URL+"/mcp", w.server.NarrowedKey(w.owner, role, scopes...).Token)
}

func (w workspace) create(object string, data ...string) (ids []string) {
	w.t.Helper()
	var written record.Written
	w.Call("write", fmt.Sprintf(`{"action":"create","object":%q,"items":[{"data":%s}]}`, object, strings.Join(data, `},{"data":`))).Into(&written)
	for _, stored := range written.Records {
		ids = append(ids, stored.ID.String())
	}
	if len(ids) != len(data) {
		w.t.Fatalf("refused: %+v", written.Errors)
	}
	return ids
}

var (
	anyID     = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	anyMoment = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	anyCursor = regexp.MustCompile(`"next_cursor":"[^"]+"`)
)

// The transcript shows the shape of every kind of result and refusal, as a model meets it.
func TestTypicalResults(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.create("companies", `{"name":"Initech","domain":"initech.example"}`)
	ada := w.create("contacts", `{"name":"Ada Owner","email":"ada@initech.example","company":"Initech","notes":"Likes tea."}`)[0]
	w.create("deals", `{"name":"Pilot","amount":"1200.5 EUR","stage":"won","company":"Initech"}`, `{"name":"Renewal","amount":"90 USD","stage":"won"}`)
	contactsOnly := w.client(w.server.Role(w.owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read, access.Update}}}))
	ids := strings.NewReplacer("ADA_ID", strings.TrimPrefix(ada, "record:"), "OWNER_ID", w.owner.Member.ID.String())

	var transcript strings.Builder
	run := func(client mcptest.Client, calls ...string) {
		for _, call := range calls {
			name, arguments, _ := strings.Cut(call, " ")
			text, isError := client.Call(name, ids.Replace(arguments)).Text()
			text = anyCursor.ReplaceAllString(anyMoment.ReplaceAllString(anyID.ReplaceAllString(text, "<id>"), "<time>"), `"next_cursor":"<cursor>"`)
			fmt.Fprintf(&transcript, "> %s\n%s %s\n\n", call, map[bool]string{false: "<", true: "!"}[isError], text)
		}
	}
	run(w.Client,
		`search {"query":"owner"}`,
		`search {"query":"initech","limit":1}`,
		`search {"query":"amount","kinds":["schema"]}`,
		`search {"query":"*","kinds":["user"]}`,
		`search {"query":"nothing"}`,
		`query {"object":"deals","sorts":[{"attribute":"amount","direction":"desc"}],"limit":1}`,
		`query {"object":"deals","fields":["name","created_by"],"offset":1}`,
		`query {"object":"deals","trashed":true}`,
		`query {"object":"deals","aggregate":{"measure":"sum","attribute":"amount","groupBy":"stage"}}`,
		`query {"object":"deals","aggregate":{"measure":"count","groupBy":"company"}}`,
		`query {"object":"deals","filters":null,"sorts":[],"fields":["name"],"cursor":"","aggregate":{},"limit":null}`,
		`query {"object":"deal"}`,
		`query {"object":"deals","fields":["value"]}`,
		`query {"object":"deals","filters":{"rules":[{"attribute":"stage","operator":"is","value":"open"}]}}`,
		`read {"refs":["record:ADA_ID","user:OWNER_ID","schema:contacts","guide:*"]}`,
		`read {"refs":["record:ADA_ID"],"fields":["email"]}`,
		`read {"refs":["ADA_ID","user:ADA_ID","record:OWNER_ID","record:00000000-0000-7000-8000-000000000000","email:1","guide:nothing"]}`,
		`read {"refs":["ADA_ID"]}`,
		`write {"action":"create","object":"contacts","items":[{"data":{"name":"Bo"}},{"data":{"name":"Again","email":"ada@initech.example"}}],"dry_run":true}`,
		`write {"action":"update","refs":["record:ADA_ID"],"data":{"phone":"555 0100","email":null},"clear":null}`,
		`write {"action":"update","items":[{"ref":"record:ADA_ID","version":1,"data":{"name":"Stale"}}]}`,
		`write {"action":"upsert","object":"contacts","items":[{"data":{"name":"Bo"}}]}`,
		`write {"action":"update","items":[{"ref":"record:ADA_ID"}],"data":{"name":"Both"}}`,
		`write {"action":"create","object":"contacts"}`,
		`edit_content {"target":"record:ADA_ID","attribute":"notes","edits":[{"op":"replace","find":" tea","text":""}]}`,
		`edit_content {"target":"record:ADA_ID","attribute":"name","edits":[{"op":"append","text":"x"}]}`,
	)
	run(contactsOnly,
		`read {"refs":["schema:*","record:ADA_ID","schema:deals","user:OWNER_ID"]}`,
		`search {"query":"initech"}`,
		`search {"query":"pilot","objects":["deals"]}`,
		`write {"action":"create","object":"contacts","items":[{"data":{"name":"Bo"}}]}`,
	)
	run(w.Client,
		`delete {"ref":"record:ADA_ID"}`,
		`read {"refs":["record:ADA_ID"]}`,
		`write {"action":"restore","refs":["record:ADA_ID"]}`,
		`delete {"ref":"user:OWNER_ID"}`,
	)
	mcptest.Golden(t, "testdata/workspace.golden", transcript.String())
}

func TestEveryExampleInTheGuidesWorks(t *testing.T) {
	t.Parallel()
	w := setup(t)
	err := w.server.Records.CreateObject(t.Context(), w.owner.Principal, record.Object{Name: "orders", Folders: []string{"Invoices"}, Attributes: []*record.Attribute{
		{Name: "name", Type: record.Text, Required: true},
		{Name: "reference", Type: record.Text, Unique: true},
		{Name: "total", Type: record.Currency},
		{Name: "state", Type: record.Status, Options: []string{"open", "paid"}},
		{Name: "due", Type: record.Date},
		{Name: "customer", Type: record.Relation, Target: "companies"},
		{Name: "notes", Type: record.Richtext},
	}})
	if err != nil {
		t.Fatal(err)
	}
	id, examples := w.create("orders", `{"name":"Example"}`)[0], 0
	var attached document.Entry
	w.Call("organize", `{"action":"attach","target":"`+id+`","file":{"filename":"a.txt","text":"A"}}`).Into(&attached)
	ids := strings.NewReplacer("record:<id>", id, "document:<id>", attached.ID.String(), "file:<id>", attached.Files[0].ID.String())
	for _, guide := range lookup.Guides() {
		for _, call := range regexp.MustCompile(`(?m)^(\w+) (\{.*\})$`).FindAllStringSubmatch(guide.Text, -1) {
			examples++
			if text, isError := w.Call(call[1], ids.Replace(call[2])).Text(); isError {
				t.Errorf("%s: %s gives %s", guide.Ref, call[0], text)
			}
		}
	}
	if examples < 10 {
		t.Errorf("found only %d examples", examples)
	}
}

func TestInstructionsNameOnlyReadableObjects(t *testing.T) {
	t.Parallel()
	w := setup(t)
	role := w.server.Role(w.owner, access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}, "contacts": {access.Create}}})
	for want, client := range map[string]mcptest.Client{
		"contacts, companies, deals": w.Client,
		"deals":                      w.client(role),
		"":                           w.client("", access.WorkspaceWrite),
	} {
		var result struct {
			Instructions string `json:"instructions"`
		}
		client.Request("server/discover", nil).Decode(&result)
		if got := regexp.MustCompile(`contacts|companies|deals`).FindAllString(result.Instructions, -1); strings.Join(got, ", ") != want {
			t.Errorf("the instructions name %v, want %q", got, want)
		}
	}
}

// pages follows next_cursor, and checks that every page stays within what clients show.
func pages[Page any](w workspace, name, arguments string) (all []Page) {
	w.t.Helper()
	for cursor := ""; len(all) == 0 || cursor != ""; {
		response := w.Call(name, fmt.Sprintf(`{"cursor":%q,%s}`, cursor, arguments))
		if size := len(response.OK()); size > 30_000 {
			w.t.Errorf("a page of %s takes %d bytes", name, size)
		}
		var page Page
		var next lookup.Results
		response.Into(&page)
		response.Into(&next)
		all, cursor = append(all, page), next.NextCursor
	}
	return all
}

type shownRecord struct {
	Ref       string            `json:"ref"`
	ID        string            `json:"id"`
	Values    map[string]string `json:"values"`
	Truncated []string          `json:"truncated"`
}

type shownPage struct {
	Results []shownRecord `json:"results"`
	Rows    []shownRecord `json:"rows"`
	Hits    []shownRecord `json:"hits"`
}

func TestALongTextComesWholeOverSeveralPages(t *testing.T) {
	t.Parallel()
	w := setup(t)
	notes := strings.Repeat("\"Größe\" 東京\n", 5000)
	ids := w.create("contacts", `{"name":"Before"}`, fmt.Sprintf(`{"name":"Long","notes":%q}`, notes), `{"name":"After"}`)
	refs := `"refs":["` + strings.Join(ids, `","`) + `"]`

	var names, got string
	for _, page := range pages[shownPage](w, "read", refs) {
		for _, r := range page.Results {
			names, got = names+r.Values["name"], got+r.Values["notes"]
			if cut := r.Ref == ids[1] && got != notes; cut != (len(r.Truncated) > 0) {
				t.Errorf("after %d bytes, truncated is %v", len(got), r.Truncated)
			}
		}
	}
	if names != "BeforeLongAfter" || got != notes {
		t.Errorf("read %q, and %d of the %d bytes of the notes", names, len(got), len(notes))
	}
	if row := pages[shownPage](w, "query", `"object":"contacts"`)[0].Rows[1]; fmt.Sprint(row.Truncated) != "[notes]" {
		t.Errorf("a row passes %d bytes off as the whole text", len(row.Values["notes"]))
	}

	var first lookup.Results
	w.Call("read", fmt.Sprintf(`{"refs":[%q]}`, ids[1])).Into(&first)
	w.Call("edit_content", fmt.Sprintf(`{"target":%q,"attribute":"notes","edits":[{"op":"append","text":"x"}]}`, ids[1])).OK()
	if refusal := w.Call("read", fmt.Sprintf(`{"refs":[%q],"cursor":%q}`, ids[1], first.NextCursor)).Refusal(); refusal.Code != fault.StaleVersion {
		t.Errorf("parts of two versions were joined: %+v", refusal)
	}
}

func TestLongListsArePagedWithNothingLost(t *testing.T) {
	t.Parallel()
	w := setup(t)
	data := make([]string, record.MaxBatch)
	for i := range data {
		data[i] = fmt.Sprintf(`{"name":"Wordy %d %s","notes":%q}`, i, strings.Repeat("title ", 60), strings.Repeat("wordy ", 200))
	}
	ids := w.create("contacts", data...)

	for name, tc := range map[string]struct {
		arguments string
		want      int
	}{
		"query":  {`"object":"contacts","limit":1000`, len(ids)},
		"search": {`"query":"wordy","limit":100`, len(ids)},
		"read":   {`"refs":["` + strings.Join(ids[:lookup.MaxRefs], `","`) + `"]`, lookup.MaxRefs},
	} {
		all, seen, count := pages[shownPage](w, name, tc.arguments), map[string]bool{}, 0
		for _, page := range all {
			for _, r := range append(append(page.Results, page.Rows...), page.Hits...) {
				seen[r.Ref+r.ID], count = true, count+1
			}
		}
		if len(all) < 2 || count != tc.want || len(seen) != tc.want {
			t.Errorf("%s gave %d records, %d distinct, on %d pages; want %d on several", name, count, len(seen), len(all), tc.want)
		}
	}
}
