package acroform

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

const noteSize = 10

// addText writes on a page with an annotation: unlike a change to the page's content, that is
// something which signatures and most encrypted forms allow.
func (f *Form) addText(c Change) error {
	if err := f.mayAddText(); err != nil {
		return err
	}
	text, size, font := typeset.Clean(strings.Join(c.Value, "")), cmp.Or(c.Size, noteSize), f.font(typeset.Sans)
	if strings.TrimSpace(text) == "" {
		return errors.New("the text is empty")
	}
	if err := font.Load(text); err != nil {
		return err
	}
	lines, width := strings.Split(text, "\n"), 0.0
	for _, line := range lines {
		width = max(width, size*font.Width(line))
	}
	below := size * (typeset.Descent + float64(len(lines)-1)*typeset.Leading)
	box := Rect{c.X, c.Y - below, c.X + width, c.Y + size*typeset.Ascent}
	p, err := f.pageHolding(c.Place, box)
	if err != nil {
		return err
	}

	margin := size / 4 // for accents, and letters that lean out of their width
	stored := p.stored(Rect{box.Left - margin, box.Bottom - margin, box.Right + margin, box.Top + margin})
	drawing := newCanvas(stored, p.Rotation)
	drawing.do("0 g")
	for row, line := range lines {
		drawing.write(font, size, margin, margin+below-float64(row)*size*typeset.Leading, line)
	}
	p.object.Append("Annots", f.file.Add(types.Dict{
		"Type": types.Name("Annot"), "Subtype": types.Name("FreeText"), "IT": types.Name("FreeTextTypeWriter"), "P": p.object.Raw(),
		"Rect": stored.array(), "Rotate": types.Integer(p.Rotation), "F": types.Integer(printed | locked | lockedContents),
		"Contents": pdffile.Text(text), "DA": pdffile.Text(fmt.Sprintf("/Helv %.2f Tf 0 g", size)),
		"BS": types.Dict{"W": types.Integer(0)}, "AP": types.Dict{"N": f.appearance(drawing)},
	}))
	return nil
}

// pageHolding returns the page of a point, if that and the box drawn from it are on the page.
func (f *Form) pageHolding(at Place, box Rect) (*page, error) {
	if at.Page < 1 || at.Page > len(f.pages) {
		return nil, fmt.Errorf("there is no page %d: the last is %d", at.Page, len(f.pages))
	}
	p := f.pages[at.Page-1]
	switch width, height := p.Size(); {
	case at.X < 0 || at.Y < 0 || at.X > width || at.Y > height:
		return nil, fmt.Errorf("the point (%g, %g) is off page %d, which is %.5g by %.5g points", at.X, at.Y, at.Page, width, height)
	case box.Bottom < 0 || box.Right > width || box.Top > height:
		return nil, fmt.Errorf("from (%g, %g) it would run off page %d: it needs %.0f by %.0f points, and the page is %.5g by %.5g",
			at.X, at.Y, at.Page, box.Width(), box.Height(), width, height)
	}
	return p, nil
}
