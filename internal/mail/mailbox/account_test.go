package mailbox_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/google"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

type status struct {
	Connected bool        `json:"connected"`
	Email     string      `json:"email"`
	Scopes    []string    `json:"scopes"`
	GrantedAt time.Time   `json:"granted_at"`
	Problem   fault.Error `json:"problem"`
	Accounts  []struct {
		Email     string      `json:"email"`
		Connected bool        `json:"connected"`
		State     string      `json:"state"`
		Problem   fault.Error `json:"problem"`
	} `json:"accounts"`
}

type assistant struct{ mcptest.Client }

func (w world) assistant(user servertest.User, scopes ...access.Scope) assistant {
	return assistant{mcptest.New(w.t, w.URL+mcp.Path, w.Key(user, scopes...).Token)}
}

func (a assistant) status() (s status) {
	a.Call("gmail_status", `{}`).Into(&s)
	return s
}

func (a assistant) offer() string {
	var offer mailbox.Offer
	a.Call("gmail_connect", `{}`).Into(&offer)
	return offer.URL
}

func (a assistant) disconnect(arguments string) string {
	var result struct {
		Revoked bool   `json:"revoked"`
		Email   string `json:"email"`
		Grant   string `json:"google_grant"`
		Note    string `json:"note"`
	}
	a.Call("gmail_disconnect", arguments).Into(&result)
	return fmt.Sprint(result.Revoked, " ", result.Grant)
}

func (w world) browser(user servertest.User) *webtest.Browser {
	b := webtest.NewBrowser(w.t, w.URL)
	b.SignIn(user.Email, user.Password)
	return b
}

// consent answers the page at Google that a browser has reached, and returns the address that it goes back to.
func (w world) consent(at *webtest.Page, address string, answer gmailsim.Answer) string {
	w.t.Helper()
	return get(w.Sim.Consent(at.URL.String(), address, answer))(w.t)
}

func TestAnOfferLinksOnlyInItsMembersBrowserAndOnlyOnce(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ann, ben := w.Member(w.owner, access.ViewerRole), w.Member(w.owner, access.MemberRole)
	annsAssistant, anns, bens := w.assistant(ann, access.GmailRead), w.browser(ann), w.browser(ben)
	w.Sim.AddAccount("Ann@example.com", "Ann")
	same(t, "before", annsAssistant.Call("gmail_status", `{}`).OK(), `{"connected":false,"email":null,"scopes":[],"granted_at":null,"accounts":[]}`)

	offer := annsAssistant.offer()
	same(t, "signed out", webtest.NewBrowser(t, w.URL).Get(offer).URL.Path, "/sign-in")
	bens.Get(offer).Expect(http.StatusNotFound, "Nothing was linked")
	atGoogle := anns.Get(offer)
	query := atGoogle.URL.Query()
	same(t, "the request", query.Get("code_challenge_method")+" "+query.Get("scope"), "S256 "+google.Scope)
	same(t, "Google's state is the assistant's", strings.Contains(query.Get("state"), get(url.Parse(offer))(t).Query().Get("state")), false)
	anns.Get(offer).Expect(http.StatusNotFound, "has been used")

	// Whoever is handed Google's page can consent, but their answer links nothing in their own browser.
	back := w.consent(atGoogle, "ann@example.com", gmailsim.Allow)
	bens.Get(back).Expect(http.StatusNotFound, "another browser")
	w.browser(ann).Get(back).Expect(http.StatusNotFound, "another browser")
	same(t, "linked so far", annsAssistant.status().Connected || w.assistant(ben).status().Connected, false)

	anns.Get(back).Expect(http.StatusOK, "ann@example.com is linked")
	anns.Get(back).Expect(http.StatusNotFound, "Nothing was linked")
	linked := annsAssistant.status()
	same(t, "after", fmt.Sprint(linked.Connected, " ", linked.Email, linked.Scopes, " ", linked.GrantedAt.IsZero()), "true ann@example.com["+google.Scope+"] false")

	anns.Get(w.consent(anns.Get(annsAssistant.offer()), "mara@example.com", gmailsim.Deny)).Expect(http.StatusUnprocessableEntity, "did not give its permission")
	offer = annsAssistant.offer()
	w.Advance(31 * time.Minute)
	anns.Get(offer).Expect(http.StatusNotFound, "has expired")
	same(t, "mailboxes", len(annsAssistant.status().Accounts), 1)
	same(t, "a bad hint", annsAssistant.Call("gmail_connect", `{"account":"a\r\nb"}`).Refusal().Code, fault.ValueInvalid)
}

