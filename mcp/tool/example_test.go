package tool_test

import (
	"context"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func TestAnExampleFitsItsSchema(t *testing.T) {
	t.Parallel()
	type step struct {
		Op   string `json:"op" enum:"add,drop"`
		Note string `json:"note,omitzero"`
	}
	type args struct {
		Title string `json:"title"`
		Steps []step `json:"steps"`
		Count int    `json:"count"`
		Done  bool   `json:"done"`
	}
	declare := func(example string) tool.Tool {
		return tool.New(tool.Spec[args, struct{}]{
			Name: "plan", Title: "Plan", Description: "Plans.", Toolset: access.WorkspaceTools, Scope: access.WorkspaceRead, Example: example,
			Run: func(context.Context, access.Principal, args) (struct{}, error) { return struct{}{}, nil },
		})
	}
	if got, want := string(declare("").Example), `{"title":"","steps":[{"op":"add"}],"count":1,"done":false}`; got != want {
		t.Errorf("the outline is %s, want %s", got, want)
	}
	if _, err := tool.NewRegistry(declare(`{"title":"Move"}`)); err == nil || !strings.Contains(err.Error(), "its example") {
		t.Errorf("an example that misses the schema gives %v", err)
	}
}
