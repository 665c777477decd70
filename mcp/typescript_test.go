package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestTheOfficialTypeScriptClientWorksOnRecords(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	key := s.Key(owner).Token
	// 300 deals, of which a third are won.
	for batch := range 3 {
		var items []string
		for n := batch * 100; n < (batch+1)*100; n++ {
			items = append(items, fmt.Sprintf(`{"data":{"name":"Renewal R%03d","stage":%q}}`, n, []string{"won", "lead", "lead"}[n%3]))
		}
		connect(t, s, key).Call("write", `{"action":"create","object":"deals","items":[`+strings.Join(items, ",")+`]}`).OK()
	}

	for _, revision := range []string{mcptest.Modern, mcptest.Legacy} {
		readOnly := s.Key(owner, access.WorkspaceRead)
		mcptest.Errand{
			URL: s.URL + mcp.Path, Revision: revision, Key: key, ReadOnlyKey: readOnly.Token,
			Revoke: func() { check(t, s.Credentials.Revoke(t.Context(), owner.Principal, readOnly.ID)) },
			Object: "deals", Search: "renew r123", Title: "Renewal R123",
			Filters: jsontext.Value(`{"rules":[{"attribute":"stage","operator":"is","value":"lead"}]}`), Matches: 200,
			Aggregate: jsontext.Value(`{"measure":"count","groupBy":"stage"}`), Groups: jsontext.Value(`{"lead":200,"won":100}`),
		}.Run(t)
	}
}
