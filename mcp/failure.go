package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/postern-mcp/postern/internal/base/db"
)

const internalMessage = "Internal server error"

// failure is a JSON-RPC error, and the HTTP status that it travels with.
type failure struct {
	Code    int64          `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`

	status int
}

// httpFailure is a refusal that JSON-RPC has no code for. Its code repeats its status.
func httpFailure(status int, format string, args ...any) *failure {
	return &failure{Code: int64(status), Message: fmt.Sprintf(format, args...), status: status}
}

func invalidRequest(format string, args ...any) *failure {
	return &failure{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...), status: http.StatusBadRequest}
}

func invalidParams(format string, args ...any) *failure {
	return &failure{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...), status: http.StatusBadRequest}
}

func unavailable() *failure {
	return httpFailure(http.StatusServiceUnavailable, "The database is unavailable. Try again shortly, with the same credential.")
}

// failed logs a failure on our side, and returns all that the caller may know of it.
func (e *Endpoint) failed(ctx context.Context, doing string, err error) *failure {
	e.logFailure(ctx, doing, err)
	if db.IsUnavailable(err) || errors.Is(err, context.DeadlineExceeded) {
		return unavailable()
	}
	return &failure{Code: jsonrpc.CodeInternalError, Message: internalMessage, status: http.StatusInternalServerError}
}

func (e *Endpoint) logFailure(ctx context.Context, doing string, err error) {
	if !errors.Is(err, context.Canceled) { // the caller hung up
		e.config.Log.ErrorContext(ctx, "MCP request failed", "doing", doing, "error", err)
	}
}

// in returns f as a message's own error. Before the modern revision those travel
// with 200, and a client takes any other status for a broken transport.
func (f *failure) in(modern bool) *failure {
	if modern || f.status >= http.StatusInternalServerError {
		return f
	}
	legacy := *f
	legacy.status = http.StatusOK
	return &legacy
}

// reply answers the request with this id, which is nil if it could not be read.
func (f *failure) reply(id jsontext.Value) reply {
	return reply{status: f.status, body: encode(struct {
		JSONRPC string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Error   *failure       `json:"error"`
	}{"2.0", id, f})}
}

// encode marshals a value of this package's own types, none of which can fail.
func encode(v any) jsontext.Value {
	encoded, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return encoded
}
