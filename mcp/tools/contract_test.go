package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/tool"
)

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
			kind, _, _ := strings.Cut(hit.ID, ":")
			kinds[kind] = true
		}
	}
	same(t, "kinds found", len(kinds), 6)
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
