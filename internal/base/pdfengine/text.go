package pdfengine

import (
	"context"
	"errors"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// Text is what a PDF says.
type Text struct {
	// Pages holds each page's lines in reading order, and then what is filled in on it.
	Pages []string
	// Partial says that some is missing: what was past the limit, or a damaged page.
	Partial bool
}

type textRequest struct{ Limit int }

// Text reads a PDF's text, up to limit bytes of it.
func (p *Pool) Text(ctx context.Context, pdf []byte, limit int) (Text, error) {
	res, err := p.do(ctx, request{PDF: pdf, Text: &textRequest{Limit: limit}})
	return res.Text, err
}

func (d document) text(req textRequest) (Text, error) {
	form, err := d.form()
	if err != nil {
		return Text{}, err
	}
	var text Text
	room := req.Limit
	for index := range d.pages {
		page, err := d.pageText(form, d.page(index+1))
		if errors.Is(err, pdfiumerrors.ErrPage) {
			text.Partial = true
		} else if err != nil {
			return Text{}, err
		}
		if len(page) > room {
			return Text{Pages: append(text.Pages, strings.ToValidUTF8(page[:room], "")), Partial: true}, nil
		}
		text.Pages = append(text.Pages, page)
		room -= len(page)
	}
	if text.Partial && room == req.Limit {
		return Text{}, pdfiumerrors.ErrPage
	}
	return text, nil
}

// PDFium joins a word that was hyphenated at the end of a line, and leaves one of these marks in it.
var hyphenMarks = strings.NewReplacer("\ufffe", "", "\x02", "")

func (d document) pageText(form references.FPDF_FORMHANDLE, page requests.Page) (string, error) {
	var lines []string
	err := d.withText(page, func(loaded references.FPDF_TEXTPAGE, text string) (err error) {
		lines, err = d.printedLines(page, loaded, text)
		return err
	})
	if err != nil {
		return "", err
	}
	filled, err := d.filledLines(form, page)
	return hyphenMarks.Replace(strings.Join(append(lines, filled...), "\n")), err
}

// withText calls use with all of a page's text, if it has any.
func (d document) withText(page requests.Page, use func(loaded references.FPDF_TEXTPAGE, text string) error) error {
	loaded, err := d.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return err
	}
	defer d.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) //nolint:errcheck // it only frees memory
	chars, err := d.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return err
	}
	all, err := d.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return err
	}
	return use(loaded.TextPage, strings.TrimSuffix(all.Text, "\x00"))
}

func (d document) printedLines(page requests.Page, loaded references.FPDF_TEXTPAGE, text string) ([]string, error) {
	lines := strings.Split(text, lineBreak)
	rotation, err := d.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: page})
	if err != nil || rotation.PageRotation != enums.FPDF_PAGE_ROTATION_NONE || len(lines) > maxOrderedLines {
		return lines, err
	}
	boxes := make([]box, len(lines))
	offset := 0
	for i, line := range lines {
		length := units(line)
		if boxes[i], err = d.bounds(loaded, offset, length); err != nil {
			return nil, err
		}
		offset += length + len(lineBreak)
	}
	return readingOrder(lines, boxes), nil
}

const lineBreak = "\r\n"

// bounds returns the box around a stretch of a page's text, or the zero box if none of it is drawn.
func (d document) bounds(page references.FPDF_TEXTPAGE, offset, length int) (b box, err error) {
	first, err := d.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: page, NTextIndex: offset})
	if err != nil || length == 0 {
		return box{}, nil //nolint:nilerr // the line stays where it is
	}
	rects, err := d.FPDFText_CountRects(&requests.FPDFText_CountRects{TextPage: page, StartIndex: first.CharIndex, Count: length})
	if err != nil {
		return b, err
	}
	for index := range rects.Count {
		r, err := d.FPDFText_GetRect(&requests.FPDFText_GetRect{TextPage: page, Index: index})
		if err != nil {
			return b, err
		}
		b = b.union(box{left: r.Left, bottom: r.Bottom, right: r.Right, top: r.Top})
	}
	return b, nil
}
