package oauth_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// No test follows a redirect to a client.
const callback = "https://app.example/callback"

type fixture struct {
	*servertest.Server

	t     *testing.T
	owner servertest.User
	app   oauthtest.Client
}

func setup(t *testing.T, configure ...func(*server.Config)) *fixture {
	t.Helper()
	t.Parallel()
	s := servertest.Start(t, configure...)
	return &fixture{Server: s, t: t, owner: s.Workspace("acme"), app: oauthtest.Register(t, s.URL, "App", callback)}
}

// replica returns the same app and owner at a second server on the same database.
func (f *fixture) replica(configure ...func(*server.Config)) *fixture {
	other := *f
	other.Server = servertest.Start(f.t, append(configure, func(c *server.Config) { c.DatabaseURL, c.URL = f.Config.DatabaseURL, f.Config.URL })...)
	other.app.Origin = other.URL
	return &other
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) exec(statement string) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Exec(statement).Error }))
}

func (f *fixture) count(from string) (n int) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw("SELECT count(*) FROM " + from).Scan(&n).Error }))
	return n
}

// pass makes everything that OAuth has stored older by a Postgres interval.
func (f *fixture) pass(interval string) {
	f.t.Helper()
	by := " - interval '" + interval + "'"
	f.exec(`UPDATE oauth_tokens SET spent_at = spent_at` + by + `, expires_at = expires_at` + by)
	f.exec(`UPDATE oauth_clients SET fresh_until = fresh_until` + by + `, expires_at = expires_at` + by)
	f.exec(`UPDATE credential_secrets SET expires_at = expires_at` + by)
	f.exec(`UPDATE credentials SET expires_at = expires_at` + by)
}

func (f *fixture) authorize(c oauthtest.Client, changes ...string) (*oauth.Request, error) {
	return f.OAuth.Authorize(f.t.Context(), c.Query(changes...))
}

func recordsAt(level access.Level) credential.Grant {
	return credential.Grant{Scopes: access.WorkspaceTools.Scopes(), Level: level}
}

// allow has the owner consent at Write, and returns the address with the code.
func (f *fixture) allow(c oauthtest.Client, changes ...string) string {
	f.t.Helper()
	request, err := f.authorize(c, changes...)
	f.check(err)
	address, err := request.Allow(f.t.Context(), f.owner.Principal, recordsAt(access.LevelWrite))
	f.check(err)
	return address
}

func (f *fixture) connect(c oauthtest.Client) oauthtest.Answer {
	f.t.Helper()
	return f.works(c.Redeem(f.allow(c)))
}

// works requires an answer to hold a pair whose access token opens /mcp.
func (f *fixture) works(a oauthtest.Answer) oauthtest.Answer {
	f.t.Helper()
	if a.Status != http.StatusOK || a.RefreshToken == "" || !f.opens(a.AccessToken) {
		f.t.Fatalf("want a working pair, got %d %s", a.Status, a.Body)
	}
	return a
}

func (f *fixture) opens(token string) bool {
	f.t.Helper()
	status := mcptest.New(f.t, f.URL+mcp.Path, token).Request("tools/list", nil).Status
	if status != http.StatusOK && status != http.StatusUnauthorized {
		f.t.Fatalf("/mcp answered %d", status)
	}
	return status == http.StatusOK
}

func (f *fixture) refused(what string, a oauthtest.Answer, status int, code string) {
	f.t.Helper()
	if a.Status != status || a.Error != code {
		f.t.Errorf("%s: got %d %s, want %d %s", what, a.Status, a.Body, status, code)
	}
}

// connection returns the only connection, as its member sees it.
func (f *fixture) connection() credential.Credential {
	f.t.Helper()
	list, err := f.Credentials.List(f.t.Context(), f.owner.Principal, credential.Connection)
	if f.check(err); len(list) != 1 {
		f.t.Fatalf("there are %d connections, want 1", len(list))
	}
	return list[0]
}

// endedFor requires the only connection to have ended for that reason, and its pairs with it.
func (f *fixture) endedFor(why credential.Reason, pairs ...oauthtest.Answer) {
	f.t.Helper()
	if c := f.connection(); c.Status != credential.Revoked || c.RevokedFor != why {
		f.t.Errorf("the connection is %s for %q, want revoked for %q", c.Status, c.RevokedFor, why)
	}
	if slices.ContainsFunc(pairs, func(a oauthtest.Answer) bool {
		return f.opens(a.AccessToken) || f.app.Refresh(a.RefreshToken).Error != "invalid_grant"
	}) {
		f.t.Error("a token outlived its connection")
	}
}

func (f *fixture) query(address string) url.Values {
	f.t.Helper()
	u, err := url.Parse(address)
	f.check(err)
	return u.Query()
}
