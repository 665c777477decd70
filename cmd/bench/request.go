package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/mcp"
)

// A revision of the protocol from each era.
const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

// eventHead opens an answer that comes as one server-sent event.
const eventHead = "event: message\ndata: "

var httpClient = &http.Client{
	Transport: &http.Transport{MaxIdleConnsPerHost: 4 * manyClients},
	// A page that sends its reader to sign in must not pass for itself.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// fetch returns the body of a 200 response.
func fetch(ctx context.Context, method, url string, header http.Header, body []byte) ([]byte, error) {
	return fetchStatus(ctx, http.StatusOK, method, url, header, body)
}

func fetchStatus(ctx context.Context, want int, method, url string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != want {
		err = fmt.Errorf("%s: %.300s", response.Status, answer)
	}
	return answer, err
}

// client speaks one revision of MCP to one server.
type client struct {
	server          *process
	token, revision string
}

// request is a message that can be sent many times, from many goroutines.
type request struct {
	url    string
	header http.Header
	body   []byte
	check  func(result jsontext.Value) error
	// passed is the last answer that check accepted. The same bytes need no
	// second look, which keeps the load generator out of the servers' way.
	passed atomic.Pointer[[]byte]
}

type requestParams struct {
	Name      string         `json:"name,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Meta      jsontext.Value `json:"_meta,omitzero"`
}

const modernMeta = `{"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientCapabilities":{},` +
	`"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}`

// list prepares a tools/list. check gets the array of tools.
func (c client) list(check func(tools jsontext.Value) error) *request {
	return c.prepare("tools/list", requestParams{}, func(result jsontext.Value) error {
		var list struct {
			Tools jsontext.Value `json:"tools"`
		}
		if err := json.Unmarshal(result, &list); err != nil {
			return err
		}
		return check(list.Tools)
	})
}

// call prepares a tools/call with arguments in JSON. check gets the structured content of a success.
func (c client) call(tool, arguments string, check func(content jsontext.Value) error) *request {
	return c.prepare("tools/call", requestParams{Name: tool, Arguments: jsontext.Value(arguments)}, func(result jsontext.Value) error {
		var called struct {
			Content jsontext.Value `json:"structuredContent"`
			IsError bool           `json:"isError"`
		}
		if json.Unmarshal(result, &called) != nil || called.IsError {
			return fmt.Errorf("%s failed: %.300s", tool, result)
		}
		return check(called.Content)
	})
}

func (c client) prepare(method string, params requestParams, check func(jsontext.Value) error) *request {
	header := http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Authorization": {"Bearer " + c.token}, "Mcp-Protocol-Version": {c.revision},
	}
	if c.revision == modern {
		params.Meta = jsontext.Value(modernMeta)
		header.Set("Mcp-Method", method)
		if params.Name != "" {
			header.Set("Mcp-Name", params.Name)
		}
	}
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, encode(params))
	return &request{url: c.server.URL + mcp.Path, header: header, body: body, check: check}
}

// send makes the request, and fails unless the answer is right.
func (r *request) send(ctx context.Context) error {
	answer, err := fetch(ctx, http.MethodPost, r.url, r.header, r.body)
	if err != nil {
		return err
	}
	if passed := r.passed.Load(); passed != nil && bytes.Equal(answer, *passed) {
		return nil
	}
	var message struct {
		Result jsontext.Value `json:"result"`
	}
	if json.Unmarshal(bytes.TrimPrefix(answer, []byte(eventHead)), &message) != nil || message.Result == nil {
		return fmt.Errorf("no result in %.300s", answer)
	}
	if err := r.check(message.Result); err != nil {
		return err
	}
	r.passed.Store(&answer)
	return nil
}

// cycling returns a side that sends the requests in rotation.
func cycling(name string, server *process, requests ...*request) *side {
	return &side{name: name, server: server, do: func(ctx context.Context, n int) error { return requests[n%len(requests)].send(ctx) }}
}

// equalTo returns a check for JSON that means the same as want.
func equalTo(want jsontext.Value) func(jsontext.Value) error {
	return func(got jsontext.Value) error {
		a, b := got.Clone(), want.Clone()
		if a.Canonicalize() != nil || b.Canonicalize() != nil || !bytes.Equal(a, b) {
			return fmt.Errorf("wrong answer:\n got %.2000s\nwant %.2000s", a, b)
		}
		return nil
	}
}

// encode is for values that a scenario makes itself, where a failure is a mistake in the scenario.
func encode[T any](value T) jsontext.Value {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
