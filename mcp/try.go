package mcp

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/mcp/tool"
)

// Try makes a real call as p on behalf of a page's request, under the rate limit and
// in the audit log, where it is marked. It returns what a client would be told.
func (e *Endpoint) Try(r *http.Request, p access.Principal, name string, arguments jsontext.Value) (answer string, ok bool) {
	x := &exchange{request: r.WithContext(audit.AsTrial(r.Context())), header: http.Header{}, principal: p}
	if refusal := e.spend(x); refusal != nil {
		return refusal.Message, false
	}
	if tool.TooDeep(arguments) {
		return fmt.Sprintf("The JSON nests more than %d levels deep.", tool.MaxDepth), false
	}
	result, refusal := e.call(x, name, arguments)
	if refusal != nil {
		return refusal.Message, false
	}
	return string(result.text), !result.isError
}
