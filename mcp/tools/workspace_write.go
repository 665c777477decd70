package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/tool"
)

var overwrites = tool.Hints{ReadOnly: false, Destructive: true, Idempotent: false, OpenWorld: false}

type writeArgs struct {
	Action         record.Action `json:"action" enum:"create,update,upsert,restore"`
	Object         string        `json:"object,omitzero" doc:"For create and upsert."`
	Items          []itemArgs    `json:"items,omitzero" max:"100"`
	Refs           []string      `json:"refs,omitzero" max:"100" doc:"Instead of items: what to restore, or to update with the one data."`
	Data           record.Values `json:"data,omitzero"`
	Clear          []string      `json:"clear,omitzero" doc:"As in an item, for all of them."`
	Match          string        `json:"match,omitzero" doc:"For upsert: a unique attribute."`
	DryRun         bool          `json:"dry_run,omitzero" doc:"Check, and change nothing."`
	IdempotencyKey string        `json:"idempotency_key,omitzero" max:"255" doc:"Makes a retry within 24 hours safe."`
}

type itemArgs struct {
	Ref     string        `json:"ref,omitzero" doc:"For update: record:<id>."`
	Data    record.Values `json:"data,omitzero" doc:"Values by attribute name. null empties one."`
	Version int           `json:"version,omitzero" min:"0" doc:"Refuse if the record is no longer at this version."`
	Clear   []string      `json:"clear,omitzero" doc:"If present, only these attributes are emptied."`
}

func writeTool(documents *document.Service) tool.Tool {
	return tool.New(tool.Spec[writeArgs, record.Written]{
		Name:  "write",
		Title: "Write records",
		Description: "Creates, updates, upserts or restores up to 100 records. An update changes only the attributes given. " +
			`A date is "2026-03-31", money is {"amount":"12.50","currency":"EUR"}, and a relation is record:<id>, a unique value or a name. ` +
			"A refused item is listed in errors and the rest are stored. Examples: read guide:write.",
		Toolset: access.WorkspaceTools,
		Scope:   access.WorkspaceWrite,
		Hints:   overwrites,
		Example: `{"action":"create","object":"contacts","items":[{"data":{"name":"Trial contact"}}],"dry_run":true}`,
		Run: func(ctx context.Context, p access.Principal, in writeArgs) (record.Written, error) {
			items, err := in.items()
			if err != nil {
				return record.Written{}, err
			}
			return documents.Write(ctx, p, record.Write{
				Action: in.Action, Object: in.Object, Items: items, Match: in.Match, DryRun: in.DryRun, IdempotencyKey: in.IdempotencyKey,
			})
		},
	})
}

// items turns either way of naming a batch into a list.
func (in writeArgs) items() ([]record.Item, error) {
	given := in.Items
	switch {
	case len(in.Items) > 0 && len(in.Refs)+len(in.Data) > 0:
		return nil, fault.New(fault.ValueInvalid, "Give items, or else refs and data, but not both.")
	case len(in.Refs) > 0:
		for _, reference := range in.Refs {
			given = append(given, itemArgs{Ref: reference, Data: in.Data})
		}
	case len(in.Data) > 0:
		given = []itemArgs{{Data: in.Data}}
	}
	items := make([]record.Item, len(given))
	for i, item := range given {
		if in.Action == record.Restore && len(item.Data)+len(item.Clear)+len(in.Clear) > 0 {
			return nil, fault.New(fault.ValueInvalid, "A restore changes no values, so nothing was done.").
				Then(`write with action "restore" and refs alone, and then with action "update"`)
		}
		if items[i] = record.Item(item); in.Clear != nil {
			items[i].Clear = append(append([]string{}, in.Clear...), item.Clear...)
		}
	}
	return items, nil
}

type editContentArgs struct {
	Target    string     `json:"target" doc:"record:<id>"`
	Attribute string     `json:"attribute" doc:"A richtext or textarea attribute."`
	Edits     []editArgs `json:"edits" min:"1" max:"100"`
}

type editArgs struct {
	Op   record.EditOp `json:"op" enum:"replace,insert_after,append"`
	Find string        `json:"find,omitzero" doc:"A passage that occurs exactly once. Not for append."`
	Text string        `json:"text" doc:"Markdown."`
}

func editContentTool(records *record.Service) tool.Tool {
	return tool.New(tool.Spec[editContentArgs, record.Edited]{
		Name:  "edit_content",
		Title: "Edit a record's text",
		Description: "Changes passages of a record's long text, such as its notes, and keeps the rest as it is. " +
			"The edits apply in order, all or none.",
		Toolset: access.WorkspaceTools,
		Scope:   access.WorkspaceWrite,
		Hints:   overwrites,
		Example: `{"target":"record:<id>","attribute":"notes","edits":[{"op":"append","text":"A new line."}]}`,
		Run: func(ctx context.Context, p access.Principal, in editContentArgs) (record.Edited, error) {
			edits := make([]record.Edit, len(in.Edits))
			for i, edit := range in.Edits {
				edits[i] = record.Edit(edit)
			}
			return records.EditContent(ctx, p, in.Target, in.Attribute, edits)
		},
	})
}

type deleteArgs struct {
	Ref string `json:"ref"`
}

func deleteTool(documents *document.Service) tool.Tool {
	return tool.New(tool.Spec[deleteArgs, record.Deleted]{
		Name:        "delete",
		Title:       "Move to the trash",
		Description: "Moves one record, document or file to the trash, where write can restore it for 30 days.",
		Toolset:     access.WorkspaceTools,
		Scope:       access.WorkspaceDelete,
		Hints:       overwrites,
		Example:     `{"ref":"record:<id>"}`,
		Run: func(ctx context.Context, p access.Principal, in deleteArgs) (record.Deleted, error) {
			return documents.Delete(ctx, p, in.Ref)
		},
	})
}
