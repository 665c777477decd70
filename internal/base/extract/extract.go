// Package extract reads the text of PDF, Word, HTML and plain text files.
package extract

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/pdfengine"
)

const (
	// MaxText is the most bytes of text that one file gives.
	MaxText = 1_000_000

	maxDepth = 512              // of elements within elements
	maxTime  = 30 * time.Second // for markup; the PDF engine has a deadline of its own
)

// File is a file as it was given. Its name and its MIME type may be empty or wrong.
type File struct {
	Name, Type string
	Data       []byte
}

// Result is a file's text, or the reason why there is none.
type Result struct {
	Text   string // valid UTF-8, with no control characters but line feed and tab
	Cut    bool   // there is more, past MaxText or on a damaged page
	Reason Reason
}

// Text reads a file. What is wrong with the file is the result's Reason, and final.
// An error is never the file's fault, and is worth a retry.
func Text(ctx context.Context, pdfs *pdfengine.Pool, file File) (Result, error) {
	var out writer
	err := file.read(ctx, pdfs, &out)
	if reason, ok := errors.AsType[refusal](err); ok {
		return Result{Reason: Reason(reason)}, nil
	}
	switch text := out.String(); {
	case err != nil:
		return Result{}, err
	case text == "":
		return Result{Reason: NoText}, nil
	default:
		return Result{Text: text, Cut: out.cut}, nil
	}
}

var (
	pdfStart  = regexp.MustCompile(`^\x{feff}?\s*%PDF-`)
	htmlStart = regexp.MustCompile(`(?is)^\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html|head|body)[\s>]`)
)

// read goes by a file's content, and by its name and type only where the content could be either.
func (f File) read(ctx context.Context, pdfs *pdfengine.Pool, out *writer) error {
	claim := f.claim()
	head := f.Data[:min(len(f.Data), 1024)] // as far as viewers look for a PDF's header
	if pdfStart.Match(head) || claim == pdf && bytes.Contains(head, []byte("%PDF-")) {
		return readPDF(ctx, pdfs, f.Data, out)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, refusal(TooSlow))
	defer cancel()
	switch {
	case bytes.HasPrefix(head, []byte(zipStart)):
		return readDOCX(ctx, f.Data, claim == word, out)
	case bytes.HasPrefix(head, []byte(compoundStart)):
		return refuseCompound(f.Data)
	case bytes.HasPrefix(head, []byte(`{\rtf`)):
		return refusal(Unsupported)
	}

	text, ok := f.decode()
	switch {
	case ok && (claim == markup || claim != plain && htmlStart.MatchString(text[:min(len(text), 4096)])):
		return readHTML(ctx, text, out)
	case ok && (text == "" || claim != pdf && claim != word):
		out.verbatim(text)
		return nil
	}
	switch sniffed := http.DetectContentType(head); {
	case !strings.HasPrefix(sniffed, "text/") && sniffed != "application/octet-stream":
		return refusal(Unsupported)
	case claim == pdf || claim == word:
		return refusal(Corrupt)
	case claim != unknown || strings.HasPrefix(sniffed, "text/"):
		return refusal(UnknownEncoding)
	default:
		return refusal(Unsupported)
	}
}
