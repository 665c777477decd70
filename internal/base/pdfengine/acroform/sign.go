package acroform

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// The size of a stamp that is placed at a point, in points.
const (
	StampWidth  = 180
	StampHeight = 32
)

// Stamp is a signature as it shows.
type Stamp struct {
	// Place is a signature field, a text field to cover, or the stamp's bottom left corner.
	Place

	Name string
	Time time.Time
	// Reason is what a viewer's signature panel shows.
	Reason string
	// Private names the fields that the signer has filled in private.
	Private []string
	// Room is how many bytes the seal may take.
	Room int
}

// Spot is a box on a page, as it is displayed.
type Spot struct {
	Page int
	Rect Rect
}

// byteRangeBlank is as long as any range that will replace it.
const byteRangeBlank = "[0 /Start /Resume /Length          ]"

// Sign draws a stamp, and adds a signature whose seal is blank. See LeaveGap.
func (f *Form) Sign(s Stamp) (Spot, error) {
	if err := f.maySign(); err != nil {
		return Spot{}, err
	}
	w, err := f.signatureWidget(s.Place)
	if err != nil {
		return Spot{}, err
	}
	drawing, err := f.drawStamp(w, s)
	if err != nil {
		return Spot{}, err
	}
	signature := types.Dict{
		"Type": types.Name("Sig"), "Filter": types.Name("Adobe.PPKLite"), "SubFilter": types.Name("ETSI.CAdES.detached"),
		"Name": pdffile.Text(s.Name), "Reason": pdffile.Text(s.Reason), "M": pdffile.Text(s.Time.UTC().Format("D:20060102150405Z")),
		"ByteRange": pdffile.Verbatim(byteRangeBlank), "Contents": pdffile.Verbatim("<" + strings.Repeat("00", s.Room) + ">"),
	}
	if lock := w.holder.Get("Lock"); lock.IsDict() {
		signature["Reference"] = types.Array{f.fieldLock(lock)}
	}
	f.mark(signature, s.Private)
	w.holder.Set("V", f.file.Add(signature))
	w.object.Set("AP", types.Dict{"N": f.appearance(drawing)})
	w.object.Set("F", types.Integer(printed|locked))
	const signaturesExist, appendOnly = 1, 2
	f.root().Set("SigFlags", types.Integer(signaturesExist|appendOnly))
	return Spot{w.page.number, w.rect}, nil
}

// fieldLock returns what makes a signature lock the fields that the form's author meant it to.
func (f *Form) fieldLock(lock pdffile.Object) types.Dict {
	params := types.Dict{}
	for _, key := range lock.Keys() {
		params[key] = lock.Get(key).Raw()
	}
	maps.Copy(params, types.Dict{"Type": types.Name("TransformParams"), "V": types.Name("1.2")})
	return types.Dict{"Type": types.Name("SigRef"), "TransformMethod": types.Name("FieldMDP"), "TransformParams": params, "Data": f.file.Catalog().Raw()}
}

func (f *Form) signatureWidget(at Place) (*widget, error) {
	if at.Field == "" {
		box := Rect{at.X, at.Y, at.X + StampWidth, at.Y + StampHeight}
		p, err := f.pageHolding(at, box)
		if err != nil {
			return nil, err
		}
		return f.addSignatureField(p, box)
	}
	fd, err := f.find(at.Field)
	if err != nil {
		return nil, err
	}
	switch w := fd.widgets[0]; {
	case fd.kind != Signature && fd.kind != Text:
		return nil, fmt.Errorf("it is a %s, not a signature or text field", fd.kind)
	case fd.private || fd.value() != nil:
		return nil, errors.New("it is already filled or signed")
	case fd.kind == Text && w.shows: // it may be read-only, to be signed in ink
		return f.addSignatureField(w.page, w.rect)
	default:
		return w, fd.mayChange()
	}
}

func (f *Form) addSignatureField(p *page, box Rect) (*widget, error) {
	if f.rules.allows < allowsAnything {
		return nil, errors.New("the PDF is certified, and a signature anywhere but in one of its signature fields would break that")
	}
	name := "Signature"
	for n := 2; f.byName[name] != nil; n++ {
		name = fmt.Sprint("Signature", n)
	}
	ref := f.file.Add(types.Dict{
		"Type": types.Name("Annot"), "Subtype": types.Name("Widget"), "FT": types.Name("Sig"), "T": pdffile.Text(name),
		"P": p.object.Raw(), "Rect": p.stored(box).array(), "MK": types.Dict{"R": types.Integer(p.Rotation)},
	})
	if !f.root().IsDict() {
		f.file.Catalog().Set("AcroForm", types.Dict{})
	}
	f.root().Append("Fields", ref)
	p.object.Append("Annots", ref)
	annotations := p.object.Get("Annots").Items()
	added := annotations[len(annotations)-1]
	return &widget{object: added, holder: added, page: p, rect: box}, nil
}

// drawStamp puts the name over the time, or beside it on a low line.
func (f *Form) drawStamp(w *widget, s Stamp) (*canvas, error) {
	const smallestName, largestName, twoLines = 5, 18, 20
	c := newCanvas(rectOf(w.object.Get("Rect")), w.page.Rotation)
	name, caption := typeset.Clean(s.Name), "Signed electronically "+s.Time.UTC().Format("2006-01-02 15:04 UTC")
	hand, small := f.font(typeset.Italic), f.font(typeset.Sans)
	if err := cmp.Or(hand.Load(name), small.Load(caption)); err != nil {
		return nil, err
	}
	room := Rect{padding, 0, c.width - padding, c.height}
	captionSize := min(6, room.Width()/small.Width(caption))
	captionX := room.Left
	if c.height >= twoLines {
		room.Bottom = captionSize * lineHeight
	} else {
		captionSize = min(5, room.Width()/2/small.Width(caption))
		captionX = room.Right - captionSize*small.Width(caption)
		room.Right = captionX - padding
	}
	size := min(largestName, room.Height()/lineHeight, room.Width()/hand.Width(name))
	if size < smallestName || captionSize < MinSize-1 {
		return nil, fmt.Errorf("the name does not fit in %.0f by %.0f points", c.width, c.height)
	}
	c.do("0.05 0.1 0.4 rg")
	c.write(hand, size, room.Left, room.Bottom+size*typeset.Descent, name)
	c.do("0.25 g")
	c.write(small, captionSize, captionX, 0.5+captionSize*typeset.Descent, caption)
	return c, nil
}

// LeaveGap states, in the update that holds a new signature, that this covers every byte of the file
// but its own seal. It returns where in the update that starts: Room bytes in hex, between < and >.
func LeaveGap(fileSize int, update []byte, room int) (gap int) {
	blank := bytes.LastIndex(update, []byte(byteRangeBlank))
	gap = blank + bytes.IndexByte(update[blank:], '<')
	resume := gap + 2*room + 2
	copy(update[blank:], fmt.Sprintf("%-*s", len(byteRangeBlank), fmt.Sprintf("[0 %d %d %d]", fileSize+gap, fileSize+resume, len(update)-resume)))
	return gap
}
