package tool

import (
	"errors"
	"slices"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// Patching is embedded in the arguments of a tool that patches, after the pointers
// tagged clears:"true". Such a pointer arrives nil to keep what is stored, and
// pointing at its zero value to clear it.
//
// An empty value (null, "" or []) clears. But some models fill every unused argument
// with one, clear included, so a call that carries clear empties only what that names.
type Patching struct {
	Clear []string `json:"clear,omitzero" doc:"If present, only these are emptied; other empty values are ignored."`
}

var zeroOf = map[Type]string{String: `""`, Array: "[]", Object: "{}", Integer: "0", Number: "0", Boolean: "false"}

// listClearable makes the names of the properties that can be cleared the values of clear.
func (s *Schema) listClearable() error {
	list := s.Properties.find(clearProperty)
	for _, p := range s.Properties {
		if !p.Schema.clears {
			continue
		}
		if list == nil || list.Type != Array || s.Requires(p.Name) || p.Schema.Default != nil {
			return errors.New("a property that clears is optional, has no default, and stands beside Patching")
		}
		list.Items.Enum = append(list.Items.Enum, p.Name)
	}
	return nil
}

// clearProperties writes the zero value of each property that the object just read clears.
func (f *forgiver) clearProperties(s *Schema, members map[string]any, blank []string) error {
	named, explicit := members[clearProperty].([]any)
	explicit = explicit || slices.Contains(blank, clearProperty)
	for _, p := range s.Properties {
		if !p.Schema.clears {
			continue
		}
		if !slices.Contains(named, any(p.Name)) && (explicit || !slices.Contains(blank, p.Name)) {
			continue
		}
		if _, given := members[p.Name]; given {
			return fault.New(fault.ValueInvalid, "%s is both given a value and named in clear.", p.Name).On(p.Name)
		}
		f.name(p.Name)
		f.clean = append(f.clean, zeroOf[p.Schema.Type]...)
	}
	return nil
}
