package mcp_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/mcp/tool"
)

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	dbtest.Main(m)
}

var eras = []string{mcptest.Modern, mcptest.Legacy, "2025-06-18", mcptest.Oldest}

// fixture is an endpoint with tools that misbehave on request, and a real audit
// log. A token is the scopes that it holds, joined by commas.
type fixture struct {
	t           testing.TB
	endpoint    *mcp.Endpoint
	url         string
	databaseURL string
	db          *db.DB
	logPath     string
}

const (
	reader   = "mcp:read"
	everyone = "mcp:read,mcp:write,tasks:read,drive:write"
)

func setup(t testing.TB, changes ...func(*mcp.Config)) *fixture {
	t.Helper()
	f := &fixture{t: t, databaseURL: dbtest.URL(t), logPath: filepath.Join(t.TempDir(), "log")}
	f.db = dbtest.Open(t, f.databaseURL)
	log, err := os.Create(f.logPath)
	check(t, err)
	t.Cleanup(func() { log.Close() })
	registry, err := tool.NewRegistry(
		f.tool("look", access.WorkspaceTools, access.WorkspaceRead),
		f.tool("change", access.WorkspaceTools, access.WorkspaceWrite),
		f.tool("tasks.list-tasks", access.TasksTools, access.TasksRead),
		f.tool("drive.upload-file", access.DriveTools, access.DriveWrite),
	)
	check(t, err)
	config := mcp.Config{
		URL: &url.URL{Scheme: "https", Host: "postern.example"}, Version: "1.2.3", AllowedOrigins: []string{"https://chat.example"},
		Tools: registry, Authenticate: authenticate, Instructions: f.instructions,
		Audit: audit.NewLog(f.db), Log: slog.New(slog.NewTextHandler(log, nil)),
	}
	for _, change := range changes {
		change(&config)
	}
	f.endpoint, err = mcp.New(config)
	check(t, err)

	app := echo.New()
	f.endpoint.Mount(app)
	server := httptest.NewServer(app)
	t.Cleanup(server.Close)
	f.url = server.URL + mcp.Path
	return f
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) as(token string) mcptest.Client { return mcptest.New(f.t, f.url, token) }

func (f *fixture) logged() string {
	text, err := os.ReadFile(f.logPath)
	check(f.t, err)
	return string(text)
}

// audited returns each row as "tool outcome code", oldest first.
func (f *fixture) audited() (rows []string) {
	check(f.t, f.db.Unscoped(f.t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT trim(concat_ws(' ', tool, details->0->>'to', outcome, code)) FROM audit_entries ORDER BY id`).Scan(&rows).Error
	}))
	return rows
}

func authenticate(_ context.Context, token string) (access.Principal, error) {
	scopes, err := access.ParseScopes(strings.Split(token, ","))
	if err != nil {
		return access.Principal{}, fault.New(fault.Unauthenticated, "No.")
	}
	p := access.Operator(access.Workspace{ID: uuid.Max})
	p.Credential = &access.Credential{ID: uuid.NewSHA1(uuid.Nil, []byte(token)), Scopes: scopes, Level: access.LevelFull}
	return p, nil
}

func (f *fixture) instructions(ctx context.Context, p access.Principal) (string, error) {
	return "You hold " + string(p.Credential.Scopes[0]), f.db.Ping(ctx)
}

var drawings = []tool.Image{{Type: "image/png", Data: []byte("\x89PNG\xff")}, {Type: "image/jpeg", Data: []byte("\xff\xd8")}}

type order struct {
	Do   string                    `json:"do,omitzero" enum:"deny,refuse,fail,panic,commit,draw"`
	Data map[string]jsontext.Value `json:"data,omitzero"`
}

func (f *fixture) tool(name string, toolset access.Toolset, scope access.Scope) tool.Tool {
	var meta tool.ClientMeta
	if toolset == access.DriveTools {
		meta = tool.ShownIn("ui://test/view.html")
	}
	return tool.New(tool.Spec[order, order]{
		Name: name, Title: "A <title>", Description: "Does as told.", Toolset: toolset, Scope: scope,
		Hints: tool.Hints{ReadOnly: scope.Level() == access.LevelRead}, Uploads: toolset == access.DriveTools,
		Meta: meta,
		Run:  f.obey,
		Images: func(o order) []tool.Image {
			if o.Do == "draw" {
				return drawings
			}
			return nil
		},
	})
}

func (f *fixture) obey(ctx context.Context, p access.Principal, o order) (order, error) {
	switch o.Do {
	case "deny":
		return o, access.Denied(access.Create, "contacts")
	case "refuse":
		return o, fault.New(fault.WrongKind, "Not that.").Expecting("this").Then("read")
	case "fail":
		return o, errors.New("a private cause")
	case "panic":
		panic("a private panic")
	case "commit":
		return o, f.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error { return audit.Append(tx, p, audit.Change{Action: "test.commit"}) })
	}
	return o, nil
}

// eachPath runs test against the fast path, and against the SDK alone.
func eachPath(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, path := range []string{"fast", "sdk"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			if path == "sdk" {
				f.endpoint.BypassFastPath()
			}
			test(t, f)
		})
	}
}

func wantError(t *testing.T, what string, r mcptest.Response, status, code int) {
	t.Helper()
	if r.Status != status || r.Error.Code != code {
		t.Errorf("%s: got %d %.300s, want %d with code %d", what, r.Status, r.Body, status, code)
	}
}
