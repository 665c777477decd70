package mcp

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The revisions of the protocol. The modern one has no handshake; the oldest has batches.
const (
	modernRevision = "2026-07-28"
	oldestRevision = "2025-03-26"
)

var revisions = []string{modernRevision, "2025-11-25", "2025-06-18", oldestRevision}

const (
	methodList   = "tools/list"
	methodCall   = "tools/call"
	methodListen = "subscriptions/listen"
)

// methods are those that the server's capabilities promise.
var methods = []string{
	methodCall, methodList, "initialize", "ping", "server/discover", methodListen,
	"prompts/list", "prompts/get", "resources/list", "resources/read", "resources/templates/list",
}

// message is one JSON-RPC message.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
}

// revision is the one that the request's header names. Clients of the oldest send none.
func (x *exchange) revision() string {
	return cmp.Or(x.request.Header.Get("Mcp-Protocol-Version"), oldestRevision)
}

func (x *exchange) modern() bool { return x.revision() == modernRevision }

func (e *Endpoint) answerMessage(x *exchange, body []byte) reply {
	var m message
	if err := json.Unmarshal(body, &m); err != nil {
		return malformed(err).reply(nil)
	}
	switch {
	case m.ID != nil && !validID(m.ID):
		return invalidRequest("An id must be a string or an integer.").reply(nil)
	case m.JSONRPC != "2.0" || m.Method == "":
		return invalidRequest(`A message needs "jsonrpc": "2.0" and a method.`).reply(m.ID)
	case !slices.Contains(revisions, x.revision()) && !contradicts(m.Params, x.revision()):
		return unsupportedRevision(x.revision()).reply(m.ID)
	case m.ID == nil && strings.HasPrefix(m.Method, "notifications/"):
		return reply{status: http.StatusAccepted} // without sessions, none has anything to act on
	case m.ID == nil:
		return invalidRequest("A request needs an id.").reply(nil)
	case !slices.Contains(methods, m.Method), m.Method == methodListen && !x.modern():
		return methodNotFound(m.Method).in(x.modern()).reply(m.ID)
	}
	if r, ok := e.answerDirectly(x, &m); ok {
		return r
	}
	return e.answerThroughSDK(x, &m, body)
}

func validID(id jsontext.Value) bool {
	if id.Kind() == '"' {
		return true
	}
	_, err := strconv.ParseInt(string(id), 10, 64)
	return err == nil
}

// contradicts reports whether params name another revision than the header does.
// That is the earlier fault, and the SDK reports it.
func contradicts(params jsontext.Value, revision string) bool {
	var p requestParams
	return json.Unmarshal(params, &p) == nil && p.Meta.Revision != "" && p.Meta.Revision != revision
}

func malformed(err error) *failure {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		refusal := invalidRequest("The body is not valid JSON: %.200v, at byte %d.", syntax.Err, syntax.ByteOffset)
		refusal.Code = jsonrpc.CodeParseError
		return refusal
	}
	return invalidRequest("The body is not a JSON-RPC message.")
}

func unsupportedRevision(requested string) *failure {
	return &failure{
		Code: sdk.CodeUnsupportedProtocolVersion, Message: "Unsupported protocol version", status: http.StatusBadRequest,
		Data: encode(sdk.UnsupportedProtocolVersionData{Supported: revisions, Requested: requested}),
	}
}

func methodNotFound(method string) *failure {
	return &failure{Code: jsonrpc.CodeMethodNotFound, Message: "Method " + printable(method) + " not found", status: http.StatusNotFound}
}