func TestAnUntickedBoxIsNoConnection(t *testing.T) {
	t.Parallel()
	w := setup(t)
	ann := w.Member(w.owner, access.MemberRole)
	client, browser := w.assistant(ann), w.browser(ann)
	w.Sim.AddAccount("ann@example.com", "Ann")

	browser.Get(w.consent(browser.Get(client.offer()), "ann@example.com", gmailsim.UntickGmail)).Expect(http.StatusUnprocessableEntity, "left unticked")
	if s := client.status(); s.Connected || !strings.Contains(s.Problem.Message, "unticked") || s.Problem.Next != "gmail_connect" {
		t.Errorf("the status is %+v", s)
	}
	text, _ := client.Call("gmail_list_inbox", `{}`).Text()
	same(t, "a tool", text, `{"error":"Gmail account not connected. Call gmail_connect first.","code":"GMAIL_NOT_CONNECTED","next":"gmail_connect"}`)

	w.Link(ann, "ann@example.com")
	same(t, "the problem after a good link", client.status().Problem, fault.Error{})
}

// derive makes one of each thing that comes of a mailbox, and returns a count of the rows in every table that refers to one.
func (w world) derive(client assistant) (rows func() int) {
	w.t.Helper()
	mail := w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: "Lease", Text: "Hello"})
	client.Call("gmail_list_inbox", `{}`).OK()
	client.Call("inbox_save_curation", `{"judgments":[{"thread_id":"`+mail.ThreadID+`","bucket":"fyi"}]}`).OK()
	client.Call("gmail_watch_start", `{}`).OK()
	tables := scan[[]string](w, `SELECT table_name FROM information_schema.columns WHERE column_name = 'mailbox_id' AND table_schema = 'public'`)
	rows = func() (n int) {
		for _, table := range tables {
			n += scan[int](w, `SELECT count(*) FROM `+table)
		}
		return n
	}
	if rows() < 3 {
		w.t.Fatalf("only %d rows were derived, in %v", rows(), tables)
	}
	return rows
}

func TestWhateverRefersToAMailboxGoesWithIt(t *testing.T) {
	t.Parallel()
	// A parting holds only the token, until Google has been told.
	loose := scan[[]string](setup(t), `
		SELECT c.relname FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
		WHERE a.attname = 'mailbox_id' AND c.relkind = 'r' AND c.relname <> 'mailbox_partings' AND NOT EXISTS (
			SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND confdeltype = 'c' AND a.attnum = ANY (conkey))`)
	same(t, "tables without the cascade", fmt.Sprint(loose), "[]")
}

func TestARevocationAtGoogleErasesAndAsksToReconnect(t *testing.T) {
	t.Parallel()
	for name, discover := range map[string]func(world, assistant){
		"a tool": func(w world, client assistant) {
			same(w.t, "the tool", client.Call("gmail_list_inbox", `{}`).Refusal().Code, mailbox.Reconnect)
		},
		"the status": func(w world, client assistant) { same(w.t, "connected", client.status().Connected, false) },
		"the daily check": func(w world, _ assistant) {
			w.Advance(25 * time.Hour)
			check(w.t, w.Mailboxes.Sweep(w.t.Context()))
			w.await(`SELECT state <> 'connected' FROM mailboxes`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := setup(t, pollOnly)
			client := w.assistant(w.owner)
			derived, id := w.derive(client), w.open(w.Gmail).ID
			check(t, w.Mailboxes.Weigh(t.Context(), w.owner.Principal, id, "Customers", 20))
			w.mara.Revoke()

			discover(w, client)

			same(t, "derived rows", derived(), 0)
			same(t, "tokens", scan[int](w, `SELECT count(refresh_token) FROM mailboxes`), 0)
			same(t, "audit rows", scan[int](w, `SELECT count(*) FROM audit_entries WHERE action = 'mailbox.lapse' AND tool = ''`), 1)
			s := client.status()
			same(t, "the status", fmt.Sprint(s.Connected, " ", s.Email, " ", s.Accounts[0].State, " ", s.Problem.Next), "false mara@example.com revoked gmail_connect")
			same(t, "a later tool", client.Call("gmail_list_inbox", `{}`).Refusal().Code, mailbox.Reconnect)

			w.Advance(time.Hour)
			check(t, w.Mailboxes.Sweep(t.Context()))
			w.Link(w.owner, "mara@example.com")
			client.Call("gmail_list_inbox", `{}`).OK()
			again := w.open(w.Gmail)
			same(t, "linked again", fmt.Sprint(again.ID, again.LabelWeights), fmt.Sprint(id, " map[Customers:20 Needs Reply:30]"))
		})
	}
}

func pollOnly(c *server.Config) { c.GoogleTopic = "" }

