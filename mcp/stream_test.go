package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

var workspaceScopes = []access.Scope{access.WorkspaceRead, access.WorkspaceWrite, access.WorkspaceDelete}

// replicas are two servers on one database. Access changes at here, and clients listen at there.
type replicas struct {
	t           *testing.T
	here, there *servertest.Server
	owner       servertest.User
}

func startReplicas(t *testing.T) replicas {
	t.Helper()
	here := servertest.Start(t)
	there := servertest.Start(t, func(c *server.Config) { c.DatabaseURL = here.Config.DatabaseURL })
	return replicas{t: t, here: here, there: there, owner: here.Workspace("acme")}
}

func (r replicas) client(token, query string) mcptest.Client {
	return mcptest.New(r.t, r.there.URL+mcp.Path+query, token)
}

// listen opens a stream in every revision.
func (r replicas) listen(token, query string) (all streams) {
	r.t.Helper()
	for _, revision := range eras {
		all = append(all, r.client(token, query).In(revision).Listen())
	}
	return all
}

func (r replicas) setRole(member servertest.User, role string) {
	r.t.Helper()
	check(r.t, r.here.Accounts.ChangeRole(r.t.Context(), r.owner.Principal, member.Member.ID, role))
}

func (r replicas) revoke(key credential.Issued) {
	r.t.Helper()
	check(r.t, r.here.Credentials.Revoke(r.t.Context(), r.owner.Principal, key.ID))
}

type streams []*mcptest.Stream

func (all streams) changed() {
	for _, s := range all {
		s.Changed()
	}
}

func (all streams) ended() {
	for _, s := range all {
		s.Ended()
	}
}

func TestStreamsOnTheWire(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	member := r.here.Member(r.owner, "viewer")
	key := r.here.Key(member)
	modern, legacy := r.client(key.Token, "").Listen(), r.client(key.Token, "").In("2025-06-18").Listen()

	r.setRole(member, "member")
	changed, legacyChanged := modern.Changed(), legacy.Changed()
	r.revoke(key)

	const meta = `"_meta":{"io.modelcontextprotocol/subscriptionId":1}`
	for _, tc := range []struct {
		got  mcptest.Event
		want string
	}{
		{modern.Opening, `{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":{"toolsListChanged":true},` + meta + `}}`},
		{changed, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{` + meta + `}}`},
		{modern.Ended(), `{"jsonrpc":"2.0","id":1,"result":{"resultType":"complete",` + meta + `}}`},
		{legacyChanged, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`},
		{legacy.Ended(), ""},
	} {
		if tc.got != (mcptest.Event{Data: tc.want}) {
			t.Errorf("got %+v, want %s", tc.got, tc.want)
		}
	}
	for _, revision := range eras {
		wantError(t, "after revocation", r.client(key.Token, "").In(revision).ListenRefused(), 401, 401)
	}
}

func TestOnlyAStreamWhoseListChangedHearsOfIt(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	member := r.here.Member(r.owner, "viewer")
	key, readOnly, others := r.here.Key(member), r.here.Key(member, access.WorkspaceRead), r.here.Key(r.owner)
	moved := append(r.listen(key.Token, ""), r.listen(key.Token, "?app=workspace&names=dotted")...)
	unmoved := append(append(r.listen(key.Token, "?app=users"), r.listen(readOnly.Token, "")...), r.listen(others.Token, "")...)

	for _, role := range []string{"member", "admin", "viewer"} {
		r.setRole(member, role)
		moved.changed()
	}

	for _, key := range []credential.Issued{key, readOnly, others} {
		r.revoke(key)
	}
	append(moved, unmoved...).ended()
}

