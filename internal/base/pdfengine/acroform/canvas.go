package acroform

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// canvas is an appearance that is being drawn, upright whichever way it will be turned.
type canvas struct {
	width, height float64
	rotation      int // anticlockwise, on the page as it is stored
	content       []byte
	fonts         types.Dict
}

func newCanvas(stored Rect, rotation int) *canvas {
	width, height := Page{stored, rotation}.Size()
	return &canvas{width: width, height: height, rotation: rotation, fonts: types.Dict{}}
}

func (c *canvas) do(format string, args ...any) {
	c.content = append(fmt.Appendf(c.content, format, args...), '\n')
}

// write draws a line whose glyphs are loaded, from a point on its baseline.
func (c *canvas) write(f *font, size, x, y float64, line string) {
	name := "F" + f.ref.ObjectNumber.String()
	c.fonts[name] = f.ref
	c.do("BT /%s %.2f Tf %.2f %.2f Td %s Tj ET", name, size, x, y, f.Encode(line))
}

func (f *Form) appearance(c *canvas) types.IndirectRef {
	cos, sin := [...]int{1, 0, -1, 0}[c.rotation/90], [...]int{0, 1, 0, -1}[c.rotation/90]
	return f.file.AddStream(types.Dict{
		"Type": types.Name("XObject"), "Subtype": types.Name("Form"), "Resources": types.Dict{"Font": c.fonts},
		"BBox": Rect{0, 0, c.width, c.height}.array(), "Matrix": types.NewIntegerArray(cos, sin, -sin, cos, 0, 0),
	}, c.content)
}

// paint returns the operator that sets a colour to fill with, or "" for no colour. In capitals, it strokes.
func paint(colour []float64) string {
	operator := map[int]string{1: "g", 3: "rg", 4: "k"}[len(colour)]
	if operator == "" {
		return ""
	}
	return strings.Trim(fmt.Sprintf("%.3f", colour), "[]") + " " + operator
}

// frame returns a canvas with a widget's own background and border, and how thick that is.
func (w *widget) frame() (c *canvas, border float64) {
	looks, style := w.object.Get("MK"), w.object.Get("BS")
	c = newCanvas(rectOf(w.object.Get("Rect")), quarterTurn(looks.Get("R").Int()))
	if background := paint(looks.Get("BG").Numbers()); background != "" {
		c.do("%s 0 0 %.2f %.2f re f", background, c.width, c.height)
	}
	border = 1
	if width, old := style.Get("W"), w.object.Get("Border").Numbers(); width.Exists() {
		border = width.Number()
	} else if len(old) >= 3 {
		border = old[2]
	}
	colour := strings.ToUpper(paint(looks.Get("BC").Numbers()))
	if colour == "" || border <= 0 {
		return c, 0
	}
	c.do("%s %.2f w", colour, border)
	switch style.Get("S").Name() {
	case "U":
		c.do("0 %.2f m %.2f %.2[1]f l S", border/2, c.width)
		return c, 0
	case "D":
		c.do("[3] 0 d")
	}
	c.do("%.2f %.2[1]f %.2f %.2f re S", border/2, c.width-border, c.height-border)
	return c, border
}

var (
	fontOperator   = regexp.MustCompile(`/(\S+)\s+(-?[\d.]+)\s+Tf`)
	colourOperator = regexp.MustCompile(`(?:[\d.]+\s+)g\b|(?:[\d.]+\s+){3}rg\b|(?:[\d.]+\s+){4}k\b`)
)

// textBox returns a widget's frame, with the font, size, colour and alignment that the form gives its text.
func (f *Form) textBox(w *widget) *textBox {
	b := &textBox{align: inherited(w.object, "Q").Int()}
	if !inherited(w.object, "Q").Exists() {
		b.align = f.root().Get("Q").Int()
	}
	b.canvas, b.border = w.frame()
	defaults := cmp.Or(inherited(w.object, "DA").Text(), f.root().Get("DA").Text())
	b.colour = cmp.Or(colourOperator.FindString(defaults), "0 g")
	style := typeset.Sans
	if found := fontOperator.FindStringSubmatch(defaults); found != nil {
		b.size, _ = strconv.ParseFloat(found[2], 64) // zero is to fit
		style = styleOf(cmp.Or(f.root().Get("DR", "Font", found[1], "BaseFont").Name(), found[1]))
	}
	b.font = f.font(style)
	return b
}

func styleOf(fontName string) typeset.Style {
	switch name := strings.ToLower(fontName); {
	case strings.Contains(name, "cour"), strings.Contains(name, "mono"):
		return typeset.Mono
	case strings.Contains(name, "times"), name == "tiro":
		return typeset.Serif
	case strings.Contains(name, "bold"), name == "hebo":
		return typeset.Bold
	default:
		return typeset.Sans
	}
}

// drawWidgets gives each box of a field a new appearance. size is as in a Change.
func (f *Form) drawWidgets(fd *field, size float64, draw func(*textBox) error) error {
	for _, w := range fd.widgets {
		b := f.textBox(w)
		if b.shrinks = size == Shrink; size > 0 {
			b.size = size
		}
		b.do("/Tx BMC q %s", b.colour)
		if err := draw(b); err != nil && w.shows {
			return err
		}
		b.do("Q EMC")
		w.object.Set("AP", types.Dict{"N": f.appearance(b.canvas)})
	}
	return nil
}

// drawButton is for a button that leaves its mark to the viewer.
func (f *Form) drawButton(w *widget, state string, round bool) {
	c, _ := w.frame()
	blank := f.appearance(c)
	side := min(c.width, c.height)
	c.do("%.2f 0 0 %.2[1]f %.2f %.2f cm 0 G [] 0 d 1 J 1 j", side, c.width/2, c.height/2)
	if round {
		c.do("0.5 w 0 0 m 0.001 0 l S")
	} else {
		c.do("0.13 w -0.28 0 m -0.08 -0.24 l 0.28 0.26 l S")
	}
	w.object.Set("AP", types.Dict{"N": types.Dict{state: f.appearance(c), off: blank}})
}
