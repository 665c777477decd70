package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const trialContact = `{"action":"create","object":"contacts","items":[{"data":{"name":"<b>Tried</b>"}}]}`

func explainPath(id uuid.UUID) string { return "/w/acme/credentials/" + id.String() }

func TestExplainNamesEachLayerAndAgreesWithTheEndpoint(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	type held struct {
		id    uuid.UUID
		token string
	}
	key := func(issued credential.Issued) held { return held{issued.ID, issued.Token} }
	app := func(user servertest.User, level access.Level) held {
		id, token := s.Connect(user, hostedChat, credential.Grant{Scopes: everyRecords.Scopes, Level: level})
		return held{id, token}
	}
	revoked, members, admins := key(s.Key(owner)), key(s.Key(member)), app(owner, access.LevelFull)
	if err := s.Credentials.Revoke(t.Context(), owner.Principal, revoked.id); err != nil {
		t.Fatal(err)
	}
	b := browserOf(t, s, owner)

	for _, tc := range []struct {
		held
		settings policy.Settings
		why      string
	}{
		{admins, policy.Settings{MaxLevel: access.LevelRead, Role: access.ViewerRole}, "Yes Every layer allows it."},
		{members, policy.Settings{}, "Yes Every layer allows it."},
		{key(s.Key(s.Member(owner, access.ViewerRole))), policy.Settings{}, "No Member's role Viewer does not allow it."},
		{key(s.NarrowedKey(owner, access.ViewerRole)), policy.Settings{}, "No Credential's role Narrowing to Viewer takes it away."},
		{key(s.Key(owner, access.WorkspaceRead)), policy.Settings{}, "No Scope This key was not given mcp:write."},
		{app(owner, access.LevelRead), policy.Settings{}, "No Level It needs Write, and this connection is at Read."},
		{revoked, policy.Settings{}, "No Ended This key is revoked."},
		{members, policy.Settings{MaxLevel: access.LevelRead}, "No Policy It needs Write, and only admins may go above Read."},
		{members, policy.Settings{Role: access.ViewerRole}, "No Policy The compulsory role viewer takes it away."},
		{admins, policy.Settings{Off: []string{"mcp:write"}}, "No Policy mcp:write is switched off."},
		{admins, policy.Settings{OnlyListed: true}, "No Policy This client is not among those that may connect."},
	} {
		s.SetPolicy(owner, tc.settings)
		page := b.Get(explainPath(tc.id)).Expect(http.StatusOK)
		if got := page.Within("#tool-verdicts tr", "edit_content").Text("td:not(.actions)"); got != tc.why {
			t.Errorf("edit_content is explained as %q, want %q", got, tc.why)
		}
		client := mcptest.New(t, s.URL+mcp.Path, tc.token)
		listed := []string{}
		if r := client.Request("tools/list", nil); r.Status != http.StatusUnauthorized {
			listed = r.Names()
		}
		if yes := page.Texts("#tool-verdicts tr:has([data-tone=success]) code"); !slices.Equal(yes, listed) {
			t.Errorf("%s: the page says yes to %v, but the list is %v", tc.why, yes, listed)
		}
		mayCreate := page.Within("#record-verdicts tr", "Contacts").Texts("td")[1] == "Yes"
		if r := client.Call("write", trialContact); strings.Contains(r.Body, "record:") != mayCreate {
			t.Errorf("%s: the page says %t to creating a contact, but the call gives %s", tc.why, mayCreate, r.Body)
		}
	}
}

