package main

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestDemoForScripts(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	// A real server's settings must not draw the demo onto its data.
	demo := sh.with("DATABASE_URL=not one", "POSTERN_DATA="+sh.dir, "POSTERN_URL=https://postern.example", "POSTERN_RUN=web",
		"POSTERN_DATABASE_DIRECT_URL=not one", "POSTERN_METRICS_ADDR=not one", "POSTERN_PDF_SEAL_CERT=missing.pem").start("demo", "--addr", "127.0.0.1:0", "--json")

	type login struct {
		Email    string `json:"email"`
		Password string `json:"password"`
	}
	var report struct {
		URL        string `json:"url"`
		MCPURL     string `json:"mcp_url"`
		DataDir    string `json:"data_dir"`
		Workspaces []struct {
			Slug   string `json:"slug"`
			Owner  login  `json:"owner"`
			Member login  `json:"member"`
			Key    string `json:"key"`
		} `json:"workspaces"`
		Gmail struct {
			URL     string `json:"url"`
			Address string `json:"address"`
			Token   string `json:"token"`
		} `json:"gmail"`
	}
	check(t, json.Unmarshal([]byte(demo.line()), &report, json.RejectUnknownMembers(true)))
	if len(report.Workspaces) != 2 || report.Workspaces[0].Slug != "acme" || report.Workspaces[1].Slug != "globex" {
		t.Fatalf("workspaces = %+v, want acme and globex", report.Workspaces)
	}
	for _, workspace := range report.Workspaces {
		for _, person := range []login{workspace.Owner, workspace.Member} {
			if page := webtest.NewBrowser(t, report.URL).SignIn(person.Email, person.Password); page.URL.Path != "/w/"+workspace.Slug {
				t.Errorf("%s arrives at %s", person.Email, page.URL)
			}
		}
		found := mcptest.New(t, report.MCPURL, workspace.Key).Call("search", map[string]string{"query": "Harborlight"}).OK()
		if strings.Contains(found, "Harborlight Seafood") != (workspace.Slug == "acme") {
			t.Errorf("a search for acme's customer in %s gives %s", workspace.Slug, found)
		}
	}
	if report.Gmail.Address != report.Workspaces[0].Owner.Email {
		t.Errorf("the mailbox is %s, want that of acme's owner", report.Gmail.Address)
	}
	importMail(t, report.Gmail.URL, report.Gmail.Token, "From: ida@example.net\r\nSubject: From a script\r\n\r\nHello")
	assistant := mcptest.New(t, report.MCPURL, report.Workspaces[0].Key)
	wantIn(t, assistant.Call("inbox_get_curation", struct{}{}).OK(), `"curated":5,"stale":1`, `"state":"acted"`, "Étienne wants a rough price")
	ranking := assistant.Call("gmail_curate_inbox", map[string]int{"limit": 30}).OK()
	wantIn(t, ranking, "From a script", "Van trial on the Tacoma route")
	if strings.Contains(ranking, "Case study draft") {
		t.Errorf("the thread that is done is ranked: %s", ranking)
	}
	wantIn(t, sh.with("POSTERN_DATA="+report.DataDir).ok("key", "list", "--workspace", "acme"), "Demo key", "Website forms")

	if rest := demo.stop(os.Interrupt); rest != "" {
		t.Errorf("after its one line it printed %q", rest)
	}
	if left, _ := os.ReadDir(sh.dir); len(left) > 0 || exists(report.DataDir) {
		t.Errorf("POSTERN_DATA holds %v; the demo's own directory is left: %v", left, exists(report.DataDir))
	}
}

// importMail delivers a message to the demo's simulated mailbox, as docs/gmail-simulator.md shows.
func importMail(t *testing.T, simulator, token, message string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, simulator+"/upload/gmail/v1/users/me/messages/import", strings.NewReader(message))
	check(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"message/rfc822"}}
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("importing a mail gives %s", response.Status)
	}
}

func TestDemoForPeopleLeavesNothingAfterKill(t *testing.T) {
	t.Parallel()
	demo := newShell(t).start("demo", "--addr", "127.0.0.1:0")

	endpoint, key, _ := strings.Cut(strings.TrimSuffix(demo.await("Authorization"), `"`), ` --header "Authorization: Bearer `)
	if got := mcptest.New(t, endpoint, key).Names(); len(got) < 6 {
		t.Errorf("the line to paste lists %v", got)
	}
	var dir string
	for dir == "" {
		_, dir, _ = strings.Cut(demo.line(), "POSTERN_DATA=")
	}
	if !exists(dir) {
		t.Fatalf("%s is not there", dir)
	}

	check(t, demo.cmd.Process.Kill())
	awaitGone(t, dir)
}
