// Package mcptest drives an MCP endpoint over the wire, for tests: with a small
// client of its own, and with the official TypeScript one.
package mcptest

import (
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/mcp/tool"
)

// A revision of each kind.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
	// Oldest sends no version header, and has batches.
	Oldest = "2025-03-26"
)

// Client is one credential's connection. Its methods end the test if the server cannot be reached.
type Client struct {
	t        testing.TB
	url      string
	revision string
	header   http.Header
	http     *http.Client
}

// New returns a client of the endpoint at url that speaks the modern revision.
func New(t testing.TB, url, token string) Client {
	return Client{t: t, url: url, revision: Modern, http: http.DefaultClient}.With("Authorization", "Bearer "+token)
}

// In returns a copy of c that speaks another revision.
func (c Client) In(revision string) Client {
	c.revision = revision
	return c
}

// Through returns a copy of c that makes its requests with client.
func (c Client) Through(client *http.Client) Client {
	c.http = client
	return c
}

// With returns a copy of c that sends a header with this value, or never sends it if that is empty.
func (c Client) With(name, value string) Client {
	header := http.Header{}
	maps.Copy(header, c.header)
	header.Set(name, value)
	c.header = header
	return c
}

// Names returns the names of the tools that c sees.
func (c Client) Names() []string {
	c.t.Helper()
	return c.Request("tools/list", nil).Names()
}

// Tools returns the tools that c sees.
func (c Client) Tools() []tool.Entry {
	c.t.Helper()
	return c.Request("tools/list", nil).Tools()
}

// Call calls a tool. Arguments that are a string are JSON text; any others are marshalled.
func (c Client) Call(name string, arguments any) Response {
	c.t.Helper()
	if text, ok := arguments.(string); ok {
		arguments = jsontext.Value(text)
	}
	return c.Request("tools/call", map[string]any{"name": name, "arguments": arguments})
}

// Request sends one request, with the headers and metadata that c's revision asks for.
func (c Client) Request(method string, params map[string]any) Response {
	c.t.Helper()
	return c.send(c.compose(method, params))
}

func (c Client) compose(method string, params map[string]any) (string, io.Reader, http.Header) {
	c.t.Helper()
	header, all := http.Header{}, map[string]any{}
	if c.revision == Modern {
		header.Set("Mcp-Method", method)
		if name, ok := params["name"].(string); ok {
			header.Set("Mcp-Name", name)
		}
		all["_meta"] = map[string]any{
			"io.modelcontextprotocol/protocolVersion":    Modern,
			"io.modelcontextprotocol/clientCapabilities": struct{}{},
		}
	}
	maps.Copy(all, params)
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": all}, json.Deterministic(true))
	if err != nil {
		c.t.Fatal(err)
	}
	return http.MethodPost, strings.NewReader(string(body)), header
}

// Post sends body as it is.
func (c Client) Post(body string) Response {
	c.t.Helper()
	return c.Do(http.MethodPost, strings.NewReader(body))
}

// Do sends any HTTP request.
func (c Client) Do(method string, body io.Reader) Response {
	c.t.Helper()
	return c.send(method, body, http.Header{})
}

func (c Client) send(method string, body io.Reader, header http.Header) Response {
	c.t.Helper()
	return c.read(c.open(method, body, header)) //nolint:bodyclose // read does
}

func (c Client) open(method string, body io.Reader, header http.Header) *http.Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url, body)
	if err != nil {
		c.t.Fatal(err)
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	if c.revision != Oldest {
		header.Set("Mcp-Protocol-Version", c.revision)
	}
	maps.Copy(header, c.header)
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })
	request.Header, request.Host = header, header.Get("Host")

	response, err := c.http.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

func (c Client) read(response *http.Response) Response {
	c.t.Helper()
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	r := Response{t: c.t, Status: response.StatusCode, Header: response.Header, Body: string(text)}
	_ = json.Unmarshal(text, &r.Message) // not every body is one message
	return r
}
