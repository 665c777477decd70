package extract

import (
	"cmp"
	"mime"
	"path"
	"strings"
)

// The media types of the formats that are not text.
const (
	TypePDF  = "application/pdf"
	TypeDOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
)

var typeOfEnding = map[string]string{
	".pdf": TypePDF, ".docx": TypeDOCX, ".md": "text/markdown", ".markdown": "text/markdown",
	".txt": "text/plain", ".csv": "text/csv", ".tsv": "text/tab-separated-values",
	".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml",
}

// TypeOfName returns the media type that a file's name gives it, or "" unless Text reads files of that name.
func TypeOfName(name string) string { return typeOfEnding[strings.ToLower(path.Ext(name))] }

type format int

const (
	unknown format = iota
	plain
	markup
	pdf
	word
)

// formats leaves out text/plain: it is what many senders call anything.
var formats = map[string]format{
	"text/markdown": plain, "text/html": markup, "application/xhtml+xml": markup, TypePDF: pdf, TypeDOCX: word,
}

// claim returns what a file is said to be. A person chose the name, so it counts for more than the type.
func (f File) claim() format {
	if named := TypeOfName(f.Name); named != "" {
		return cmp.Or(formats[named], plain)
	}
	mediaType, _, _ := mime.ParseMediaType(f.Type)
	return formats[mediaType]
}