func TestTroubleThatIsNoRevocationErasesNothing(t *testing.T) {
	t.Parallel()
	w := setup(t, pollOnly)
	derived := w.derive(w.assistant(w.owner))
	before := derived()
	list := func(on *servertest.Gmail) fault.Code {
		return mcptest.New(t, on.URL+mcp.Path, w.Key(w.owner).Token).Call("gmail_list_inbox", `{}`).Refusal().Code
	}
	same(t, "a wrong client secret", list(w.Replica(func(c *server.Config) { c.GoogleClientSecret = "mistyped" })), mailbox.Blocked)
	scan[bool](w, `UPDATE mailboxes SET refresh_token = 'x' || refresh_token RETURNING true`)
	same(t, "a token that no key opens", list(w.Replica()), mailbox.Reconnect)
	scan[bool](w, `UPDATE mailboxes SET refresh_token = substr(refresh_token, 2) RETURNING true`)
	w.mara.ExpireAccessTokens()
	w.mara.Inject(gmailsim.Fault{Method: "token", Error: gmailsim.BackendError, Times: gmailsim.Always})
	same(t, "an outage", list(w.Gmail), mailbox.Unavailable)
	s := w.assistant(w.owner).status()
	same(t, "the status", fmt.Sprint(s.Connected, " ", s.Problem.Code), "true GMAIL_UNAVAILABLE")
	same(t, "derived rows", derived(), before)
}

var oldKey, newKey = strings.Repeat("test", 8), strings.Repeat("next", 8)

func ring(t *testing.T, keys string) func(*server.Config) {
	return func(c *server.Config) { c.Secret = get(secret.ParseRing(keys))(t) }
}

func TestATokenStaysSecretAndFollowsTheKeyRing(t *testing.T) {
	t.Parallel()
	w := setup(t)
	id := w.open(w.Gmail).ID
	sealed := scan[string](w, `SELECT refresh_token FROM mailboxes`)
	token := string(get(w.Config.Secret.Open("google refresh token", id.String(), []byte(sealed)))(t))

	rotated := w.Replica(ring(t, newKey+","+oldKey))
	get(w.open(rotated).Profile(t.Context()))(t)

	w.Link(w.owner, "mara@example.com")
	client := w.assistant(w.owner)
	w.mara.Inject(gmailsim.Fault{Method: "revoke", Drop: gmailsim.DropRequest})
	seen := sealed + client.Call("gmail_status", `{}`).Body + client.Call("gmail_disconnect", `{}`).Body + w.Logs() + rotated.Logs() +
		scan[string](w, `SELECT concat((SELECT json_agg(j) FROM river_job j), (SELECT json_agg(a) FROM audit_entries a))`)
	same(t, "a token is in sight", strings.Contains(seen, token[:len(token)/3]), false)
	same(t, "the audit log names the address", scan[bool](w, `SELECT json_agg(a)::text LIKE '%mara%' FROM audit_entries a`), false)
	same(t, "Google's token at /mcp", mcptest.New(t, w.URL+mcp.Path, w.mara.Token()).Request("tools/list", nil).Status, http.StatusUnauthorized)
}

func TestASecondMailboxIsChosenByAccountOrByAnID(t *testing.T) {
	t.Parallel()
	w := setup(t)
	client, work := w.assistant(w.owner), w.Link(w.owner, "mara@work.example")
	w.mara.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: "At home"})
	mail := work.Deliver(gmailsim.Mail{From: "ben@example.org", Subject: "At work"})
	subjects := func(tool, arguments string) string {
		text := client.Call(tool, arguments).OK()
		return fmt.Sprint(strings.Contains(text, "At home"), strings.Contains(text, "At work"))
	}
	same(t, "the default", subjects("gmail_list_inbox", `{}`), "true false")
	same(t, "by account", subjects("gmail_list_inbox", `{"account":"MARA@work.example"}`), "false true")
	same(t, "by id", subjects("gmail_get_thread", `{"thread_id":"`+mail.ThreadID+`"}`), "false true")
	same(t, "another address", client.Call("gmail_list_inbox", `{"account":"ben@example.org"}`).Refusal().Expected, "one of mara@example.com, mara@work.example")

	w.mara.Revoke()
	same(t, "by id, past a revoked mailbox", subjects("gmail_get_thread", `{"thread_id":"`+mail.ThreadID+`"}`), "false true")
	same(t, "an id that may be in it", client.Call("gmail_get_thread", `{"thread_id":"ffffffffffffffff"}`).Refusal().Code, mailbox.Reconnect)
	same(t, "the default does not move", client.Call("gmail_list_inbox", `{}`).Refusal().Code, mailbox.Reconnect)

	same(t, "disconnecting one of two", client.Call("gmail_disconnect", `{}`).Refusal().Code, fault.ValueInvalid)
	same(t, "by name", client.disconnect(`{"account":"mara@example.com"}`), "true revoked")
	same(t, "the new default", subjects("gmail_list_inbox", `{}`), "false true")

	_, err := w.Mailboxes.OpenID(t.Context(), w.Member(w.owner, access.AdminRole).Principal, access.GmailRead, w.open(w.Gmail).ID)
	same(t, "for an admin", errors.Is(err, mailbox.ErrNotConnected), true)
}

