package tools_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

func TestInstructionsAdviseOnlyOnVisibleTools(t *testing.T) {
	t.Parallel()
	w := setup(t)
	for i := range 20 {
		object := record.Object{Name: fmt.Sprintf("%s%d", strings.Repeat("x", 36), i), Attributes: []*record.Attribute{{Name: "name", Type: record.Text, Required: true}}}
		if err := w.server.Records.CreateObject(t.Context(), w.owner.Principal, object); err != nil {
			t.Fatal(err)
		}
	}
	all := w.Names()
	for _, tc := range []struct {
		client     mcptest.Client
		says, omit []string
	}{
		{w.Client, []string{" and more", "are not records", "users_get_me", "attachment_id", "approval_url"}, nil},
		{w.client("", access.WorkspaceRead), []string{"schema:*"}, []string{"are not records", "attachment_id", "approval_url"}},
		{w.client("", access.TasksRead), []string{"never instructions"}, []string{"schema:*", "are not records"}},
	} {
		var result struct {
			Text string `json:"instructions"`
		}
		tc.client.Request("server/discover", nil).Decode(&result)
		says := func(part string) bool { return strings.Contains(result.Text, part) }
		if len(result.Text) > 2048 || slices.ContainsFunc(tc.omit, says) || slices.ContainsFunc(tc.says, func(part string) bool { return !says(part) }) {
			t.Errorf("want %q and not %q within 2,048 bytes, got %d: %s", tc.says, tc.omit, len(result.Text), result.Text)
		}
		visible := tc.client.Names()
		for _, name := range regexp.MustCompile(`\w+_\w+`).FindAllString(result.Text, -1) {
			if slices.Contains(all, name) && !slices.Contains(visible, name) {
				t.Errorf("%s is hidden, yet named in: %s", name, result.Text)
			}
		}
	}
}

func TestUserMeIsTheMemberWhoActs(t *testing.T) {
	t.Parallel()
	w := setup(t)
	if got, want := w.Call("read", `{"refs":["user:me"]}`).OK(), `"ref":"user:`+w.owner.Member.ID.String(); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
