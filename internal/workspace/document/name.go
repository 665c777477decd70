package document

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// Root is the path of the top of a drive.
const Root = "/"

const (
	maxNameLength = 255
	maxDepth      = 10
)

// The arguments that a refusal can blame.
const (
	FieldFile   = "file"
	FieldFolder = "folderPath"
	FieldName   = "name"
	FieldTo     = "to"
)

// cleanName returns a title or a file's name on one line. It mends rather than refuses, because
// nobody chose the name of a file that came by mail. Direction marks go, as they can fake an ending.
func cleanName(field, name string) (string, error) {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, name)
	name = norm.NFC.String(strings.Join(strings.Fields(name), " ")) // macOS decomposes accents
	switch {
	case strings.Trim(name, ". ") == "":
		return "", fault.New(fault.ValueInvalid, "A name is needed.").Expecting("a name such as Contract.pdf.").On(field)
	case utf8.RuneCountInString(name) > maxNameLength:
		return "", fault.New(fault.ValueInvalid, "A name is at most %d characters long.", maxNameLength).Then("shorten the name").On(field)
	}
	return name, nil
}

// CleanFilename returns a name that is safe to store and show, without the directories that some clients send.
func CleanFilename(field, name string) (string, error) {
	return cleanName(field, name[strings.LastIndexAny(name, `/\`)+1:])
}

// cleanPath returns a folder's path as it is stored. The empty path is Root.
func cleanPath(field, text string) (string, error) {
	var names []string
	for _, name := range namesIn(text) {
		if strings.TrimSpace(name) == "" {
			continue
		}
		name, err := cleanFolderName(field, name)
		if err != nil {
			return "", err
		}
		names = append(names, name)
	}
	cleaned := Root + strings.Join(names, "/")
	return cleaned, checkDepth(field, cleaned)
}

func cleanFolderName(field, name string) (string, error) {
	name, err := label.Clean(field, norm.NFC.String(name))
	if name == "." || name == ".." || strings.Contains(name, "/") {
		err = fault.New(fault.ValueInvalid, "A folder cannot be called %q.", name).On(field)
	}
	if refusal, ok := fault.As(err); ok {
		return "", refusal.Expecting("a short name without a slash, such as Contracts.")
	}
	return name, err
}

func checkDepth(field, folder string) error {
	if strings.Count(folder, "/") > maxDepth {
		return fault.New(fault.TooLarge, "Folders nest at most %d deep.", maxDepth).Then("choose a folder nearer the top").On(field)
	}
	return nil
}

func namesIn(folder string) []string {
	return strings.FieldsFunc(folder, func(r rune) bool { return r == '/' })
}

func samePath(a, b string) bool { return search.FoldCase(a) == search.FoldCase(b) }

// Within reports whether a stored path is that of folder, or lies below it.
func Within(stored, folder string) bool {
	return folder == Root || strings.HasPrefix(stored+"/", folder+"/")
}

// Parent returns the path of the folder that holds another.
func Parent(folder string) string { return path.Dir(folder) }
