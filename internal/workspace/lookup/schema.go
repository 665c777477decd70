package lookup

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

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
}

type objectsResult struct {
	Ref     ref.Ref        `json:"ref"`
	Objects []objectResult `json:"objects"`
	Note    string         `json:"note,omitzero"`
}

func (rd *reading) schema(ctx context.Context, asked ref.Ref) (jsontext.Value, error) {
	if asked.Name != ref.All {
		object, err := rd.records.Object(ctx, rd.p, asked.Name)
		if err != nil {
			return nil, err
		}
		return encode(describe(rd.p, object)), nil
	}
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
