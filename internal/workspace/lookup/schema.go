package lookup

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

type objectResult struct {
	Ref    ref.Ref `json:"ref"`
	Object string  `json:"object"`
	Label  string  `json:"label"`
	// Actions are those that the caller may perform on its records.
	Actions    []access.Action    `json:"actions"`
	Attributes []record.Attribute `json:"attributes,omitempty"`
	// Folders are those that init_structure makes.
	Folders []string `json:"folders,omitempty"`
	// Truncated is as in a record's result.
	Truncated []string `json:"truncated,omitempty"`
}

type objectsResult struct {
	Ref     ref.Ref        `json:"ref"`
	Objects []objectResult `json:"objects"`
	Note    string         `json:"note,omitzero"`
}

// object keeps its place as a record does, with the schema's version for its own.
func (rd *reading) object(ctx context.Context, asked ref.Ref, from recordPart) (_ jsontext.Value, rest recordPart, _ error) {
	object, err := rd.records.Object(ctx, rd.p, asked.Name)
	if err != nil {
		return nil, rest, err
	}
	version := int(rd.p.Workspace.SchemaVersion)
	if from != (recordPart{}) && from.Version != version {
		return nil, rest, fault.New(fault.StaleVersion, "The schema has changed since its first part was read.").Then("read %s with no cursor", asked)
	}
	result := describe(rd.p, object)
	skip := min(max(from.Attribute, 0), len(result.Attributes))
	result.Attributes = result.Attributes[skip:]
	if shown := len(fit(result.Attributes, asIs)); shown < len(result.Attributes) {
		result.Attributes, result.Truncated = result.Attributes[:shown], []string{"attributes"}
		rest = recordPart{Version: version, Attribute: skip + shown}
	}
	return encode(result), rest, nil
}

func (rd *reading) objects(ctx context.Context, asked ref.Ref) (jsontext.Value, error) {
	objects, err := rd.records.Objects(ctx, rd.p)
	if err != nil {
		return nil, err
	}
	all := objectsResult{Ref: asked}
	for _, object := range objects {
		all.Objects = append(all.Objects, describe(rd.p, object))
	}
	if whole := encode(all); len(whole) <= budget {
		return whole, nil
	}
	for i := range all.Objects {
		all.Objects[i].Attributes, all.Objects[i].Folders = nil, nil
	}
	all.Note = "The attributes are left out, to keep the result small. Read an object's ref for them."
	return encode(all), nil
}

func describe(p access.Principal, object *record.Object) objectResult {
	result := objectResult{
		Ref: ref.Ref{Kind: ref.Schema, Name: object.Name}, Object: object.Name, Label: object.Label, Folders: object.Folders,
		Actions: slices.DeleteFunc(access.Actions(), func(action access.Action) bool { return !p.Can(action, object.Name) }),
	}
	for _, a := range object.Attributes {
		shown := *a
		shown.Column = ""
		result.Attributes = append(result.Attributes, shown)
	}
	return result
}
