// Package acroform lists a PDF's fields with their labels, fills them, and adds text and signatures.
//
// It draws every value itself, in an embedded font, so that each viewer shows the same and no
// script or encoding of the form's own can garble it. It parses what strangers send, so the server
// uses only its types, and leaves its functions to pdfengine's child processes.
package acroform

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
)

// MaxPages is the most pages that a form may have.
const MaxPages = 500

// Form is a PDF, which need not have fields.
type Form struct {
	file   *pdffile.File
	pages  []*page
	fields []*field // in reading order
	byName map[string]*field
	rules  rules

	library *typeset.Library
	fonts   map[typeset.Style]*font
}

// font is one that is in use. Its dictionary is filled in last, when its glyphs are known.
type font struct {
	*typeset.Font

	dict types.Dict
	ref  types.IndirectRef
}

// Read parses a PDF. What is drawn on it takes its glyphs from library.
func Read(pdf []byte, library *typeset.Library) (*Form, error) {
	file, err := pdffile.Read(pdf)
	if err != nil {
		return nil, err
	}
	f := &Form{file: file, byName: map[string]*field{}, library: library, fonts: map[typeset.Style]*font{}}
	if f.readPages(file.Catalog().Get("Pages"), 0, map[int]bool{}); len(f.pages) == 0 {
		return nil, errors.New("the PDF has no pages")
	}
	f.readFields()
	f.readRules()
	return f, nil
}

func (f *Form) root() pdffile.Object { return f.file.Catalog().Get("AcroForm") }

// Pages returns the pages.
func (f *Form) Pages() (pages []Page) {
	for _, p := range f.pages {
		pages = append(pages, p.Page)
	}
	return pages
}

// Traits are what is worth knowing of a form before it is filled.
type Traits struct {
	// XFA says that it has an XFA form beside its fields, and OnlyXFA that it is nothing without one.
	XFA, OnlyXFA bool
	Signed       bool
	// Scripts says that fields calculate or format themselves, in a viewer that runs JavaScript.
	Scripts bool
	// NoFilling and NoText say why fields cannot be filled and why text cannot be added, if so.
	NoFilling, NoText string
}

// Traits returns the form's traits.
func (f *Form) Traits() Traits {
	t := Traits{XFA: f.root().Get("XFA").Exists(), Signed: f.rules.signed}
	t.OnlyXFA = t.XFA && (f.file.Catalog().Get("NeedsRendering").True() || len(f.fields) == 0)
	t.Scripts = slices.ContainsFunc(f.fields, func(fd *field) bool {
		return fd.get("AA").Get("C").Exists() || fd.get("AA").Get("F").Exists()
	})
	if err := f.mayFill(); err != nil {
		t.NoFilling = err.Error()
	}
	if err := f.mayAddText(); err != nil {
		t.NoText = err.Error()
	}
	return t
}

func (f *Form) font(style typeset.Style) *font {
	if f.fonts[style] == nil {
		dict := types.Dict{}
		f.fonts[style] = &font{f.library.Font(style), dict, f.file.Add(dict)}
	}
	return f.fonts[style]
}

// Update returns the bytes that, appended to the file, make all that was done to f. Call it once.
func (f *Form) Update() ([]byte, error) {
	for _, style := range slices.Sorted(maps.Keys(f.fonts)) {
		maps.Copy(f.fonts[style].dict, f.fonts[style].Embed(f.file))
	}
	return f.file.Update()
}

// Settle removes whatever would make one viewer show something else than another. Call it before the first change.
func (f *Form) Settle() {
	if f.rules.signed {
		return // none of this is a change that a signature allows
	}
	// Any change breaks the grant of usage rights, and Adobe Reader then warns and disables the form.
	f.file.Catalog().Set("Perms", nil)
	root := f.root()
	if !root.IsDict() {
		return
	}
	if root.Get("XFA").Exists() {
		// Acrobat would show the XFA form's data. Its labels go on as tooltips.
		spoken := f.spokenLabels()
		for _, fd := range f.fields {
			if label := cmp.Or(fd.tooltip(), spoken[fd.name]); label != fd.tooltip() {
				fd.set("TU", pdffile.Text(label))
			}
		}
		root.Set("XFA", nil)
	}
	// With NeedAppearances, viewers draw over our text in the form's font, which may lack its letters.
	stale := root.Get("NeedAppearances").True()
	root.Set("NeedAppearances", nil)
	for _, fd := range f.fields {
		if stale || !fd.widgets[0].object.Get("AP").Exists() && fd.value() != nil {
			f.redraw(fd)
		}
	}
}
