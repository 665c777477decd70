package mcp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/mcp/mcptest"
)

// Any body gets a JSON-RPC answer to its own id that blames the sender, and the same one on the fast path as from the SDK.
func FuzzEnvelope(f *testing.F) {
	for i, seed := range []string{
		callMessage(1), notification, "[" + callMessage(1) + ",7," + notification + "]",
		`{"jsonrpc":"2.0","id":"a","method":"tools/list","params":{"cursor":"","_meta":{"progressToken":1}}}`,
		`{"jsonrpc":"2.0","id":-1,"method":"tools/call","params":{"name":"look","arguments":{"data":{"a":[1e9,null]}}}}`,
		`{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`,
		`{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"ui://a"}}`,
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping","params":null}`,
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/list"}`,
	} {
		f.Add(seed, i%2 == 0)
	}
	direct, throughSDK := setup(f), setup(f)
	throughSDK.endpoint.BypassFastPath()
	f.Fuzz(func(t *testing.T, body string, oldest bool) {
		if strings.Contains(body, `do`) {
			return // the fixture's tools fail when told to
		}
		post := func(to *fixture) mcptest.Response {
			return mcptest.New(t, to.url, reader).In(map[bool]string{true: mcptest.Oldest, false: mcptest.Legacy}[oldest]).Post(body)
		}
		got, want := post(direct), post(throughSDK)
		if got.Status != want.Status || got.Error.Code != want.Error.Code || !sameValue(got.Result, want.Result) {
			t.Fatalf("the fast path gave %d %s\nthe SDK gave %d %s", got.Status, got.Body, want.Status, want.Body)
		}
		if got.Status == http.StatusAccepted && got.Body == "" {
			return
		}
		var answers []mcptest.Message
		if json.Unmarshal([]byte(got.Body), &answers) != nil {
			answers = []mcptest.Message{got.Message}
		}
		for _, answer := range answers {
			if got.Status >= 500 || answer.Error.Code == -32603 || (answer.Result == nil) == (answer.Error.Code == 0) {
				t.Fatalf("got %d %s", got.Status, got.Body)
			}
		}
		var asked mcptest.Message
		for _, r := range []mcptest.Response{got, want} {
			if r.Result != nil && (json.Unmarshal([]byte(body), &struct {
				ID *jsontext.Value `json:"id"`
			}{&asked.ID}) != nil || !sameValue(r.ID, asked.ID)) {
				t.Fatalf("id %s was answered as %s", asked.ID, r.ID)
			}
		}
	})
}

// sameValue ignores spacing, escapes and the order of members, but not a number's digits.
func sameValue(a, b jsontext.Value) bool {
	plainly := func(v jsontext.Value) string {
		v = v.Clone()
		_ = v.Format(jsontext.ReorderRawObjects(true)) // an absent value stays empty
		return string(v)
	}
	return plainly(a) == plainly(b)
}
