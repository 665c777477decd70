package mcp

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/mcp/tool"
)

// callTimeout is well past the minute after which most clients give up.
const callTimeout = 2 * time.Minute

// The dispatcher's own refusals, as the audit log records them.
var (
	errUnknownTool  = &fault.Error{Code: audit.ToolUnknown}
	errWithheldTool = &fault.Error{Code: audit.ToolWithheld}
	errBadArguments = &fault.Error{Code: audit.ArgumentsInvalid}
)

var errPanic = errors.New("panic")

// callResult is a tool's answer: a JSON object and any images, or the text of an error.
type callResult struct {
	text    jsontext.Value
	images  []tool.Image
	isError bool
}

// call is the one way to run a tool. It checks visibility, then the arguments,
// and answers only once the call is in the audit log, however it ended.
func (e *Endpoint) call(x *exchange, name string, arguments jsontext.Value) (callResult, *failure) {
	ctx := x.request.Context()
	if !x.modern() {
		// Only the modern revision cancels a call by hanging up.
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()

	t, known := e.config.Tools.Find(name)
	name = printable(name)
	audited := name
	if known {
		audited = t.Name
	}
	ctx, record := audit.Begin(ctx, audited)

	var (
		result  callResult
		refusal *failure
		err     error
	)
	switch {
	case !known:
		refusal, err = toolNotFound(name), errUnknownTool
	case t.VisibleTo(x.principal):
		result, refusal, err = e.run(ctx, x.principal, t, arguments)
	case t.Toolset.IsModule():
		result, err = callResult{isError: true, text: fmt.Appendf(nil, "Tool '%s' is not within this token's scopes", name)}, errWithheldTool
	default:
		refusal, err = toolNotFound(name), errWithheldTool
	}

	if e.config.Observe != nil {
		e.config.Observe(record.Summary(err))
	}
	if err := e.config.Audit.Finish(ctx, x.principal, record, err); err != nil {
		return e.callFailed(ctx, audited, err)
	}
	return result, refusal
}

// run returns the answer for the caller, and beside it the error for the audit log.
func (e *Endpoint) run(ctx context.Context, p access.Principal, t *tool.Tool, arguments jsontext.Value) (callResult, *failure, error) {
	answer, err := contain(func() (tool.Answer, error) { return t.Call(ctx, p, arguments) })
	if err == nil {
		return callResult{text: answer.JSON, images: answer.Images}, nil, nil
	}
	if invalid, ok := errors.AsType[*tool.ArgumentsError](err); ok {
		return callResult{}, invalidArguments(t, invalid), errBadArguments
	}
	if refused, ok := fault.As(err); ok {
		return errorResult(*refused), nil, err
	}
	result, refusal := e.callFailed(ctx, t.Name, err)
	return result, refusal, err
}

// callFailed keeps the cause of a failure in the log. An outage is the transport's to report.
func (e *Endpoint) callFailed(ctx context.Context, name string, err error) (callResult, *failure) {
	e.logFailure(ctx, "call "+name, err)
	if db.IsUnavailable(err) {
		return callResult{}, unavailable()
	}
	return errorResult(fault.Error{Message: internalMessage}), nil
}

func errorResult(refused fault.Error) callResult {
	if refused.Code == fault.AccessDenied {
		refused.Code = ""
	}
	return callResult{text: encode(refused), isError: true}
}

func toolNotFound(name string) *failure { return invalidParams("Tool %s not found", name) }

func invalidArguments(t *tool.Tool, invalid *tool.ArgumentsError) *failure {
	refusal := invalidParams("Invalid arguments for tool %s: %s", t.Name, invalid)
	refusal.Data = encode(struct {
		Violations []string `json:"violations"`
	}{invalid.Violations})
	return refusal
}

// contain turns a panic in fn into an error that wraps errPanic.
func contain[T any](fn func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	return fn()
}

// printable makes a name that a caller chose safe to store, log and repeat.
func printable(name string) string {
	const longest = 64
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-./", r) {
			return r
		}
		return '?'
	}, name[:min(len(name), longest)])
}
