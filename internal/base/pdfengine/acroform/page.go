package acroform

import (
	"cmp"
	"math"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
)

// Rect is a rectangle in points, with y going up.
type Rect struct{ Left, Bottom, Right, Top float64 }

func spanning(x1, y1, x2, y2 float64) Rect {
	return Rect{min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)}
}

func rectOf(o pdffile.Object) Rect {
	if n := o.Numbers(); len(n) >= 4 {
		return spanning(n[0], n[1], n[2], n[3])
	}
	return Rect{}
}

// Width returns how wide r is.
func (r Rect) Width() float64 { return r.Right - r.Left }

// Height returns how high r is.
func (r Rect) Height() float64 { return r.Top - r.Bottom }

// Union returns the rectangle around both.
func (r Rect) Union(s Rect) Rect {
	return Rect{min(r.Left, s.Left), min(r.Bottom, s.Bottom), max(r.Right, s.Right), max(r.Top, s.Top)}
}

func (r Rect) intersect(s Rect) Rect {
	return Rect{max(r.Left, s.Left), max(r.Bottom, s.Bottom), min(r.Right, s.Right), min(r.Top, s.Top)}
}

func (r Rect) empty() bool { return r.Width() < 1 || r.Height() < 1 }

func (r Rect) middle() float64 { return (r.Bottom + r.Top) / 2 }

// SharesLine reports whether the lower of the two has its middle within the other's height.
func (r Rect) SharesLine(s Rect) bool {
	return math.Abs(r.middle()-s.middle()) <= max(r.Height(), s.Height())/2
}

func (r Rect) array() types.Array { return types.NewNumberArray(r.Left, r.Bottom, r.Right, r.Top) }

// Page is the visible part of a page in the file's own coordinates, and how far it is turned clockwise.
type Page struct {
	Box      Rect
	Rotation int
}

// Size returns the page's width and height as it is displayed.
func (p Page) Size() (width, height float64) {
	if p.Rotation%180 != 0 {
		return p.Box.Height(), p.Box.Width()
	}
	return p.Box.Width(), p.Box.Height()
}

// Displayed returns where a rectangle of the file shows, from the bottom left of the page as it is displayed.
func (p Page) Displayed(r Rect) Rect {
	r = Rect{r.Left - p.Box.Left, r.Bottom - p.Box.Bottom, r.Right - p.Box.Left, r.Top - p.Box.Bottom}
	return turn(r, p.Box.Width(), p.Box.Height(), p.Rotation)
}

// stored is the inverse of Displayed.
func (p Page) stored(r Rect) Rect {
	width, height := p.Size()
	r = turn(r, width, height, quarterTurn(-p.Rotation))
	return Rect{r.Left + p.Box.Left, r.Bottom + p.Box.Bottom, r.Right + p.Box.Left, r.Top + p.Box.Bottom}
}

// turn returns where r is once its sheet has turned clockwise.
func turn(r Rect, width, height float64, degrees int) Rect {
	for range degrees / 90 {
		r, width, height = spanning(r.Bottom, width-r.Left, r.Top, width-r.Right), height, width
	}
	return r
}

func quarterTurn(degrees int) int { return (degrees/90%4 + 4) % 4 * 90 }

type page struct {
	Page

	number int
	object pdffile.Object
}

// maxDepth ends a walk up or down a tree that loops.
const maxDepth = 64

// inherited returns the value of a key in a page or a field, or in the nearest ancestor that has it.
func inherited(o pdffile.Object, key string) pdffile.Object {
	for range maxDepth {
		if o.Get(key).Exists() || !o.Exists() {
			break
		}
		o = o.Get("Parent")
	}
	return o.Get(key)
}

// readPages enters each list of kids once, since one that is reached twice at every level would take for ever.
func (f *Form) readPages(node pdffile.Object, depth int, entered map[int]bool) {
	if depth > maxDepth || len(f.pages) > MaxPages || !node.IsDict() {
		return
	}
	if kids := node.Get("Kids"); kids.Exists() {
		if id := cmp.Or(kids.ID(), node.ID()); id != 0 {
			if entered[id] {
				return
			}
			entered[id] = true
		}
		for _, kid := range kids.Items() {
			f.readPages(kid, depth+1, entered)
		}
		return
	}
	letter := Rect{0, 0, 612, 792}
	box := cmp.Or(rectOf(inherited(node, "MediaBox")), letter)
	if crop := rectOf(inherited(node, "CropBox")).intersect(box); !crop.empty() {
		box = crop
	}
	f.pages = append(f.pages, &page{Page{box, quarterTurn(inherited(node, "Rotate").Int())}, len(f.pages) + 1, node})
}
