package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Naming chooses which of a tool's names a list shows.
type Naming int

// The namings.
const (
	// Portable names have no dots, which make some clients drop every tool.
	Portable Naming = iota
	Dotted
	namings
)

// Entry is a tool as tools/list shows it.
type Entry struct {
	Name        string         `json:"name"`
	Title       string         `json:"title"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
	Annotations Annotations    `json:"annotations"`
	Meta        Meta           `json:"_meta"`
}

// Annotations repeat the title, for clients that read nothing else.
type Annotations struct {
	Title string `json:"title"`
	Hints
}

// Meta is an entry's _meta.
type Meta struct {
	// Revision moves with the listed name and the input schema, and with nothing else.
	Revision string `json:"new.standards/contract"`
	ClientMeta
	// LegacyView repeats UI.View, for hosts that know only the first form of MCP Apps.
	LegacyView string `json:"ui/resourceUri,omitzero"`
}

// ClientMeta is what a declaration tells particular clients.
type ClientMeta struct {
	UI UI `json:"ui,omitzero"`
	// MaxResultSize raises the number of characters past which Claude Code puts a result in a file.
	MaxResultSize int `json:"anthropic/maxResultSizeChars,omitzero"`
}

// UI ties a tool to an MCP App.
type UI struct {
	// View is the ui:// resource that shows the tool's result.
	View string `json:"resourceUri,omitzero"`
	// Visibility names who may call the tool: "model", "app" or, left out, both. Only the host holds to it.
	Visibility []string `json:"visibility,omitzero"`
}

// Entry returns t's Entry as JSON. The bytes are shared: do not change them.
func (t *Tool) Entry(naming Naming) jsontext.Value { return t.entries[naming] }

func (t *Tool) serialise() error {
	schema, err := json.Marshal(t.Schema)
	if err != nil {
		return fmt.Errorf("encode its schema: %w", err)
	}
	for naming, name := range [namings]string{Portable: t.Name, Dotted: t.DottedName} {
		digest := sha256.Sum256(append([]byte(name+"\n"), schema...))
		t.entries[naming], err = json.Marshal(Entry{
			Name: name, Title: t.Title, Description: t.Description, InputSchema: schema,
			Annotations: Annotations{Title: t.Title, Hints: t.Hints},
			Meta:        Meta{Revision: hex.EncodeToString(digest[:8]), ClientMeta: t.Meta, LegacyView: t.Meta.UI.View},
		})
		if err != nil {
			return fmt.Errorf("encode its list entry: %w", err)
		}
	}
	return nil
}
