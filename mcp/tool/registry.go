package tool

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Registry is the catalogue of tools. It never changes, so it is safe to share.
type Registry struct {
	tools  []Tool
	byName map[string]*Tool
}

// NewRegistry returns a catalogue that lists tools in the order given. It
// fails on a flawed declaration and on a name that is taken.
func NewRegistry(tools ...Tool) (*Registry, error) {
	r := &Registry{tools: slices.Clone(tools), byName: map[string]*Tool{}}
	var flaws []error
	for i := range r.tools {
		t := &r.tools[i]
		if t.flaw != nil {
			flaws = append(flaws, fmt.Errorf("tool %s: %w", t.DottedName, t.flaw))
		}
		if r.byName[t.Name] != nil {
			flaws = append(flaws, fmt.Errorf("tool %s: another tool is listed as %s", t.DottedName, t.Name))
		}
		// Shown a dotted name, Cursor replaces only the dots, and calls that.
		for _, name := range []string{t.Name, t.DottedName, strings.ReplaceAll(t.DottedName, ".", "_")} {
			r.byName[name] = t
		}
	}
	if err := errors.Join(flaws...); err != nil {
		return nil, err
	}
	return r, nil
}

// All returns every tool.
func (r *Registry) All() []Tool { return slices.Clone(r.tools) }

// Visible returns the tools that p may list and call.
func (r *Registry) Visible(p access.Principal) []Tool {
	return slices.DeleteFunc(r.All(), func(t Tool) bool { return !t.VisibleTo(p) })
}

// Find returns the tool with a listed or dotted name, whoever may see it.
func (r *Registry) Find(name string) (*Tool, bool) {
	t, ok := r.byName[name]
	return t, ok
}
