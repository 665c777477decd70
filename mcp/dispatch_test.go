package mcp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

func TestEveryEndingHasItsShapeAndOneAuditRow(t *testing.T) {
	t.Parallel()
	eachPath(t, func(t *testing.T, f *fixture) {
		var wantRows []string
		for _, tc := range []struct {
			tool, arguments string
			// One of these is the answer.
			result, refusal, rpcError string
			row                       string
		}{
			{tool: "look", arguments: `{"data":{"n":1.10}}`, result: `{"data":{"n":1.10}}`, row: "look ok"},
			{tool: "look", arguments: `{"do":"commit"}`, result: `{"do":"commit"}`, row: "look ok"},
			{tool: "look", arguments: `{"do":"deny"}`, row: "look refused ACCESS_DENIED",
				refusal: `{"error":"Access denied: not authorized to create \"contacts\""}`},
			{tool: "look", arguments: `{"do":"refuse"}`, row: "look refused WRONG_KIND",
				refusal: `{"error":"Not that.","code":"WRONG_KIND","expected":"this","next":"read"}`},
			{tool: "look", arguments: `{"do":"fail"}`, refusal: `{"error":"Internal server error"}`, row: "look failed"},
			{tool: "look", arguments: `{"do":"panic"}`, refusal: `{"error":"Internal server error"}`, row: "look failed"},
			{tool: "look", arguments: `{"data":1,"x":2}`, row: "look refused ARGUMENTS_INVALID",
				rpcError: "Invalid arguments for tool look: data: must be object, not number; x: is unknown (known: do, data)"},
			{tool: "nothing", arguments: `{}`, rpcError: "Tool nothing not found", row: "(unknown) nothing refused TOOL_UNKNOWN"},
			{tool: "change", arguments: `{"x":2}`, rpcError: "Tool change not found", row: "change refused TOOL_WITHHELD"},
			{tool: "tasks.list-tasks", arguments: `{"x":2}`, row: "tasks_list_tasks refused TOOL_WITHHELD",
				refusal: "Tool 'tasks.list-tasks' is not within this token's scopes"},
		} {
			for _, era := range eras {
				r := f.as(reader).In(era).Call(tc.tool, tc.arguments)
				wantRows = append(wantRows, tc.row)
				if tc.rpcError != "" {
					status := http.StatusOK
					if era == mcptest.Modern {
						status = http.StatusBadRequest
					}
					if wantError(t, tc.tool, r, status, -32602); r.Error.Message != tc.rpcError {
						t.Errorf("%s: message = %q, want %q", era, r.Error.Message, tc.rpcError)
					}
				} else if text, isError := r.Text(); text != tc.result+tc.refusal || isError != (tc.refusal != "") {
					t.Errorf("%s: %s %s gave %s", era, tc.tool, tc.arguments, r.Body)
				}
			}
		}
		if diff := cmp.Diff(wantRows, f.audited()); diff != "" {
			t.Errorf("audit rows:\n%s", diff)
		}
		if log := f.logged(); !strings.Contains(log, "a private cause") || !strings.Contains(log, "a private panic") {
			t.Errorf("the log lacks a cause:\n%s", log)
		}
	})
}

func TestAnUnknownNameIsStoredShortAndClean(t *testing.T) {
	t.Parallel()
	f := setup(t)
	r := f.as(reader).In(mcptest.Legacy).Call("a\x00\n<"+strings.Repeat("b", 10_000), "{}")
	name := "a???" + strings.Repeat("b", 60)
	if r.Error.Message != "Tool "+name+" not found" {
		t.Errorf("got %.200s", r.Body)
	}
	if diff := cmp.Diff([]string{"(unknown) " + name + " refused TOOL_UNKNOWN"}, f.audited()); diff != "" {
		t.Error(diff)
	}
}

func TestAResultIsWithheldUnlessAudited(t *testing.T) {
	t.Parallel()
	f := setup(t)
	check(t, f.db.Unscoped(t.Context(), func(tx *db.Tx) error { return tx.Exec("ALTER TABLE audit_entries ADD CHECK (false)").Error }))
	if got := f.as(reader).Call("look", "{}").Refusal(); got.Message != "Internal server error" {
		t.Errorf("got %+v", got)
	}
}

func TestAnOutageAfterAuthenticationIs503(t *testing.T) {
	t.Parallel()
	eachPath(t, func(t *testing.T, f *fixture) {
		restore := dbtest.Outage(t, f.databaseURL)
		modern, legacy := f.as(reader), f.as(reader).In(mcptest.Legacy)
		for what, r := range map[string]mcptest.Response{
			"in the tool":        modern.Call("look", `{"do":"commit"}`),
			"in the audit log":   legacy.Call("look", "{}"),
			"in a refusal's row": legacy.Call("nothing", "{}"),
			"in the handshake":   modern.Request("server/discover", nil),
		} {
			if wantError(t, what, r, 503, 503); r.Header.Get("Retry-After") == "" {
				t.Errorf("%s: no Retry-After", what)
			}
		}
		if r := legacy.In(mcptest.Oldest).Post("[" + callMessage(1) + "," + callMessage(2) + "]"); r.Status != 503 {
			t.Errorf("a batch in which nothing ran: got %d %s", r.Status, r.Body)
		}
		restore()
		modern.Call("look", "{}").OK()
	})
}

func TestListsAreNarrowedAndNamedOnRequest(t *testing.T) {
	t.Parallel()
	eachPath(t, func(t *testing.T, f *fixture) {
		for _, tc := range []struct {
			token, query, appID string
			want                []string
		}{
			{token: everyone, query: "?v=2", want: []string{"look", "change", "tasks_list_tasks", "drive_upload_file"}},
			{token: reader, want: []string{"look"}},
			{token: everyone, appID: "tasks", want: []string{"tasks_list_tasks"}},
			{token: reader, appID: "tasks", want: []string{}},
			{token: everyone, query: "?app=drive,tasks&names=dotted", want: []string{"tasks.list-tasks", "drive.upload-file"}},
			{token: everyone, query: "?app=drive&app=tasks", appID: "drive", want: []string{"drive_upload_file"}},
		} {
			r := mcptest.New(t, f.url+tc.query, tc.token).Request("tools/list", map[string]any{"appId": tc.appID})
			if diff := cmp.Diff(tc.want, r.Names()); diff != "" {
				t.Errorf("%+v:\n%s", tc, diff)
			}
		}
		for _, params := range []map[string]any{{"appId": "taks"}, {"appId": 1}, {"cursor": "x"}} {
			wantError(t, "params", f.as(reader).Request("tools/list", params), 400, -32602)
		}
		for _, query := range []string{"?app=taks", "?names=doted"} {
			wantError(t, query, mcptest.New(t, f.url+query, reader).Request("tools/list", nil), 400, -32602)
		}
		f.as(everyone).Call("tasks.list-tasks", "{}").OK()
	})
}
