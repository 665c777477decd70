package web_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

// Everything in and around a deal holds a word that starts with "zebra", and ends with where it is.
// Searches ask for "zebr", so that a page which repeats the question does not count.
var (
	markers  = strings.Fields("name notes former trashed twin imported upload folder title filename text detached memory proposal")
	anyUUID  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	anyZebra = regexp.MustCompile(`(?i).{0,80}zebra.{0,80}`)
)

// dealer is a member with a key.
type dealer struct {
	servertest.User

	t   *testing.T
	s   *servertest.Server
	key credential.Issued
}

func newDealer(t *testing.T, s *servertest.Server, user servertest.User) dealer {
	t.Helper()
	return dealer{User: user, t: t, s: s, key: s.Key(user)}
}

func (d dealer) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d dealer) call(format string, args ...any) mcptest.Response {
	d.t.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return mcptest.New(d.t, d.s.URL+"/mcp", d.key.Token).Call(name, arguments)
}

func (d dealer) create(object, format string, args ...any) ref.Ref {
	d.t.Helper()
	var written record.Written
	d.call(`write {"action":"create","object":%q,"data":%s}`, object, fmt.Sprintf(format, args...)).Into(&written)
	return written.Records[0].ID
}

// planted names what plant made.
type planted struct {
	deal, trashed, document, file ref.Ref
	upload, merge                 uuid.UUID
}

// plant makes deals that use every feature. If linked is not empty, that contact points at them.
func (d dealer) plant(company, linked string) (p planted) {
	d.t.Helper()
	ctx := d.t.Context()
	p.deal = d.create("deals", `{"name":"Zebraformer","company":%q,"amount":"7 EUR"}`, company)
	twin := d.create("deals", `{"name":"Zebratwin"}`)
	p.trashed = d.create("deals", `{"name":"Zebratrashed","company":%q}`, company)
	d.call(`write {"action":"update","refs":[%q],"data":{"name":"Zebraname","notes":"Zebranotes"}}`, p.deal).OK()
	if linked != "" {
		d.call(`write {"action":"update","items":[{"ref":%q,"data":{"deal":%q}},{"ref":%[1]q,"data":{"deal":%[3]q,"phone":"555 0100"}}]}`, linked, p.trashed, twin).OK()
	}
	d.call(`delete {"ref":%q}`, p.trashed).OK()

	var attached, added document.Entry
	d.call(`organize {"action":"attach","target":%q,"folderPath":"/Zebrafolder","name":"Zebratitle","file":{"filename":"zebrafilename.txt","text":"Zebratext"}}`, twin).Into(&attached)
	p.document, p.file = attached.ID, attached.Files[0].ID
	d.call(`organize {"action":"attach","target":%q,"file":{"filename":"zebradetached.txt","text":"Zebratext"}}`, p.document).Into(&added)
	for _, file := range added.Files {
		d.check(d.s.Documents.Extract(ctx, document.ExtractJob{Workspace: d.Workspace.ID, File: file.ID.ID}, false))
	}
	d.call(`organize {"action":"detach","target":%q}`, added.Files[1].ID).OK()
	d.check(d.s.Memory.Add(ctx, d.Principal, memory.RecordPage(twin.ID), "Zebramemory"))
	d.call(`propose_memory {"learning":"Zebraproposal","evidenceExcerpt":"Zebraproposal","record":%q}`, twin).OK()

	var err error
	p.merge, err = d.s.Records.Merge(ctx, d.Principal, record.Merge{Into: p.deal.ID, From: twin.ID, IntoVersion: 2, FromVersion: 1})
	d.check(err)
	p.upload, err = d.s.Transfer.Upload(ctx, d.Principal, "deals", "zebraupload.csv", strings.NewReader("name\nZebraimported\n"))
	d.check(err)
	d.check(d.s.Transfer.ImportUpload(ctx, d.Principal, p.upload, transfer.Mapping{Match: transfer.NoMatch}, false))
	return p
}

// A round is every question that is put to a dealer: calls, and addresses of pages.
type round struct{ calls, pages []string }

