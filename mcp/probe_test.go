package mcp_test

import (
	"maps"
	"regexp"

	"github.com/postern-mcp/postern/mcp/tool"
)

// A probe is arguments that pass a tool's schema, with slot standing where an id goes.
const slot = "\x00id"

// idName matches the names of arguments and result fields that hold ids.
var idName = regexp.MustCompile(`^(id|refs?|target|record|file)$|(Id|_id)s?$`)

// samples get a probe past the checks that come before its id is looked up.
var samples = map[string]any{"object": "contacts", "attribute": "company"}

// needed are samples that are given only where they are required.
var needed = map[string]any{"to": "ben@example.org", "attachment": map[string]any{"filename": "a.txt", "text": "A"}}

// probes returns a value of s for each place in it that can hold text. Variant picks the required enums.
func probes(s *tool.Schema, variant int) (all []any) {
	switch {
	case s.Type == tool.String && s.Enum == nil:
		return []any{slot}
	case s.Type == tool.Object && s.Properties == nil:
		return []any{map[string]any{"name": "Sample", "company": slot}}
	case s.Type == tool.Array:
		for _, item := range probes(s.Items, variant) {
			all = append(all, []any{item})
		}
	}
	for _, option := range s.AnyOf {
		all = append(all, probes(option, variant)...)
	}
	for _, p := range s.Properties {
		for _, probe := range probes(p.Schema, variant) {
			object := maps.Clone(members(s, variant))
			object[p.Name] = probe
			all = append(all, object)
		}
	}
	return all
}

// members returns the least that an object needs, and any sample that it has a place for.
func members(s *tool.Schema, variant int) map[string]any {
	object := map[string]any{}
	for _, p := range s.Properties {
		if sample, ok := samples[p.Name]; ok && p.Schema.Type == tool.String {
			object[p.Name] = sample
		} else if s.Requires(p.Name) {
			object[p.Name] = plain(p.Name, p.Schema, variant)
		}
	}
	return object
}

func plain(name string, s *tool.Schema, variant int) any {
	switch least, _ := s.Bounds(); {
	case needed[name] != nil:
		return needed[name]
	case s.AnyOf != nil:
		return plain(name, s.AnyOf[0], variant)
	case s.Enum != nil:
		return s.Enum[variant%len(s.Enum)]
	case s.Type == tool.Object:
		return members(s, variant)
	case s.Type == tool.Array:
		return []any{plain(name, s.Items, variant)}
	case s.Type == tool.String && idName.MatchString(name):
		return slot
	case s.Type == tool.String:
		return "Sample"
	case s.Type == tool.Boolean:
		return false
	case least != nil:
		return *least
	default:
		return 1
	}
}

// anywhere reports whether is holds for any property in s, at any depth.
func anywhere(s *tool.Schema, is func(tool.Property) bool) bool {
	for _, p := range s.Properties {
		if is(p) || anywhere(p.Schema, is) {
			return true
		}
	}
	return s.Items != nil && anywhere(s.Items, is)
}
