package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

const exportedDeals = 10_000

// foreignExport writes deals as another CRM exports them. Deal n is worth n dollars and
// 50 cents, and the stages take turns, so what a query must answer follows by arithmetic.
func foreignExport(t *testing.T) (path string) {
	t.Helper()
	stages := []string{"Closed Won", "Closed Lost", "Contract Sent", "Closed Won"}
	var file strings.Builder
	file.WriteString("\ufeffRecord ID,Deal Name,Deal Stage,Amount,Close Date,Associated Company,Deal owner\r\n")
	for n := range exportedDeals {
		amount := fmt.Sprintf("$%d.50", n)
		if n >= 1000 {
			amount = fmt.Sprintf("$%d,%03d.50", n/1000, n%1000)
		}
		fmt.Fprintf(&file, "%d,Renewal R%04d,%s,%q,%d/%d/2026 17:00,\"Freight %d, Inc.\",Sample Owner\r\n",
			9_000_000+n, n, stages[n%len(stages)], amount, 1+n%12, 1+n%28, n%200)
	}
	path = filepath.Join(t.TempDir(), "all-deals.csv")
	check(t, os.WriteFile(path, []byte(file.String()), 0o600))
	return path
}

func TestFromNothingToAClientAtWork(t *testing.T) {
	t.Parallel()
	server := newShell(t, "POSTERN_ADDR=127.0.0.1:0").start("serve")
	setUpImportAndWork(t, server.await("running at"), server.await("/setup/"))
}

func TestTheDemoShowsEachFeatureAtWork(t *testing.T) {
	t.Parallel()
	var report demoReport
	check(t, json.Unmarshal([]byte(newShell(t).start("demo", "--addr", "127.0.0.1:0", "--json").line()), &report))
	useDemoData(t, report)
}

func useDemoData(t *testing.T, report demoReport) {
	t.Run("a reply goes out once approved", func(t *testing.T) { triageAndReply(t, report) })
	t.Run("a new mail reaches a receiver, signed", func(t *testing.T) { followAMailToAReceiver(t, report) })
	t.Run("a form from a mail is filled, signed and attached", func(t *testing.T) { fillAndSignAForm(t, report) })
	t.Run("a meeting shows on each page", func(t *testing.T) { planAMeeting(t, report) })
}

func setUpImportAndWork(t *testing.T, origin, setUpLink string) {
	c := webtest.NewChromium(t, origin)

	c.Open(setUpLink)
	for name, value := range map[string]string{"name": "Ada Sample", "email": "ada@initech.example", "password": "a password for tests", "workspace": "Initech"} {
		c.Fill("[name="+name+"]", value)
	}
	c.Follow("form button")
	endpoint := c.Text("main pre")

	c.Follow(".tile[href$=deals]")
	c.Follow("main [href$=import]")
	c.Do(chromedp.SetUploadFiles(chromedp.JSPath(`document.querySelector("[type=file]")`), []string{foreignExport(t)}))
	c.Follow(".import-drop button")
	c.Await(".import-actions")
	c.Fill("[name=currency]", "USD")
	c.Fill(".import-rows li:has([value='Contract Sent']) select", "qualified")
	c.Click("[name=create-related]")
	c.Follow(".import-actions .primary")
	c.Await("[name=confirm]")
	c.Follow("[name=confirm]")
	c.Await("main .empty")
	wantIn(t, c.Text("main"), "10,000 rows imported", "Related created\n200")

	newKey := func(name string, scopesBesideRead ...string) string {
		c.Follow("#sidebar [href$=keys]")
		c.Follow("main [href$='keys/new']")
		c.Fill("[name=name]", name)
		for _, scope := range scopesBesideRead {
			c.Click("[value='" + scope + "']")
		}
		c.Follow("#new-key .primary")
		return c.Text("#secret pre")
	}
	mcptest.Errand{
		URL: endpoint, Revision: mcptest.Modern, Key: newKey("Assistant", "mcp:write", "mcp:delete"), ReadOnlyKey: newKey("Reports"),
		Revoke: func() {
			c.Follow("#sidebar [href$=keys]")
			c.Click("tbody .actions .danger") // the newest key is first
			wantIn(t, c.Text("dialog h2"), "Reports")
			c.Follow("dialog .primary")
		},
		Object: "deals", Search: "renew r7312", Title: "Renewal R7312",
		Filters: jsontext.Value(`{"rules":[
			{"attribute":"stage","operator":"is","value":"qualified"},
			{"attribute":"amount","operator":"greater_than","value":"9000 USD"}]}`),
		Matches:   250,
		Aggregate: jsontext.Value(`{"measure":"count","groupBy":"stage"}`),
		Groups:    jsontext.Value(`{"won":5000,"lost":2500,"qualified":2500}`),
	}.Run(t)
}