// callsOf returns the tool and outcome of each call audited in a credential's name.
func callsOf(t *testing.T, s *servertest.Server, id uuid.UUID) (calls []string) {
	t.Helper()
	err := s.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT tool || ' ' || outcome FROM audit_entries WHERE credential_id = ? AND tool <> '' ORDER BY id`, id).Scan(&calls).Error
	})
	if err != nil {
		t.Fatal(err)
	}
	return calls
}

func TestATrialIsARealCallOfTheCredential(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	key := s.NarrowedKey(owner, s.Role(owner, access.Rights{Objects: map[string][]access.Action{"contacts": {access.Read, access.Create}}}))
	b := browserOf(t, s, owner)
	explain := b.Get("/w/acme/keys").Follow("Explain")
	for _, name := range []string{"search", "query", "read"} {
		explain.Follow("Try "+name).Submit("Call", nil).Expect(http.StatusOK, "Answer Result")
	}

	write := explain.Follow("Try write").Expect(http.StatusOK, "This is a real call.")
	call := func(arguments string) *webtest.Page {
		return write.Submit("Call for real", webtest.Fields{"arguments": {arguments}})
	}
	call(trialContact).Expect(http.StatusOK, "Answer Result")
	b.Get("/w/acme/objects/contacts").Expect(http.StatusOK, "<b>Tried</b>")
	call(strings.Replace(trialContact, "contacts", "deals", 1)).Expect(http.StatusOK, "Answer Error")
	call(`{"action":"explode"}`).Expect(http.StatusOK, "Invalid arguments for tool write")
	call(strings.Repeat("[", 500)+strings.Repeat("]", 500)).Expect(http.StatusOK, "levels deep")
	if page := call(`{"action":`); !strings.Contains(page.FieldError("arguments"), "not JSON") || page.Text("textarea") != `{"action":` {
		t.Errorf("broken JSON gives %s", page.Text("main"))
	}
	b.Post(explainPath(key.ID)+"/try/delete", nil).Expect(http.StatusOK, "Tool delete not found")

	want := []string{"search ok", "query ok", "read ok", "write ok", "write refused", "write refused", "delete refused"}
	if diff := cmp.Diff(want, callsOf(t, s, key.ID)); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyItsOwnMemberTriesACredentialAndOnlyWhileItWorks(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(c *server.Config) { c.RateLimit = 1 })
	owner := s.Workspace("acme")
	member := s.Member(owner, access.MemberRole)
	id, _ := s.Connect(member, hostedChat, everyRecords)
	own, admin, peer := browserOf(t, s, member), browserOf(t, s, owner), browserOf(t, s, s.Member(owner, access.MemberRole))
	try := func(b *webtest.Browser) *webtest.Page {
		return b.Post(explainPath(id)+"/try/write", webtest.Fields{"arguments": {trialContact}})
	}

	if admin.Get(explainPath(id)).Expect(http.StatusOK).Find("[href*='/try/']").Length() > 0 {
		t.Error("an admin is offered a trial of a member's connection")
	}
	try(admin).Expect(http.StatusForbidden, "your own")
	peer.Get(explainPath(id)).Expect(http.StatusNotFound)
	try(peer).Expect(http.StatusNotFound)
	browserOf(t, s, s.Workspace("globex")).Get("/w/globex/credentials/" + id.String()).Expect(http.StatusNotFound)
	own.Get(explainPath(id) + "/try/no_such_tool").Expect(http.StatusNotFound)

	s.SetPolicy(owner, policy.Settings{OnlyListed: true})
	try(own).Expect(http.StatusConflict, "blocked by policy")
	if calls := callsOf(t, s, id); len(calls) > 0 {
		t.Errorf("refused trials made the calls %v", calls)
	}
	s.SetPolicy(owner, policy.Settings{})
	try(own).Expect(http.StatusOK, "Answer Result")
	try(own).Expect(http.StatusOK, "over its limit")
}

func TestActivityTellsATrialFromAClientsOwnCall(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	id, token := s.Connect(owner, hostedChat, everyRecords)
	b := browserOf(t, s, owner)
	explain := b.Get(appsPath).Follow("Explain")
	expectAt(t, explain, explainPath(id))

	mcptest.New(t, s.MCPURL(), token).Call("write", trialContact).OK()
	explain.Follow("Try write").Submit("Call for real", webtest.Fields{"arguments": {trialContact}}).Expect(http.StatusOK, "Answer Result")
	explain.Follow("Try search").Submit("Call", nil).Expect(http.StatusOK, "Answer Result")

	var tried []bool
	for _, event := range b.Get(activityPath + "?credential=" + id.String()).Texts(".what") {
		tried = append(tried, strings.Contains(event, "tried by hand"))
	}
	if !slices.Equal(tried, []bool{true, true, false}) {
		t.Errorf("marked as tried, newest first: %v", tried)
	}
}

func TestActivityTellsOfACredentialThatPolicyBlocks(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	id, token := s.Connect(owner, hostedChat, everyRecords)
	s.SetPolicy(owner, policy.Settings{OnlyListed: true})
	expectUnauthorised(t, s, token)
	expectUnauthorised(t, s, token)

	expectTexts(t, browserOf(t, s, owner).Get(activityPath+"?outcome=refused&credential="+id.String()), ".what",
		"Sent a request that was turned away The workspace's policy blocks this credential.")
}
