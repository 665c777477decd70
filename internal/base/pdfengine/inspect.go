package pdfengine

import (
	"bytes"
	"context"
	"errors"

	"github.com/klippa-app/go-pdfium/requests"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// Outline is a form's pages and labelled fields.
type Outline struct {
	acroform.Traits

	Pages  []acroform.Page
	Fields []acroform.Field
}

// Inspection is what Inspect found.
type Inspection struct {
	Outline Outline
	// Repaired is the file written anew, if it was too damaged to append to. It takes the original's place.
	Repaired []byte
}

// Inspect reads a PDF as a form, and looks at it.
func (p *Pool) Inspect(ctx context.Context, pdf []byte, view View) (Inspection, Sight, error) {
	if err := checkEnds(pdf); err != nil {
		return Inspection{}, Sight{}, err
	}
	res, err := p.do(ctx, request{PDF: pdf, Inspect: true, View: view})
	return res.Inspection, res.Sight, err
}

var header = []byte("%PDF-")

// checkEnds refuses a file that was cut short, of which PDFium would show what is left as if it were all.
func checkEnds(pdf []byte) error {
	const headerWithin = 1024
	end := bytes.LastIndex(pdf, []byte("%%EOF"))
	switch {
	case !bytes.Contains(pdf[:min(len(pdf), headerWithin)], header):
		return ErrNotPDF
	case end < 0 || bytes.Contains(pdf[end:], []byte(" obj")):
		return ErrTruncated
	}
	return nil
}

func (d document) inspect(pdf []byte, fonts *typeset.Library) (found Inspection, err error) {
	if d.pages > acroform.MaxPages {
		return found, ErrTooManyPages
	}
	table, err := d.FPDF_DocumentHasValidCrossReferenceTable(&requests.FPDF_DocumentHasValidCrossReferenceTable{Document: d.ref})
	if err != nil {
		return found, err
	}
	form, err := acroform.Read(pdf, fonts)
	if err != nil || !table.DocumentHasValidCrossReferenceTable || !bytes.HasPrefix(pdf, header) {
		if found.Repaired, err = d.rewrite(); err != nil {
			return found, err
		}
		if form, err = acroform.Read(found.Repaired, fonts); err != nil {
			return found, err
		}
	}
	found.Outline = Outline{Traits: form.Traits(), Pages: form.Pages()}
	switch {
	case len(found.Outline.Pages) != d.pages:
		return found, errors.New("its pages do not add up")
	case found.Outline.OnlyXFA:
		return found, ErrOnlyXFA
	case found.Outline.Signed && found.Repaired != nil:
		return found, ErrSignedAndDamaged
	}
	if found.Outline.Fields, err = form.Labelled(d.phrases); err == nil && weight(found.Outline.Fields) > maxWeight {
		err = ErrTooLarge
	}
	return found, err
}

// maxWeight bounds an outline, which the server stores and reads at every call. Fields can share a
// list of options, so a small file can have a vast one. The IRS 1040's weighs 70 kB.
const maxWeight = 8 << 20

func weight(fields []acroform.Field) (size int) {
	const perField, perItem = 200, 32
	for _, f := range fields {
		size += perField + len(f.Name) + len(f.Label)
		for _, value := range f.Value {
			size += perItem + len(value)
		}
		for _, option := range f.Options {
			size += perItem + len(option.Value) + len(option.Label)
		}
	}
	return size
}

func (d document) rewrite() ([]byte, error) {
	var out bytes.Buffer
	_, err := d.FPDF_SaveAsCopy(&requests.FPDF_SaveAsCopy{Document: d.ref, Flags: requests.SaveFlagNoIncremental, FileWriter: &out})
	return out.Bytes(), err
}
