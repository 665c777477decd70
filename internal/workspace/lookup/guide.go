package lookup

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

//go:embed guides/*.md
var guideFiles embed.FS

// Guide is a short manual for an assistant. Its examples use no object's real name,
// because the reader may not be allowed to know which objects there are.
type Guide struct {
	Ref   ref.Ref `json:"ref"`
	Title string  `json:"title"`
	Text  string  `json:"text,omitzero"`
}

// Guides returns every guide, by name.
var Guides = sync.OnceValue(func() []Guide {
	paths, _ := fs.Glob(guideFiles, "guides/*.md") // embedded files cannot fail
	guides := make([]Guide, len(paths))
	for i, path := range paths {
		content, _ := guideFiles.ReadFile(path)
		title, text, _ := strings.Cut(string(content), "\n\n")
		name := strings.TrimSuffix(strings.TrimPrefix(path, "guides/"), ".md")
		guides[i] = Guide{Ref: ref.Ref{Kind: ref.Guide, Name: name}, Title: strings.TrimPrefix(title, "# "), Text: text}
	}
	return guides
})

func readGuide(asked ref.Ref) (jsontext.Value, error) {
	var contents []Guide
	var names []string
	for _, guide := range Guides() {
		if guide.Ref == asked {
			return encode(guide), nil
		}
		contents, names = append(contents, Guide{Ref: guide.Ref, Title: guide.Title}), append(names, guide.Ref.String())
	}
	if asked.Name != ref.All {
		return nil, fault.New(fault.NotFound, "There is no guide %.60q.", asked.Name).Expecting("one of: %s.", strings.Join(names, ", "))
	}
	return encode(struct {
		Ref    ref.Ref `json:"ref"`
		Guides []Guide `json:"guides"`
	}{asked, contents}), nil
}
