package memory_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const (
	indexPath  = "/w/acme/memory"
	reviewPath = indexPath + "/review"
)

var (
	workspacePage = memory.Page{Kind: memory.Workspace}
	ownPage       = memory.Page{Kind: memory.Member}
)

type fixture struct {
	*servertest.Server

	t     *testing.T
	owner person
}

// person is a member, with a signed-in browser and an assistant.
type person struct {
	servertest.User

	browser   *webtest.Browser
	assistant assistant
}

type assistant struct{ mcptest.Client }

func setup(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := fixture{Server: servertest.Start(t), t: t}
	f.owner = f.equip(f.Workspace("acme"))
	return f
}

func (f fixture) equip(user servertest.User) person {
	f.t.Helper()
	p := person{User: user, browser: webtest.NewBrowser(f.t, f.URL), assistant: f.using(f.Key(user).Token)}
	p.browser.SignIn(user.Email, user.Password)
	return p
}

func (f fixture) join(role string) person { return f.equip(f.Member(f.owner.User, role)) }

func (f fixture) using(token string) assistant {
	return assistant{mcptest.New(f.t, f.URL+"/mcp", token)}
}

// contactsOnly returns a role that knows no other object.
func (f fixture) contactsOnly(permissions ...access.Permission) string {
	return f.Role(f.owner.User, access.Rights{Objects: map[string][]access.Action{"contacts": access.Actions()}, Permissions: permissions})
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) exec(statement string, args ...any) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Exec(statement, args...).Error }))
}

// stored returns every text in memory's tables, and every body in the search index.
func (f fixture) stored() (texts []string) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT text FROM memory_entries UNION SELECT learning FROM memory_proposals
			UNION SELECT body FROM search_entries WHERE body IS NOT NULL ORDER BY 1`).Scan(&texts).Error
	}))
	return texts
}

func (f fixture) create(object, name string) ref.Ref {
	f.t.Helper()
	var written record.Written
	f.owner.assistant.Call("write", fmt.Sprintf(`{"action":"create","object":%q,"data":{"name":%q}}`, object, name)).Into(&written)
	return written.Records[0].ID
}

func (f fixture) add(by person, page memory.Page, texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		f.check(f.Memory.Add(f.t.Context(), by.Principal, page, text))
	}
}

func (f fixture) same(what string, got []string, want ...string) {
	f.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f fixture) refused(response mcptest.Response, want fault.Code) {
	f.t.Helper()
	if got := response.Refusal(); got.Code != want {
		f.t.Errorf("refused with %+v, want %s", got, want)
	}
}

func (f fixture) lacks(where, text string, words ...string) {
	f.t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			f.t.Errorf("%s shows %q: %.600s", where, word, text)
		}
	}
}

func (p person) review() *webtest.Page { return p.browser.Get(reviewPath).Expect(http.StatusOK) }

func (p person) queue() []string { return p.review().Texts(".learning") }

type proposal struct {
	Learning string `json:"learning"`
	Evidence string `json:"evidenceExcerpt"`
	Record   string `json:"record,omitzero"`
	Key      string `json:"idempotency_key,omitzero"`
}

func (a assistant) try(q proposal) mcptest.Response {
	if q.Evidence == "" {
		q.Evidence = "They said so."
	}
	return a.Call("propose_memory", q)
}

func (a assistant) propose(q proposal) string {
	var receipt memory.Receipt
	a.try(q).Into(&receipt)
	return receipt.ID.String()
}

type shownPage struct {
	Ref     string `json:"ref"`
	Total   int    `json:"total"`
	Next    string `json:"next"`
	Entries []struct {
		Text string `json:"text"`
	} `json:"entries"`
	Pages  []shownPage `json:"pages"`
	Memory *shownPage  `json:"memory"`
}

func (page shownPage) texts() (texts []string) {
	for _, entry := range page.Entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

type readArgs struct {
	Refs    []string `json:"refs"`
	Include []string `json:"include,omitzero"`
	Cursor  string   `json:"cursor,omitzero"`
}

type readResult struct {
	Results    []shownPage `json:"results"`
	NextCursor string      `json:"next_cursor"`
}

func (a assistant) read(reference string) mcptest.Response {
	return a.Call("read", readArgs{Refs: []string{reference}})
}

func (a assistant) page(reference string) shownPage {
	var result readResult
	a.read(reference).Into(&result)
	return result.Results[0]
}

func (a assistant) pages() (references []string) {
	for _, page := range a.page("memory:*").Pages {
		references = append(references, page.Ref)
	}
	return references
}

// search follows the cursor, two hits at a time.
func (a assistant) search(arguments string) (ids []string) {
	for cursor := ""; ; {
		var page struct {
			Hits []struct {
				ID string `json:"id"`
			} `json:"hits"`
			NextCursor string `json:"next_cursor"`
		}
		a.Call("search", fmt.Sprintf(`{%s,"limit":2,"cursor":%q}`, arguments, cursor)).Into(&page)
		for _, hit := range page.Hits {
			ids = append(ids, hit.ID)
		}
		if cursor = page.NextCursor; cursor == "" {
			return ids
		}
	}
}

// everything returns the answers to every way of asking for memory, about one record and the word zebra.
func (a assistant) everything(about ref.Ref) string {
	references := []string{"memory:*", "memory:workspace", "memory:me", "memory:" + about.String(), about.String()}
	return a.Call("read", readArgs{Refs: references, Include: []string{"memory"}}).Body +
		a.Call("search", `{"query":"zebra"}`).Body +
		a.Call("search", `{"query":"zebra","kinds":["memory"]}`).Body +
		a.Request("server/discover", nil).Body
}
