// Tooldoc writes the tool reference from the registry, to the file that its argument names.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/mcp/tools"
)

//go:generate go run . ../../docs/tools.md

const preface = `<!-- Generated from the declarations in mcp/tools by go generate. Do not edit. -->

# Tools

A credential lists only the tools that its scopes and roles allow. [MCP](mcp.md) describes the endpoint and its errors.
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tooldoc FILE")
	}
	// No tool runs here, so none needs its service.
	registry, err := tool.NewRegistry(tools.All(tools.Services{})...)
	if err == nil {
		err = os.WriteFile(os.Args[1], reference(registry.All()), 0o644) //nolint:gosec // a public page, where its author asks
	}
	if err != nil {
		log.Fatal(err)
	}
}

func reference(all []tool.Tool) []byte {
	page := bytes.NewBufferString(preface + "\n| Tool | Title | App | Scope | Hints |\n|---|---|---|---|---|\n")
	for _, t := range all {
		fmt.Fprintf(page, "| [`%s`](#%[1]s) | %s | `%s` | `%s` | %s |\n", t.Name, escape(t.Title), t.Toolset, t.Scope, hints(t.Hints))
	}
	for _, t := range all {
		fmt.Fprintf(page, "\n## %s\n\n%s\n", t.Name, escape(t.Description))
		if t.DottedName != t.Name {
			fmt.Fprintf(page, "\nIt also answers to `%s`.\n", t.DottedName)
		}
		if len(t.Schema.Properties) > 0 {
			page.WriteString("\n| Argument | Type | Required | Description |\n|---|---|---|---|\n")
			writeArguments(page, "", t.Schema)
		}
	}
	return page.Bytes()
}

func hints(h tool.Hints) string {
	var set []string
	for name, on := range map[string]bool{"read-only": h.ReadOnly, "destructive": h.Destructive, "idempotent": h.Idempotent, "open world": h.OpenWorld} {
		if on {
			set = append(set, name)
		}
	}
	slices.Sort(set)
	return strings.Join(set, ", ")
}

func writeArguments(page *bytes.Buffer, prefix string, object *tool.Schema) {
	for _, p := range object.Properties {
		name, required := prefix+p.Name, ""
		if object.Requires(p.Name) {
			required = "yes"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", name, p.Schema.TypeName(), required, describe(p.Schema))
		writeArguments(page, name+".", p.Schema)
		if p.Schema.Items != nil {
			writeArguments(page, name+"[].", p.Schema.Items)
		}
	}
}

func describe(s *tool.Schema) string {
	var sentences []string
	if text := escape(s.Description); text != "" {
		sentences = append(sentences, strings.TrimSuffix(text, ".")+".")
	}
	if enum := cmp.Or(s.Items, s).Enum; enum != nil {
		sentences = append(sentences, "Values: `"+strings.Join(enum, "`, `")+"`.")
	}
	if limits := s.Range(); limits != "" {
		sentences = append(sentences, strings.ToUpper(limits[:1])+limits[1:]+".")
	}
	if s.Default != nil {
		sentences = append(sentences, fmt.Sprintf("Default: `%s`.", s.Default))
	}
	return strings.Join(sentences, " ")
}

var escape = strings.NewReplacer("<", `\<`, "*", `\*`, "|", `\|`).Replace