func TestStreamEndsWithTheSecretThatOpenedIt(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	member := r.here.Member(r.owner, "viewer")
	key := r.here.Key(member)
	rotate := func(overlap time.Duration) streams {
		issued, err := r.here.Credentials.Rotate(t.Context(), member.Principal, key.ID, credential.Rotation{Overlap: overlap})
		check(t, err)
		return r.listen(issued.Token, "")
	}

	first := r.listen(key.Token, "")
	second := rotate(0)
	first.ended()

	third := rotate(time.Hour)
	r.setRole(member, "member")
	append(second, third...).changed()
	check(t, r.here.Credentials.EndOverlap(t.Context(), member.Principal, key.ID))
	second.ended()

	// Nothing is written when this overlap runs out.
	fourth := rotate(500 * time.Millisecond)
	third.ended()
	r.setRole(member, "viewer")
	fourth.changed()

	check(t, r.here.Accounts.Remove(t.Context(), r.owner.Principal, member.Member.ID))
	fourth.ended()
}

func TestClientThatComesBackLearnsWhetherItMissedAChange(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	member := r.here.Member(r.owner, "viewer")
	key := r.here.Key(member)
	first := mcptest.New(t, r.here.MCPURL(), key.Token).In(mcptest.Legacy).Listen()
	first.Close()
	resume := func(after mcptest.Event) mcptest.Event {
		return r.client(key.Token, "").In(mcptest.Legacy).With("Last-Event-ID", after.ID).Listen().Opening
	}

	same := resume(first.Opening)
	r.setRole(member, "member")
	missed := resume(same)
	caughtUp := resume(missed)

	if same.Data != "" || same.ID == first.Opening.ID || !strings.Contains(missed.Data, "list_changed") || caughtUp.Data != "" {
		t.Errorf("opened with %+v, then %+v, after a change %+v, and then %+v", first.Opening, same, missed, caughtUp)
	}
}

func TestStreamsAreBoundedAndHoldNoConnectionToTheDatabase(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	key := r.here.Key(r.owner)
	var open streams
	// That is more than the pool has.
	for len(open) < credential.MaxWatches {
		open = append(open, r.listen(key.Token, "")...)
	}

	for _, revision := range eras {
		wantError(t, "one more", r.client(key.Token, "").In(revision).ListenRefused(), 429, 429)
	}
	r.client(key.Token, "").Call("search", `{"query":"anything"}`).OK()
	open = append(open, r.listen(r.here.Key(r.owner).Token, "")...)

	r.there.Stop()
	open.ended()
	if log := r.there.Logs(); strings.Contains(log, "level=WARN") {
		t.Errorf("stopping was not clean:\n%s", log)
	}
}

func TestBadRequestsForAStreamAreRefused(t *testing.T) {
	t.Parallel()
	f := setup(t)
	c := f.as(reader)
	wanted := map[string]any{"notifications": map[string]bool{"toolsListChanged": true}}

	wantError(t, "a GET for JSON", c.In(mcptest.Legacy).With("Accept", "application/json").Do(http.MethodGet, nil), 405, 405)
	wantError(t, "an unknown revision", c.In("2031-01-01").ListenRefused(), 400, -32022)
	wantError(t, "an unknown app", mcptest.New(t, f.url+"?app=nothing", reader).In(mcptest.Legacy).ListenRefused(), 400, -32602)
	wantError(t, "another method's header", c.With("Mcp-Method", "tools/list").ListenRefused(), 400, -32020)
	wantError(t, "no filter", c.Request("subscriptions/listen", nil), 400, -32602)
	wantError(t, "a modern request in an earlier revision", c.In(mcptest.Legacy).Request("subscriptions/listen", wanted), 200, -32601)

	const inBatch = `[{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true}%s}}]`
	for _, meta := range []string{"", `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`} {
		if r := c.In(mcptest.Oldest).Post(fmt.Sprintf(inBatch, meta)); !strings.Contains(r.Body, `"error":`) {
			t.Errorf("in a batch: %d %s", r.Status, r.Body)
		}
	}
	prompts := c.Request("subscriptions/listen", map[string]any{"notifications": map[string]bool{"promptsListChanged": true}})
	if !strings.Contains(prompts.Body, `"notifications":{}`) || !strings.Contains(prompts.Body, `"result":`) {
		t.Errorf("listening for what never changes: %s", prompts.Body)
	}
}