func TestDisconnectingLeavesNothing(t *testing.T) {
	t.Parallel()
	w := setup(t)
	client := w.assistant(w.owner)
	derived := w.derive(client)

	same(t, "the answer", client.disconnect(`{}`), "true revoked")

	_, watched := w.mara.Watch()
	same(t, "at Google", fmt.Sprint(watched, w.mara.Granted(), w.mara.Usage().Methods["stop"]), "false false 1")
	same(t, "rows", derived()+scan[int](w, `SELECT count(*) FROM mailboxes`), 0)
	same(t, "a repeat", client.Call("gmail_disconnect", `{}`).Refusal().Code, mailbox.NotConnected)

	w.Link(w.owner, "mara@example.com")
	w.mara.Inject(gmailsim.Fault{Method: "revoke", Error: gmailsim.Unavailable})
	same(t, "while Google is down", fmt.Sprint(client.disconnect(`{}`), " ", w.mara.Granted(), client.status().Connected), "true pending true false")
	scan[int](w, `UPDATE river_job SET state = 'available', scheduled_at = now() WHERE state = 'scheduled' AND kind = 'mailbox_part' RETURNING 1`)
	w.await(`SELECT NOT EXISTS (SELECT FROM mailbox_partings)`)
	same(t, "granted after the job", w.mara.Granted(), false)
}

func TestASharedGrantEndsWithItsLastLink(t *testing.T) {
	t.Parallel()
	w := setup(t)
	boss := w.Workspace("globex")
	twin := w.Member(boss, access.MemberRole)
	w.Link(twin, "mara@example.com")
	first, second := w.assistant(w.owner), w.assistant(twin)
	first.Call("gmail_watch_start", `{}`).OK()
	second.Call("gmail_watch_start", `{}`).OK()

	same(t, "the first", first.disconnect(`{}`), "true shared")
	_, watched := w.mara.Watch()
	same(t, "for the second", fmt.Sprint(watched, second.status().Connected), "true true")

	removal := get(w.Accounts.PreviewRemoval(t.Context(), boss.Principal, twin.Member.ID))(t)
	same(t, "what a removal lists", fmt.Sprint(removal.Held), "[{Mailbox An account at example.com}]")
	check(t, w.Accounts.Remove(t.Context(), boss.Principal, twin.Member.ID))
	same(t, "mailboxes", scan[int](w, `SELECT count(*) FROM mailboxes`), 0)
	w.await(`SELECT NOT EXISTS (SELECT FROM mailbox_partings)`)
	_, watched = w.mara.Watch()
	same(t, "at Google", fmt.Sprint(watched, w.mara.Granted()), "false false")
}

func TestOnlyTheScopeOrItsTwinOpensAMailbox(t *testing.T) {
	t.Parallel()
	w := setup(t)
	for _, tc := range []struct {
		held, needed access.Scope
		want         fault.Code
	}{
		{access.MailRead, access.GmailRead, ""},
		{access.MailWrite, access.GmailWrite, ""},
		{access.MailWrite, access.GmailRead, fault.AccessDenied},
		{access.MailWrite, access.GmailSend, fault.AccessDenied},
		{access.GmailWrite, access.GmailDelete, fault.AccessDenied},
	} {
		p := w.owner.Principal
		p.Credential = &access.Credential{Scopes: []access.Scope{tc.held}, Level: access.LevelFull}
		_, err := mailbox.Find(t.Context(), w.Mailboxes, p, tc.needed, "", func(m *mailbox.Mailbox) (backend.Profile, error) { return m.Profile(t.Context()) })
		same(t, fmt.Sprint(tc.held, " for ", tc.needed), fault.CodeOf(err), tc.want)
	}
	_, err := w.Mailboxes.Connect(t.Context(), access.Operator(w.owner.Workspace), "")
	same(t, "someone who cannot sign in", fault.CodeOf(err), fault.AccessDenied)
}

func TestAServerWithoutGoogleSaysSo(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	client := assistant{mcptest.New(t, s.URL+mcp.Path, s.Key(s.Workspace("acme")).Token)}
	same(t, "connect", client.Call("gmail_connect", `{}`).Refusal().Code, mailbox.NotConfigured)
	same(t, "status", client.status().Problem.Code, mailbox.NotConfigured)
}
