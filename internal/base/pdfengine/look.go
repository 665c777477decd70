package pdfengine

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"math"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
)

// View says what to look at. Pages count from 1, and those that a file lacks are passed over.
type View struct {
	// Draw is the pages to make pictures of, at DPI and at most MaxSide pixels each way.
	Draw         []int
	DPI, MaxSide float64
	// Read is the pages to give the printed text of.
	Read []int
	// Private shows the fields that a signer filled in private, which are otherwise left out of all that is read or drawn.
	Private bool
}

// Sight is what a View saw.
type Sight struct {
	Pictures []Picture
	Printed  map[int][]acroform.Phrase
}

// Picture is a page as it is displayed.
type Picture struct {
	Page, Width, Height int
	PNG                 []byte
}

// Look draws and reads pages.
func (p *Pool) Look(ctx context.Context, pdf []byte, view View) (Sight, error) {
	res, err := p.do(ctx, request{PDF: pdf, View: view})
	return res.Sight, err
}

func (d document) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: number - 1}}
}

func (d document) look(view View) (sight Sight, err error) {
	sight.Printed = map[int][]acroform.Phrase{}
	for _, number := range view.Read {
		if number <= d.pages {
			if sight.Printed[number], err = d.phrases(number); err != nil {
				return sight, err
			}
		}
	}
	if len(view.Draw) == 0 {
		return sight, nil
	}
	form, err := d.form()
	if err != nil {
		return sight, err
	}
	for _, number := range view.Draw {
		if number <= d.pages {
			picture, err := d.draw(number, view, form)
			if err != nil {
				return sight, err
			}
			sight.Pictures = append(sight.Pictures, picture)
		}
	}
	return sight, nil
}

func rectOf(r structs.FPDF_FS_RECTF) acroform.Rect {
	return acroform.Rect{Left: float64(r.Left), Bottom: float64(r.Bottom), Right: float64(r.Right), Top: float64(r.Top)}
}

func (d document) geometry(number int) (acroform.Page, error) {
	box, err := d.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: d.page(number)})
	if err != nil {
		return acroform.Page{}, err
	}
	turned, err := d.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: d.page(number)})
	if err != nil {
		return acroform.Page{}, err
	}
	return acroform.Page{Box: rectOf(box.Rect), Rotation: 90 * int(turned.PageRotation)}, nil
}

func (d document) draw(number int, view View, form references.FPDF_FORMHANDLE) (Picture, error) {
	const pointsPerInch, white = 72, 0xffffffff
	page, err := d.geometry(number)
	if err != nil {
		return Picture{}, err
	}
	width, height := page.Size()
	scale := min(view.DPI/pointsPerInch, view.MaxSide/max(width, height))
	p := Picture{Page: number, Width: max(1, int(math.Round(width*scale))), Height: max(1, int(math.Round(height*scale)))}
	made, err := d.FPDFBitmap_Create(&requests.FPDFBitmap_Create{Width: p.Width, Height: p.Height})
	if err != nil {
		return p, err
	}
	defer d.FPDFBitmap_Destroy(&requests.FPDFBitmap_Destroy{Bitmap: made.Bitmap}) //nolint:errcheck // it only frees memory
	if _, err := d.FPDFBitmap_FillRect(&requests.FPDFBitmap_FillRect{Bitmap: made.Bitmap, Width: p.Width, Height: p.Height, Color: white}); err != nil {
		return p, err
	}
	if err := d.paint(made.Bitmap, p, form); err != nil {
		return p, err
	}
	pixels, err := d.FPDFBitmap_GetBuffer(&requests.FPDFBitmap_GetBuffer{Bitmap: made.Bitmap})
	if err != nil {
		return p, err
	}
	var out bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	err = encoder.Encode(&out, &image.RGBA{Pix: pixels.Buffer, Stride: 4 * p.Width, Rect: image.Rect(0, 0, p.Width, p.Height)})
	p.PNG = out.Bytes()
	return p, err
}

// paint draws a page and then its fields, which PDFium leaves to the form.
func (d document) paint(bitmap references.FPDF_BITMAP, p Picture, form references.FPDF_FORMHANDLE) error {
	const flags = enums.FPDF_RENDER_FLAG_ANNOT | enums.FPDF_RENDER_FLAG_REVERSE_BYTE_ORDER
	page := d.page(p.Page)
	if _, err := d.FPDF_RenderPageBitmap(&requests.FPDF_RenderPageBitmap{Bitmap: bitmap, Page: page, SizeX: p.Width, SizeY: p.Height, Flags: flags}); err != nil {
		return err
	}
	if _, err := d.FPDF_FFLDraw(&requests.FPDF_FFLDraw{FormHandle: form, Bitmap: bitmap, Page: page, SizeX: p.Width, SizeY: p.Height, Flags: flags}); err != nil {
		return err
	}
	_, err := d.FORM_OnBeforeClosePage(&requests.FORM_OnBeforeClosePage{Page: page, FormHandle: form})
	return err
}

// word matches a word, or a blank to write on.
var word = regexp.MustCompile(`_{3,}|(?:[^\s_\x00\x02\x{fffe}\x{a0}]+|_{1,2}[^\s_])+`)

// phrases returns a page's words, joined where they follow each other closely.
func (d document) phrases(number int) (phrases []acroform.Phrase, err error) {
	if known, ok := d.printed[number]; ok {
		return known, nil
	}
	page, err := d.geometry(number)
	if err != nil {
		return nil, err
	}
	err = d.withText(d.page(number), func(loaded references.FPDF_TEXTPAGE, text string) error {
		offset, read := 0, 0
		for _, span := range word.FindAllStringIndex(text, -1) {
			w := text[span[0]:span[1]]
			offset, read = offset+units(text[read:span[0]]), span[0]
			if strings.Trim(w, ".·…") == "" {
				continue // a leader
			}
			if box, ok := d.wordBox(loaded, offset, offset+units(w)-1); ok {
				phrases = join(phrases, acroform.Phrase{Text: w, Rect: page.Displayed(box)})
			}
		}
		return nil
	})
	d.printed[number] = phrases
	return phrases, err
}

// units returns a text's length as PDFium counts it.
func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func (d document) wordBox(page references.FPDF_TEXTPAGE, first, last int) (box acroform.Rect, ok bool) {
	var ends [2]acroform.Rect
	for i, offset := range [2]int{first, last} {
		char, err := d.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: page, NTextIndex: offset})
		if err != nil {
			return box, false
		}
		got, err := d.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: page, Index: char.CharIndex})
		if err != nil {
			return box, false
		}
		ends[i] = rectOf(got.Rect)
	}
	return ends[0].Union(ends[1]), true
}

func join(phrases []acroform.Phrase, next acroform.Phrase) []acroform.Phrase {
	if len(phrases) > 0 {
		last := &phrases[len(phrases)-1]
		gap, height := next.Rect.Left-last.Rect.Right, min(next.Rect.Height(), last.Rect.Height())
		blank := strings.HasSuffix(last.Text, "___") || strings.HasPrefix(next.Text, "___")
		if !blank && last.Rect.SharesLine(next.Rect) && gap > -height/2 && gap < 0.7*height {
			last.Text, last.Rect = last.Text+" "+next.Text, last.Rect.Union(next.Rect)
			return phrases
		}
	}
	return append(phrases, next)
}
