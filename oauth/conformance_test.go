package oauth_test

import (
	"bufio"
	"regexp"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestOfficialConformanceScenarios(t *testing.T) {
	f := setup(t)
	// The suite listens for the callback on a port that it must be told.
	port := servertest.ReservePort(t)
	c := oauthtest.Register(t, f.URL, "Conformance suite", "http://127.0.0.1/callback")
	suite := mcptest.Node(t, "node_modules/@modelcontextprotocol/conformance/dist/index.js", "authorization",
		"--url", f.URL, "--client-id", c.ID, "--port", port, "--resource", f.MCPURL())
	printed, err := suite.StdoutPipe()
	f.check(err)
	suite.Stderr = suite.Stdout
	browser := webtest.NewBrowser(t, f.URL)
	browser.SignIn(f.owner.Email, f.owner.Password)
	f.check(suite.Start())

	var output strings.Builder
	var address string
	for lines := bufio.NewScanner(printed); lines.Scan(); output.WriteString(lines.Text() + "\n") {
		if strings.HasPrefix(lines.Text(), f.URL+oauth.AuthorizePath+"?") {
			address = lines.Text()
		} else if strings.HasPrefix(lines.Text(), "Callback server started") {
			browser.Get(address).Submit("Allow", nil)
		}
	}
	t.Log(&output)
	f.check(suite.Wait())
	// The suite also succeeds when it has skipped a scenario.
	for _, scenario := range []string{"authorization-server-metadata-endpoint", "authorization-code-grant"} {
		if !regexp.MustCompile(scenario + `: [1-9]\d* passed, 0 failed`).MatchString(output.String()) {
			t.Errorf("%s did not pass", scenario)
		}
	}
}
