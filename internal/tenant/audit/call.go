package audit

import (
	"context"
	"slices"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// The codes of refusals that no service makes. No caller sees them, so the log
// may tell an unknown tool from a withheld one.
const (
	ToolUnknown       fault.Code = "TOOL_UNKNOWN"
	ToolWithheld      fault.Code = "TOOL_WITHHELD"
	ArgumentsInvalid  fault.Code = "ARGUMENTS_INVALID"
	CredentialRevoked fault.Code = "CREDENTIAL_REVOKED"
	CredentialExpired fault.Code = "CREDENTIAL_EXPIRED"
	CredentialBlocked fault.Code = "CREDENTIAL_BLOCKED"
	RateLimited       fault.Code = "RATE_LIMITED"
)

// UnknownTool stands for every name that is no tool's, so that callers cannot
// multiply the log's series. The name as called is a Detail.
const UnknownTool = "(unknown)"

// Call gathers the row of one tool call while it runs, on one goroutine.
type Call struct {
	tool     string
	started  time.Time
	objects  []string
	refusal  fault.Code
	recorded bool
	trial    bool
}

type (
	callKey  struct{}
	trialKey struct{}
)

// AsTrial marks the calls begun under it as a person's, made in a credential's name.
func AsTrial(ctx context.Context) context.Context { return context.WithValue(ctx, trialKey{}, true) }

// Begin starts the record of a call to the named tool. End it with Log.Finish.
func Begin(ctx context.Context, tool string) (context.Context, *Call) {
	call := &Call{tool: tool, started: time.Now(), trial: ctx.Value(trialKey{}) != nil}
	return context.WithValue(ctx, callKey{}, call), call
}

func callOf(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// Touch notes that the running call, if there is one, reached for the named objects.
func Touch(ctx context.Context, objects ...string) {
	if call := callOf(ctx); call != nil {
		call.touch(objects)
	}
}

// RefusedMember notes that the running call, if there is one, refused a member of its batch.
func RefusedMember(ctx context.Context, code fault.Code) {
	if call := callOf(ctx); call != nil && call.refusal == "" {
		call.refusal = code
	}
}

func (c *Call) touch(objects []string) {
	for _, object := range objects {
		if !slices.Contains(c.objects, object) {
			c.objects = append(c.objects, object)
		}
	}
}

// Summary returns what c's row would say if it ended now with err.
func (c *Call) Summary(err error) (tool string, outcome Outcome, took time.Duration) {
	e := c.entry(access.Principal{}, err)
	return e.Tool, e.Outcome, e.Duration
}

func (c *Call) entry(p access.Principal, err error) Entry {
	e := newEntry(p)
	e.Tool, e.Objects, e.Duration = c.tool, c.objects, time.Since(c.started)
	switch code := fault.CodeOf(err); {
	case code == ToolUnknown:
		e.Outcome, e.Code = Refused, code
		e.Tool, e.Details = UnknownTool, Is("name", c.tool)
	case code != "":
		e.Outcome, e.Code = Refused, code
	case err != nil:
		e.Outcome = Failed
	case c.refusal != "":
		e.Outcome, e.Code = Partial, c.refusal
	}
	if c.trial {
		e.Details = append(e.Details, Is("tried by hand", "from Explain")...)
	}
	return e
}
