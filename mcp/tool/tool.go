// Package tool turns one typed declaration into all that a tool needs: its names,
// schema, validation, list entry and contract revision.
package tool

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Spec declares a tool. Args is a struct, whose tags are described at Schema.
// Result must marshal as a JSON object.
type Spec[Args, Result any] struct {
	// Name is as listed, or dotted: "tasks.create-task" is listed as "tasks_create_task".
	Name        string
	Title       string
	Description string
	Toolset     access.Toolset
	// Scope decides who sees the tool. Run still authorises each object that it touches.
	Scope access.Scope
	// Permission, if set, also hides the tool from roles that lack it.
	Permission access.Permission
	Hints      Hints
	// Uploads marks a tool whose arguments carry files. Whoever sees one may send larger requests.
	Uploads bool
	// FeedsView adds allowed_scopes to the result, as opening a view does. It is for a tool that a view refreshes itself with.
	FeedsView bool
	// Example is arguments, as JSON, for a person to start a trial from. Left out, it is an outline of the schema.
	Example string
	// Meta joins the revision in the entry's _meta.
	Meta ClientMeta
	// Run gets arguments that passed the schema. A *fault.Error is shown to the caller.
	Run func(ctx context.Context, p access.Principal, args Args) (Result, error)
	// Images returns the pictures that follow a result's JSON. Keep them out of it, with `json:"-"`.
	Images func(Result) []Image
}

// Image is a picture for the model to look at.
type Image struct {
	Type string // such as image/png
	Data []byte
}

// Answer is what a tool returned.
type Answer struct {
	JSON   jsontext.Value // an object
	Images []Image
}

// Hints tell a client when to ask before calling. All four are always
// listed, because a client takes two of them for true when they are absent.
type Hints struct {
	ReadOnly bool `json:"readOnlyHint"`
	// Destructive is for a tool that overwrites or removes, rather than adds.
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	// OpenWorld is for a tool that reaches outside Postern.
	OpenWorld bool `json:"openWorldHint"`
}

// Tool is a declaration without its types. Make one with New.
type Tool struct {
	// Name is the listed name, which every client accepts.
	Name string
	// DottedName is the declared name. It is Name for a tool outside the modules.
	DottedName  string
	Title       string
	Description string
	Toolset     access.Toolset
	Scope       access.Scope
	Permission  access.Permission
	Hints       Hints
	Uploads     bool
	Meta        ClientMeta
	Schema      *Schema
	Example     jsontext.Value

	run       func(context.Context, access.Principal, jsontext.Value) (any, []Image, error)
	entries   [namings]jsontext.Value
	flaw      error
	feedsView bool
}

// maxDescription is where Claude Code cuts a description short.
const maxDescription = 2048

var (
	portableName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)
	underscores  = strings.NewReplacer(".", "_", "-", "_")

	// Bad UTF-8 is replaced rather than refused: by now, the tool's change has committed.
	resultOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
)

// New returns the tool that spec declares. NewRegistry reports any flaw in it.
func New[Args, Result any](spec Spec[Args, Result]) Tool {
	t := Tool{
		Name: underscores.Replace(spec.Name), DottedName: spec.Name,
		Title: spec.Title, Description: spec.Description,
		Toolset: spec.Toolset, Scope: spec.Scope, Permission: spec.Permission, Hints: spec.Hints, Uploads: spec.Uploads, Meta: spec.Meta,
		feedsView: spec.FeedsView || spec.Meta.UI.View != "",
	}
	arguments, err := newArguments(reflect.TypeFor[Args]())
	if err != nil {
		t.flaw = err
		return t
	}
	t.Schema, t.Example = arguments.schema, jsontext.Value(spec.Example)
	if spec.Example == "" {
		t.Example = t.Schema.outline()
	} else if err := arguments.decode(t.Example, new(Args)); err != nil {
		t.flaw = fmt.Errorf("its example: %w", err)
		return t
	}
	t.run = func(ctx context.Context, p access.Principal, sent jsontext.Value) (any, []Image, error) {
		var args Args
		if err := arguments.decode(sent, &args); err != nil {
			return nil, nil, err
		}
		result, err := spec.Run(ctx, p, args)
		if err != nil || spec.Images == nil {
			return &result, nil, err
		}
		return &result, spec.Images(result), nil
	}
	if t.flaw = errors.Join(t.check(), t.serialise()); spec.Run == nil {
		t.flaw = errors.New("it has no Run")
	}
	return t
}

func (t *Tool) check() error {
	switch {
	case !portableName.MatchString(t.Name):
		return fmt.Errorf("its listed name must match %s", portableName)
	case t.Title == "" || t.Description == "":
		return errors.New("it needs a title and a description")
	case len(t.Description) > maxDescription:
		return fmt.Errorf("its description is over %d bytes", maxDescription)
	case !slices.Contains(t.Toolset.Scopes(), t.Scope):
		return fmt.Errorf("scope %q does not belong to toolset %q", t.Scope, t.Toolset)
	case t.Hints.ReadOnly && t.Hints.Destructive:
		return errors.New("it cannot be both read-only and destructive")
	}
	return nil
}

// Verdict names the layers that withhold t from p, if any do.
func (t *Tool) Verdict(p access.Principal) access.Verdict {
	if t.Permission != "" {
		return p.OnTools(t.Scope) | p.OnPermission(t.Permission)
	}
	return p.OnTools(t.Scope)
}

// VisibleTo reports whether p may list and call t.
func (t *Tool) VisibleTo(p access.Principal) bool { return t.Verdict(p) == access.Allowed }

// Call runs t for p. Arguments that miss the schema give an *ArgumentsError. Check VisibleTo first.
func (t *Tool) Call(ctx context.Context, p access.Principal, arguments jsontext.Value) (Answer, error) {
	result, images, err := t.run(ctx, p, arguments)
	if err != nil {
		return Answer{}, err
	}
	encoded, err := json.Marshal(result, resultOptions)
	if err != nil {
		return Answer{}, fmt.Errorf("encode the result: %w", err)
	}
	if kind := jsontext.Value(encoded).Kind(); kind != '{' {
		return Answer{}, fmt.Errorf("the result is a JSON %s, not an object", kind)
	}
	if t.feedsView {
		encoded, err = withScopes(encoded, p)
	}
	return Answer{JSON: encoded, Images: images}, err
}