// The last calls change something for one who may, so they come last.
const callsAroundDeals = `
search {"query":"zebr"}
search {"query":"zebr","limit":1}
search {"query":"zebr","kinds":["record","document","file","user","memory","schema","guide"]}
search {"query":"zebr","objects":["deals"]}
search {"query":"zebr","objects":["deals"],"kinds":["memory"]}
search {"query":"*","kinds":["schema"]}
query {"object":"nothing"}
query {"object":"deals"}
query {"object":"deals","trashed":true}
query {"object":"deals","aggregate":{"measure":"count"}}
query {"object":"contacts"}
query {"object":"contacts","fields":["nothing"]}
query {"object":"contacts","fields":["deal"]}
query {"object":"contacts","sorts":[{"attribute":"deal"}]}
query {"object":"contacts","filters":{"rules":[{"attribute":"deal","operator":"is_not_empty"}]}}
query {"object":"contacts","filters":{"rules":[{"attribute":"deal.name","operator":"contains","value":"zebr"}]}}
query {"object":"contacts","filters":{"rules":[{"attribute":"company.nothing","operator":"is_empty"}]}}
query {"object":"contacts","aggregate":{"measure":"count","groupBy":"deal"}}
query {"object":"contacts","aggregate":{"measure":"count","groupBy":"company.flagship"}}
query {"object":"contacts","aggregate":{"measure":"count","attribute":"deal"}}
read {"refs":["schema:*","schema:contacts","schema:companies","schema:nothing","memory:*"]}
read {"refs":["schema:deals"]}
read {"refs":["CONTACT","COMPANY"],"include":["memory","drive"]}
read {"refs":["DEAL","TRASHED","DOCUMENT","memory:DEAL"],"include":["memory","drive"]}
read {"refs":["FILE"]}
write {"action":"create","object":"contacts","data":{"name":"Bo","nothing":1},"dry_run":true}
write {"action":"create","object":"contacts","data":{"name":"Bo","deal":"DEAL"},"dry_run":true}
write {"action":"create","object":"contacts","data":{"name":"Bo","company":"DEAL"},"dry_run":true}
write {"action":"update","refs":["DEAL","TRASHED"],"data":{"nothing":1},"dry_run":true}
write {"action":"restore","refs":["TRASHED","DOCUMENT","FILE"],"dry_run":true}
edit_content {"target":"DEAL","attribute":"notes","edits":[{"op":"replace","find":"nothing","text":""}]}
propose_memory {"learning":"A fact.","evidenceExcerpt":"Words.","record":"DEAL"}
organize {"action":"move","target":"DOCUMENT","folderPath":"/"}
organize {"action":"attach","target":"CONTACT","file":{"file":"FILE"}}
delete {"ref":"DOCUMENT"}
delete {"ref":"DEAL"}`

// roundAbout asks every route about every id, and asks what only a query can.
func roundAbout(t *testing.T, s *servertest.Server, p planted, contact, company ref.Ref, more ...uuid.UUID) (r round) {
	t.Helper()
	named := strings.NewReplacer("CONTACT", contact.String(), "COMPANY", company.String(),
		"DEAL", p.deal.String(), "TRASHED", p.trashed.String(), "DOCUMENT", p.document.String(), "FILE", p.file.String())
	r.calls = strings.Split(strings.TrimSpace(named.Replace(callsAroundDeals)), "\n")

	parameters := []string{p.deal.String(), "deal", "stage"}
	for _, id := range append(more, p.deal.ID, p.trashed.ID, p.document.ID, p.file.ID, p.upload, contact.ID, company.ID) {
		parameters = append(parameters, id.String())
	}
	pages := map[string]bool{}
	for _, route := range pageRoutes(t, s) {
		if route.method != http.MethodGet || !strings.HasPrefix(route.path, "/w/") {
			continue
		}
		for _, object := range []string{"contacts", "companies", "deals"} {
			for _, parameter := range parameters {
				pages[anyUUID.ReplaceAllString(strings.Replace(route.path, "contacts", object, 1), parameter)] = true
			}
		}
	}
	for _, object := range []string{"contacts", "deals"} {
		for _, rest := range []string{"?q=zebr", "?sort=deal", "/trash?q=zebr", "/matches?q=zebr"} {
			pages["/w/acme/objects/"+object+rest] = true
		}
	}
	pages[fmt.Sprintf("/w/acme/objects/contacts/records/%s/merge?with=%s", contact.ID, p.deal.ID)] = true
	pages["/w/acme/history/undo?batch="+p.merge.String()] = true
	for _, id := range append(more, contact.ID, p.deal.ID) {
		pages["/w/acme/history/undo?since=2020-01-01T00:00&credential="+id.String()] = true
		for version := range 5 {
			pages[fmt.Sprintf("/w/acme/history/undo?record=%s&version=%d", id, version)] = true
		}
	}
	r.pages = slices.Sorted(maps.Keys(pages))
	return r
}

// answer is all that came back, and the part of it that stays the same from one moment to the next.
type answer struct{ whole, steady string }

