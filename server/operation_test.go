package server_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/mailer"
	"github.com/postern-mcp/postern/internal/base/mailer/mailertest"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func fetch(t *testing.T, url string) (status int, header http.Header, body string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(text)
}

func TestWebAndWorkersRunApart(t *testing.T) {
	t.Parallel()
	relay := mailertest.Start(t, nil, false)
	withMail := func(c *server.Config) {
		loaded, err := server.LoadConfig([]string{"POSTERN_SMTP_URL=" + relay.URL(), "POSTERN_SMTP_FROM=postern@acme.example"})
		if err != nil {
			t.Fatal(err)
		}
		c.Mailer = loaded.Mailer
	}
	web := servertest.Start(t, withMail, func(c *server.Config) { c.Run = server.WebOnly })
	owner := web.Workspace("acme")
	webtest.NewBrowser(t, web.URL).Get("/forgot").Submit("Mail me a link", webtest.Fields{"email": {owner.Email}}).Expect(http.StatusOK)
	var tried int
	err := web.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		return tx.Raw(`SELECT (SELECT count(*) FROM river_job WHERE attempt > 0) + (SELECT count(*) FROM river_leader)`).Scan(&tried).Error
	})
	if err != nil || tried > 0 {
		t.Errorf("the web part works jobs: %d, %v", tried, err)
	}

	workers := servertest.Start(t, withMail, func(c *server.Config) {
		c.Run, c.DatabaseURL, c.DirectURL, c.URL = server.WorkersOnly, web.Config.DatabaseURL, web.Config.DatabaseURL, web.Config.URL
	})
	if mail := relay.Next(); !strings.Contains(mail.Body, web.URL+"/reset/") {
		t.Errorf("the workers sent %q", mail.Body)
	}
	for path, want := range map[string]int{"/readyz": http.StatusOK, "/sign-in": http.StatusNotFound, "/mcp": http.StatusNotFound} {
		if status, _, _ := fetch(t, workers.URL+path); status != want {
			t.Errorf("the workers answer %s with %d, want %d", path, status, want)
		}
	}
}

func TestMetricsHaveAPortOfTheirOwnAndLinesNameTheirRequest(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(c *server.Config) { c.MetricsAddr, c.LogFormat = "127.0.0.1:0", server.LogJSON })
	client := mcptest.New(t, s.URL+"/mcp", s.Key(s.Workspace("acme")).Token)
	client.Call("query", `{"object":"deals"}`).OK()
	client.Call("query", `{"object":"walrus"}`).Refusal()
	client.Call("walrus", `{}`)
	status, header, _ := fetch(t, s.URL+"/metrics")
	if status != http.StatusNotFound {
		t.Errorf("the public port answers /metrics with %d", status)
	}

	_, _, metrics := fetch(t, "http://"+s.Config.MetricsAddr+"/metrics")
	for _, want := range []string{
		`postern_tool_call_seconds_count{outcome="ok",tool="query"} 1`, `postern_tool_call_seconds_count{outcome="refused",tool="query"} 1`,
		`postern_request_seconds_count{route="/mcp",status="200"}`, "postern_database_connections_used", "go_goroutines",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(metrics, "walrus") || strings.Contains(metrics, "acme") {
		t.Error("a label holds what a caller chose")
	}

	s.Stop()
	routes := map[string]int{}
	for line := range strings.Lines(s.Logs()) {
		var logged struct {
			ID     string `json:"request_id"`
			Status int    `json:"status"`
		}
		if err := json.Unmarshal([]byte(line), &logged); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		routes[logged.ID] = logged.Status
	}
	if id := header.Get("X-Request-Id"); id == "" || routes[id] != http.StatusNotFound {
		t.Errorf("no line is for the request %q:\n%s", id, s.Logs())
	}
}

func TestManyKeysShareTheirWorkspacesRate(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(c *server.Config) { c.RateLimit, c.WorkspaceRateLimit = 2, new(3) })
	acme, globex := s.Workspace("acme"), s.Workspace("globex")
	answers := func(user servertest.User, calls int) (statuses []int) {
		client := mcptest.New(t, s.URL+"/mcp", s.Key(user).Token)
		for range calls {
			statuses = append(statuses, client.Request("tools/list", nil).Status)
		}
		return statuses
	}
	first, second, other := answers(acme, 5), answers(acme, 2), answers(globex, 1)
	if first[1] != http.StatusOK || first[2] != http.StatusTooManyRequests || second[0] != http.StatusOK || second[1] != http.StatusTooManyRequests || other[0] != http.StatusOK {
		t.Errorf("the first key got %v, the second %v, and another workspace's %v", first, second, other)
	}
}

func TestDoctorSaysWhatToMend(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t)
	relay := mailertest.Start(t, nil, false)
	loaded, err := server.LoadConfig([]string{"POSTERN_SMTP_URL=" + relay.URL(), "POSTERN_SMTP_FROM=postern@acme.example"})
	if err != nil {
		t.Fatal(err)
	}
	problems := func(change func(*server.Config)) map[string]string {
		config, found := s.Config, map[string]string{}
		config.Mailer = loaded.Mailer
		change(&config)
		for _, finding := range server.Examine(t.Context(), config, s.Log) {
			if finding.Problem != nil {
				found[finding.Subject] = finding.Problem.Error()
			}
		}
		delete(found, "Workers") // which may not have chosen their leader yet
		return found
	}
	if found := problems(func(*server.Config) {}); len(found) > 0 || relay.Unread() > 0 {
		t.Errorf("a sound server has %v", found)
	}

	stopped := servertest.Start(t)
	stopped.Stop()
	found := problems(func(c *server.Config) {
		c.Secret, _ = secret.ParseRing(secret.NewKey())
		c.URL, c.GoogleClientSecret = stopped.Config.URL, "wrong"
		c.Mailer = &mailer.Mailer{Host: "127.0.0.1", Port: loaded.Mailer.Port, Security: mailer.ImplicitTLS}
	})
	for subject, want := range map[string]string{"Secret": "POSTERN_SECRET", "URL": "POSTERN_URL", "Google": "POSTERN_GOOGLE_CLIENT_SECRET", "SMTP": "POSTERN_SMTP_URL"} {
		if !strings.Contains(found[subject], want) {
			t.Errorf("%s: %q does not name %s", subject, found[subject], want)
		}
	}
}