func TestConnectionsFollowRolesPolicyAndTheirTokens(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	tenants := tenanttest.New(t, r.here.DB, nil)
	reads := access.Rights{Objects: map[string][]access.Action{"deals": {access.Read}}}
	writes := access.Rights{Objects: map[string][]access.Action{"deals": {access.Read, access.Update}}}
	role, err := r.here.Accounts.CreateRole(t.Context(), r.owner.Principal, "Deals", reads)
	check(t, err)
	member := r.here.Member(r.owner, role.Name)
	client := credential.Client{ID: "a-client", Name: "A client", RedirectURI: "https://client.example/callback"}
	id, token := tenants.Connect(member.Principal, client, credential.Grant{Scopes: workspaceScopes, Level: access.LevelFull})
	refreshed := credential.TokenPrefix.New()
	open := r.listen(token, "")

	check(t, r.here.Accounts.UpdateRole(t.Context(), r.owner.Principal, role.ID, role.Name, writes))
	open.changed()
	for _, statement := range []string{
		`UPDATE credentials SET level = 'read'`,
		`UPDATE credentials SET level = 'write'`,
		`INSERT INTO policies (workspace_id, max_level, scopes_off, starting_toolsets, max_key_days) SELECT id, 'read', '', '', 0 FROM workspaces`,
		`UPDATE policies SET max_level = 'write'`,
	} {
		tenants.Exec(statement)
		open.changed()
	}

	check(t, r.here.DB.Tenant(t.Context(), r.owner.Workspace.ID, func(tx *db.Tx) error {
		return credential.AddToken(tx, id, secret.Hash(refreshed), time.Hour)
	}))
	newer := r.listen(refreshed, "")
	tenants.Exec(`UPDATE credential_secrets SET expires_at = now() + interval '300 ms' WHERE hash = ?`, secret.Hash(token))
	open.ended()
	tenants.Exec(`UPDATE policies SET max_level = 'read'`)
	newer.changed()

	key := r.listen(r.here.Key(member, access.WorkspaceRead).Token, "")
	tenants.Exec(`UPDATE policies SET clients = '', max_key_days = 2`)
	newer.ended()
	tenants.Exec(`UPDATE credential_secrets SET created_at = now() - interval '2 days' + interval '300 ms'`)
	key.ended()
}

func TestStreamOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	member := r.here.Member(r.owner, "viewer")
	key := r.here.Key(member)
	open := r.listen(key.Token, "")

	restore := r.here.Outage()
	wantError(t, "in the outage", mcptest.New(t, r.here.MCPURL(), key.Token).ListenRefused(), 503, 503)
	restore()
	// The listener has yet to come back, so it misses this.
	r.setRole(member, "member")

	open.changed()
}

func TestIdleStreamIsKeptAlivePastTheReadTimeout(t *testing.T) {
	t.Parallel()
	const readTimeout, comments = 2 * time.Second, 10
	f := setup(t, func(c *mcp.Config) { c.Watcher = credential.NewWatcher(nil, c.Log) })
	f.endpoint.KeepAliveEvery(readTimeout / (comments - 2))
	app := echo.New()
	f.endpoint.Mount(app)
	impatient := httptest.NewUnstartedServer(app)
	impatient.Config.ReadTimeout = readTimeout
	impatient.Start()
	t.Cleanup(impatient.Close)

	c := mcptest.New(t, impatient.URL+mcp.Path, reader)
	for _, s := range (streams{c.Listen(), c.In(mcptest.Legacy).Listen()}) {
		for range comments {
			if e := s.Next(); e.Comment == "" {
				t.Fatalf("got %+v, want a comment", e)
			}
		}
	}
}
