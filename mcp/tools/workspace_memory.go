package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/mcp/tool"
)

type proposeMemoryArgs struct {
	Learning       string `json:"learning" min:"1" max:"1000" doc:"One fact that makes sense alone."`
	Evidence       string `json:"evidenceExcerpt" min:"1" max:"2000" doc:"The words that show it."`
	Record         string `json:"record,omitzero" doc:"record:<id>, if it is about one."`
	IdempotencyKey string `json:"idempotency_key,omitzero" max:"255"`
}

func proposeMemoryTool(remembered *memory.Service) tool.Tool {
	return tool.New(tool.Spec[proposeMemoryArgs, memory.Receipt]{
		Name:  "propose_memory",
		Title: "Propose a memory",
		Description: "Suggests a lasting fact or preference to remember. No client can read it until a person accepts it. " +
			"Up to 25 may wait. See guide:memory.",
		Toolset: access.WorkspaceTools,
		Scope:   access.WorkspaceWrite,
		Hints:   tool.Hints{ReadOnly: false, Destructive: false, Idempotent: false, OpenWorld: false},
		Example: `{"learning":"Quotes are valid for 30 days.","evidenceExcerpt":"Our quotes always lapse after 30 days."}`,
		Run: func(ctx context.Context, p access.Principal, in proposeMemoryArgs) (memory.Receipt, error) {
			return remembered.Propose(ctx, p, memory.NewProposal(in))
		},
	})
}