func (d dealer) ask(r round) map[string]answer {
	d.t.Helper()
	answers, b := map[string]answer{}, browserOf(d.t, d.s, d.User)
	for _, address := range r.pages {
		page := b.Get(address)
		if page.Status >= http.StatusInternalServerError {
			d.t.Errorf("%s: status %d", address, page.Status)
		}
		page.Find("time").Remove()
		answers[address] = answer{fmt.Sprint(page.Header["Content-Disposition"], page.Body), fmt.Sprint(page.Status, page.Text("body"))}
	}
	for _, call := range r.calls {
		text, _ := d.call("%s", call).Text()
		answers[call] = answer{text, text}
	}
	return answers
}

// The member made the first deals, and has since lost the right to read them, though no other right.
func TestARoleThatCannotReadDealsLearnsNothingOfThem(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := newDealer(t, s, s.Workspace("acme"))
	member := newDealer(t, s, s.Member(owner.User, access.AdminRole))
	for object, name := range map[string]string{"contacts": "deal", "companies": "flagship"} {
		owner.check(s.Records.AddAttribute(t.Context(), owner.Principal, object, record.Attribute{Name: name, Type: record.Relation, Target: "deals"}))
	}
	company := owner.create("companies", `{"name":"Initech"}`)
	contact := owner.create("contacts", `{"name":"Ada","company":%q}`, company)
	first, second := member.plant(company.String(), contact.String()), owner.plant(company.String(), "")
	owner.call(`write {"action":"update","refs":[%q],"data":{"flagship":%q}}`, company, first.deal).OK()
	role := s.Role(owner.User, access.Rights{
		Objects: map[string][]access.Action{"contacts": access.Actions(), "companies": access.Actions()}, Permissions: access.Permissions(),
	})
	owner.check(s.Accounts.ChangeRole(t.Context(), owner.Principal, member.Member.ID, role))
	narrowed := owner
	narrowed.key = s.NarrowedKey(owner.User, role)

	r := roundAbout(t, s, first, contact, company, member.key.ID, owner.key.ID, second.upload)
	for _, tool := range s.Tools.All() {
		if tool.Toolset == access.WorkspaceTools && !strings.Contains(callsAroundDeals, "\n"+tool.Name+" ") {
			t.Errorf("nothing is asked of %s", tool.Name)
		}
	}

	// A count would show as a difference once there are more deals.
	before := member.ask(r)
	owner.plant(company.String(), "")
	after := member.ask(r)
	for question, got := range after {
		// These tell of calls, the member's own too.
		logsCalls := regexp.MustCompile(`/(activity|keys|credentials)`).MatchString(question)
		if !logsCalls && got.steady != before[question].steady {
			t.Errorf("%s changed with the deals:\nfrom %s\nto   %s", question, before[question].steady, got.steady)
		}
	}
	for _, answers := range []map[string]answer{after, narrowed.ask(round{calls: r.calls})} {
		for question, got := range answers {
			if leak := anyZebra.FindString(got.whole); leak != "" {
				t.Errorf("%s shows …%s…", question, leak)
			}
			for _, secret := range []string{"deal", "flagship", first.deal.ID.String(), first.trashed.ID.String(), first.document.ID.String(), first.file.ID.String()} {
				if !strings.Contains(question, secret) && strings.Contains(strings.ToLower(got.whole), secret) {
					t.Errorf("%s names %s", question, regexp.MustCompile(`(?i).{0,80}`+secret+`.{0,80}`).FindString(got.whole))
				}
			}
		}
	}

	var seen strings.Builder
	for _, got := range owner.ask(r) {
		seen.WriteString(strings.ToLower(got.whole))
	}
	for _, marker := range markers {
		if !strings.Contains(seen.String(), "zebra"+marker) {
			t.Errorf("not even the owner meets the marker %q", marker)
		}
	}
}

func TestAPurgeLeavesNoWordOfARecordInTheDatabase(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner, database := newDealer(t, s, s.Workspace("acme")), tenanttest.New(t, s.DB, record.Furnish)
	owner.plant(owner.create("companies", `{"name":"Initech"}`).String(), "")
	deals, err := s.Records.Query(t.Context(), owner.Principal, record.Query{Object: "deals"})
	owner.check(err)
	for _, deal := range deals.Records {
		owner.call(`delete {"ref":%q}`, deal.ID).OK()
	}
	if !database.Stores("Zebratext") {
		t.Fatal("the trash does not hold the markers")
	}

	owner.check(s.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return tx.Exec(`UPDATE records SET trashed_at = trashed_at - interval '31 days'; UPDATE transfers SET started_at = started_at - interval '31 days'`).Error
	}))
	owner.check(s.Records.PurgeTrash(t.Context()))
	owner.check(s.Transfer.Sweep(t.Context()))
	if database.Stores("Zebra") || database.Stores("zebra") {
		t.Error("something of a deal outlives its purge")
	}
}
