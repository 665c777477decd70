package typeset

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/image/font/sfnt"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdffile"
)

// Embed adds the glyphs that were loaded to a file, and returns the font's dictionary.
func (f *Font) Embed(file *pdffile.File) types.Dict {
	const symbolic, perEm = 4, 1000
	program := trueType(f.glyphs)
	name := f.subsetName(program)
	var widths types.Array
	for _, g := range f.glyphs {
		widths = append(widths, types.Float(float64(g.advance)*perEm/em))
	}
	descriptor := file.Add(types.Dict{
		"Type": types.Name("FontDescriptor"), "FontName": name, "Flags": types.Integer(symbolic),
		"FontBBox": types.NewIntegerArray(-perEm/2, -perEm/2, 2*perEm, 3*perEm/2), "ItalicAngle": types.Integer(0),
		"Ascent": types.Integer(Ascent * perEm), "Descent": types.Integer(-Descent * perEm), "CapHeight": types.Integer(700), "StemV": types.Integer(80),
		"FontFile2": file.AddStream(types.Dict{"Length1": types.Integer(len(program))}, program),
	})
	glyphs := file.Add(types.Dict{
		"Type": types.Name("Font"), "Subtype": types.Name("CIDFontType2"), "BaseFont": name, "FontDescriptor": descriptor,
		"CIDSystemInfo": types.Dict{"Registry": pdffile.Text("Adobe"), "Ordering": pdffile.Text("Identity"), "Supplement": types.Integer(0)},
		"CIDToGIDMap":   types.Name("Identity"), "W": types.Array{types.Integer(0), widths},
	})
	return types.Dict{
		"Type": types.Name("Font"), "Subtype": types.Name("Type0"), "BaseFont": name, "Encoding": types.Name("Identity-H"),
		"DescendantFonts": types.Array{glyphs}, "ToUnicode": file.AddStream(types.Dict{}, f.toUnicode()),
	}
}

// subsetName has a tag from the glyphs, because viewers take two fonts of one name to be the same.
func (f *Font) subsetName(program []byte) types.Name {
	sum := sha256.Sum256(program)
	tag := sum[:6]
	for i := range tag {
		tag[i] = 'A' + tag[i]%26
	}
	name, _ := f.faces[0].Name(&f.buffer, sfnt.NameIDPostScript) // the built-in faces have one
	return types.Name(string(tag) + "+" + name)
}

// toUnicode lets the text be searched and copied.
func (f *Font) toUnicode() []byte {
	const perSection = 100
	out := []byte("/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n" +
		"/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def /CMapName /Adobe-Identity-UCS def /CMapType 2 def\n" +
		"1 begincodespacerange <0000> <ffff> endcodespacerange\n")
	for section := range slices.Chunk(f.glyphs[1:], perSection) {
		out = fmt.Appendf(out, "%d beginbfchar\n", len(section))
		for _, g := range section {
			out = fmt.Appendf(out, "<%04x> <", f.ids[g.char])
			for _, unit := range utf16.AppendRune(nil, g.char) {
				out = fmt.Appendf(out, "%04x", unit)
			}
			out = append(out, ">\n"...)
		}
		out = append(out, "endbfchar\n"...)
	}
	return append(out, "endcmap CMapName currentdict /CMap defineresource pop end end\n"...)
}
