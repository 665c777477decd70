package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/mcp/tool"
)

type organizeArgs struct {
	Action         document.Action `json:"action" enum:"attach,detach,create_folder,move,rename,init_structure"`
	Target         string          `json:"target" doc:"record:<id>, document:<id> or file:<id>"`
	File           fileArgs        `json:"file,omitzero" doc:"Up to 25 MB."`
	FolderPath     string          `json:"folderPath,omitzero" doc:"As in /Contracts/2026."`
	To             string          `json:"to,omitzero" doc:"A moved folder's new parent."`
	Name           string          `json:"name,omitzero"`
	IdempotencyKey string          `json:"idempotency_key,omitzero" max:"255"`
}

// fileArgs is how every tool takes a file.
type fileArgs struct {
	Filename string `json:"filename,omitzero"`
	Type     string `json:"mime_type,omitzero"`
	Base64   string `json:"data_base64,omitzero"`
	Text     string `json:"text,omitzero"`
	File     string `json:"file,omitzero" doc:"file:<id>"`

	MessageID    string `json:"message_id,omitzero"`
	AttachmentID string `json:"attachment_id,omitzero"`
}

func organizeTool(documents *document.Service) tool.Tool {
	return tool.New(tool.Spec[organizeArgs, document.Entry]{
		Name:        "organize",
		Title:       "Organize files",
		Description: "Attaches files to records and documents, and arranges them in folders. See guide:organize.",
		Toolset:     access.WorkspaceTools,
		Scope:       access.WorkspaceWrite,
		Hints:       overwrites,
		Uploads:     true,
		Example:     `{"action":"attach","target":"record:<id>","file":{"filename":"note.txt","text":"A trial."}}`,
		Run: func(ctx context.Context, p access.Principal, in organizeArgs) (document.Entry, error) {
			return documents.Organize(ctx, p, document.Request{
				Action: in.Action, Target: in.Target, File: document.Source(in.File),
				FolderPath: in.FolderPath, To: in.To, Name: in.Name, IdempotencyKey: in.IdempotencyKey,
			})
		},
	})
}
