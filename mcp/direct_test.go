package mcp_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/mcp/mcptest"
)

// The same requests, mostly well formed and often not quite, go to an endpoint
// with the fast path and to one without. Their answers and audit rows must agree.
func TestFastPathAnswersAsTheSDKDoes(t *testing.T) {
	t.Parallel()
	const requests = 600
	fast, slow := setup(t), setup(t)
	slow.endpoint.BypassFastPath()
	var declined atomic.Int64
	fast.endpoint.ObserveSDK(func() { declined.Add(1) })

	random := rand.New(rand.NewPCG(2, 2))
	for range requests {
		request := randomRequest(random)
		if diff := cmp.Diff(request.sendTo(t, slow), request.sendTo(t, fast)); diff != "" {
			t.Fatalf("%+v (-sdk +fast):\n%s", request, diff)
		}
	}
	if diff := cmp.Diff(slow.audited(), fast.audited()); diff != "" {
		t.Errorf("audit rows (-sdk +fast):\n%s", diff)
	}
	if n := declined.Load(); n < requests/4 || n > requests*3/4 {
		t.Errorf("the fast path declined %d of %d requests, so the comparison misses one side", n, requests)
	}
}

func TestImagesAndMetaReachTheClient(t *testing.T) {
	t.Parallel()
	eachPath(t, func(t *testing.T, f *fixture) {
		r := f.as(reader).Call("look", `{"do":"draw"}`)
		if diff := cmp.Diff(drawings, r.Images()); diff != "" || r.OK() != `{"do":"draw"}` {
			t.Errorf("got %s (-want +got):\n%s", r.Body, diff)
		}
		viewer := f.as("drive:write")
		if got := viewer.Call("drive_upload_file", `{}`).OK(); got != `{"allowed_scopes":[]}` {
			t.Errorf("a tool with a view gave %s", got)
		}
		if meta := viewer.Tools()[0].Meta; meta.UI.View != "ui://test/view.html" || meta.LegacyView != meta.UI.View {
			t.Errorf("_meta is %+v", meta)
		}
	})
}

type rawRequest struct {
	token, query, era, body string
	header                  map[string]string
}

func (r rawRequest) sendTo(t *testing.T, f *fixture) string {
	t.Helper()
	client := mcptest.New(t, f.url+r.query, r.token).In(r.era)
	for name, value := range r.header {
		client = client.With(name, value)
	}
	response := client.Post(r.body)
	body := jsontext.Value(response.Body)
	check(t, body.Format(jsontext.ReorderRawObjects(true), jsontext.Multiline(true)))
	return fmt.Sprintln(response.Status, response.Header.Get("Content-Type"), body)
}

func randomRequest(random *rand.Rand) rawRequest {
	oneOf := func(options ...string) string { return options[random.IntN(len(options))] }
	mostly := func(usual string, odd ...string) string {
		if random.IntN(10) > 0 {
			return usual
		}
		return oneOf(odd...)
	}
	object := func(pairs ...string) string {
		var members []string
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i+1] != "" {
				members = append(members, `"`+pairs[i]+`":`+pairs[i+1])
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}

	method := oneOf("tools/list", "tools/call", "tools/call")
	name := mostly(oneOf("look", "change", "tasks.list-tasks", "tasks_list_tasks", "nothing"), "", "=?base64?bG9vaw==?=")
	r := rawRequest{
		token: oneOf(reader, everyone), query: mostly("", "?names=dotted", "?app=tasks"),
		era: oneOf(mcptest.Modern, oneOf(eras...)), header: map[string]string{},
	}
	meta := mostly("", `{"progressToken":1}`, "null", "1",
		`{"io.modelcontextprotocol/protocolVersion":"2025-11-25"}`, `{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`)
	if r.era == mcptest.Modern {
		r.header["Mcp-Method"] = mostly(method, "", "ping")
		r.header["Mcp-Name"] = mostly(name, "", "other", "=?base64?bG9vaw==?=")
		meta = object(
			"io.modelcontextprotocol/protocolVersion", mostly(`"2026-07-28"`, "", `"2025-11-25"`, `"2099-01-01"`, "1"),
			"io.modelcontextprotocol/clientCapabilities", mostly(oneOf("{}", `{"roots":{},"elicitation":{"url":{}}}`), "", "null", "[]", `{"roots":1}`),
			"io.modelcontextprotocol/clientInfo", mostly(oneOf("", `{"name":"c","version":"1"}`), "null", `"c"`, `{"name":1}`),
		)
	}
	params := object(
		"name", mostly(`"`+name+`"`, "", "null", "1"),
		"arguments", oneOf("", "null", "{}", "[]", `"{\"do\":\"commit\"}"`, `{"do":"deny"}`, `{"do":"refuse"}`, `{"do":"fail"}`, `{"x":1}`, `{"do":"draw"}`,
			`{"data":{"text":"<é\u2028\"\\\n\u0000😀>","n":12345678901234567890.10}}`),
		"appId", mostly("", `"tasks"`, `"taks"`, "1", "null"),
		"cursor", mostly("", `""`, `"x"`, "1"),
		"inputResponses", mostly("", "{}", "1"),
		"requestState", mostly("", `"s"`, "1"),
		"_meta", meta,
	)
	r.body = object("jsonrpc", `"2.0"`, "id", oneOf("0", "-7", "9007199254740993", `"a\"<é>"`, `""`),
		"method", `"`+method+`"`, "params", mostly(params, "", "null", "[]"))
	return r
}
