package extract

import (
	"context"
	"errors"
	"strings"

	"github.com/postern-mcp/postern/internal/base/pdfengine"
)

func readPDF(ctx context.Context, pdfs *pdfengine.Pool, data []byte, out *writer) error {
	text, err := pdfs.Text(ctx, data, MaxText)
	switch {
	case errors.Is(err, pdfengine.ErrCorrupt):
		return refusal(Corrupt)
	case errors.Is(err, pdfengine.ErrEncrypted):
		return refusal(Encrypted)
	case errors.Is(err, pdfengine.ErrTooLarge):
		return refusal(TooLarge)
	case errors.Is(err, pdfengine.ErrTooSlow):
		return refusal(TooSlow)
	}
	for _, page := range text.Pages {
		out.leave(paragraph)
		out.verbatim(strings.TrimSpace(page))
	}
	out.cut = out.cut || text.Partial
	return err
}
