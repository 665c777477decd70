package document

import (
	"bytes"
	"cmp"
	"mime"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/postern-mcp/postern/internal/base/extract"
	"github.com/postern-mcp/postern/internal/base/fault"
)

const (
	sniffedBytes = 3072
	maxTypeBytes = 127

	typeUnknown = "application/octet-stream"
)

// typeOf settles a file's media type from its name, what its sender says and its first bytes.
// It refuses a file that plainly is not the PDF or Word file that it claims to be.
func typeOf(name, claimed string, start []byte) (string, error) {
	claimed, parameters, _ := mime.ParseMediaType(claimed)
	// The name covers what the first bytes cannot tell, and what browsers get wrong: Windows calls a CSV file a workbook.
	claimed = cmp.Or(extract.TypeOfName(name), claimed)
	switch {
	case len(start) == 0:
		return "", fault.New(fault.ValueInvalid, "The file is empty.").Then("check the file, and attach it again").On(FieldFile)
	case claimed == extract.TypePDF && !bytes.Contains(start, []byte("%PDF-")):
		return "", errNotWhatItClaims("PDF")
	// A Word file with a password is a compound file, and not a ZIP archive.
	case claimed == extract.TypeDOCX && !bytes.HasPrefix(start, []byte("PK")) && !bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return "", errNotWhatItClaims("Word file")
	case claimed == typeUnknown || !strings.Contains(claimed, "/") || len(claimed) > maxTypeBytes:
		claimed, _, _ = strings.Cut(mimetype.Detect(start).String(), ";")
	}
	if charset := parameters["charset"]; charset != "" && len(charset) <= maxTypeBytes { // the text cannot be read without it
		return mime.FormatMediaType(claimed, map[string]string{"charset": charset}), nil
	}
	return claimed, nil
}

func errNotWhatItClaims(format string) error {
	return fault.New(fault.ValueInvalid, "The file is damaged, or is not the %s that its name or type says.", format).
		Then("save the file again from its source, or attach it under its true name and type").On(FieldFile)
}
