package pdfengine

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
)

func inspect(t *testing.T, pdf []byte) Inspection {
	t.Helper()
	found, _, err := shared.Inspect(t.Context(), pdf, View{})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func wantLabels(t *testing.T, pdf []byte, want ...string) {
	t.Helper()
	var got []string
	for _, f := range inspect(t, pdf).Outline.Fields {
		for _, option := range f.Options {
			f.Label += fmt.Sprintf(" [%s=%s]", option.Value, option.Label)
		}
		got = append(got, strings.TrimSpace(f.Label+" "+f.Group))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
}

func TestLabelsComeFromThePageInReadingOrder(t *testing.T) {
	t.Parallel()
	wantLabels(t, pdftest.Registration("Acme"),
		"Company name", "Contact person", "Address", "Country [CA=Canada] [MX=Mexico] [US=United States]", "Payment terms [30=30 days] [60=60 days]",
		"Tax number", "We accept the supplier code of conduct", "Signature", "Date")

	at, widget := pdftest.At, pdftest.Widget
	wantLabels(t, onePage(pdftest.Page{
		Content: at(72, 720, "Your first name") + at(272, 720, "Last name") + at(72, 680, "Spouse's first name") + at(272, 680, "Last name") +
			at(72, 620, "Wages, from box 1 . . . . . . . . . . .") + at(420, 620, "1a") + at(72, 580, "Are you blind?") + at(216, 580, "Yes"),
		Annotations: []string{
			widget("e", 440, 616, 80, 16, "/FT /Tx"), widget("d", 270, 660, 190, 16, "/FT /Tx"), widget("c", 70, 660, 200, 16, "/FT /Tx"),
			widget("b", 270, 700, 190, 16, "/FT /Tx"), widget("Text1", 70, 700, 200, 16, "/FT /Tx /TU (Text1)"),
			widget("f", 200, 578, 12, 12, "/FT /Btn"), widget("g", 72, 500, 80, 16, "/FT /Tx /TU (From its tooltip)"),
			widget("Spouse", 72, 540, 80, 16, "/FT /Tx /TU (Spouse)"),
		},
	}), "Your first name", "Last name (after: Your first name)", "Spouse's first name", "Last name (after: Spouse's first name)",
		"Wages, from box 1 1a", "Are you blind? Yes", "Spouse", "From its tooltip")
}

func hybrid(catalog string) []byte {
	const template = `<template><subform name="form"><subform><field name="f1"><assist><speak>1a. Wages for the I R S.</speak></assist></field>
		<field name="c1"><assist><toolTip>Single</toolTip></assist></field><field name="c1"><caption><value><text>Married</text></value></caption></field>
		</subform></subform></template>`
	return pdftest.File{
		Objects: []string{pdftest.Stream("", template), pdftest.Stream("/Subtype /Form /BBox [0 0 12 12]", "")},
		Form:    "/XFA [(template) 4 0 R]", Catalog: "/Perms << /UR3 << >> >> " + catalog,
		Pages: []pdftest.Page{{Annotations: []string{
			pdftest.Widget("form[0].#subform[0].f1[0]", 72, 700, 100, 16, "/FT /Tx"),
			pdftest.Widget("form[0].#subform[0].c1[0]", 72, 650, 12, 12, "/FT /Btn /AP << /N << /1 5 0 R >> >>"),
			pdftest.Widget("form[0].#subform[0].c1[1]", 72, 600, 12, 12, "/FT /Btn /AP << /N << /2 5 0 R >> >>"),
		}}},
	}.Bytes()
}

func TestAHybridLosesItsXFAAndKeepsItsLabels(t *testing.T) {
	t.Parallel()
	before := hybrid("")
	after := fill(t, before, set("form[0].#subform[0].f1[0]", "12")).pdf
	for _, pdf := range [][]byte{before, after} {
		wantLabels(t, pdf, "1a. Wages for the IRS", "Single c1", "Married c1")
	}
	if live := popplertest.Of(t, after).Sound().Through("--qdf"); !inspect(t, before).Outline.XFA || bytes.Contains(live, []byte("/XFA")) || bytes.Contains(live, []byte("/UR3")) {
		t.Error("the XFA form or the usage rights are still there, or were never noticed")
	}
}

func TestADamagedFileIsRebuiltAndFilled(t *testing.T) {
	t.Parallel()
	whole := pdftest.Registration("Acme")
	for name, tc := range map[string]struct {
		pdf     []byte
		rebuilt bool
	}{
		"shifted offsets": {bytes.Replace(whole, []byte("2 0 obj"), []byte("% a comment that a script has put in\n2 0 obj"), 1), true},
		"junk before":     {append([]byte("HTTP/1.1 200 OK\r\n\r\n"), whole...), true},
		"junk after":      {slices.Concat(whole, make([]byte, 3000), []byte("<html></html>")), false},
	} {
		found := inspect(t, tc.pdf)
		if found.Repaired != nil {
			tc.pdf = found.Repaired
		}
		if text := fill(t, tc.pdf, set("f1", "Ida Brandt")).page(t).Text(); !strings.Contains(text, "Ida Brandt") || (found.Repaired != nil) != tc.rebuilt {
			t.Errorf("%s: rebuilt %t, and shows %q", name, found.Repaired != nil, text)
		}
	}
}

func TestAFileThatCannotBeFilledSaysWhy(t *testing.T) {
	t.Parallel()
	whole := pdftest.Registration("Acme")
	updated, signed := fill(t, whole, set("f1", "x")).pdf, sign(t, whole, acroform.Place{Field: "f9"})
	var choices []string
	for i := range 100 {
		choices = append(choices, pdftest.Widget(fmt.Sprint(i), 72, 7*i, 99, 6, "/FT /Ch /TU (Pick) /Opt 4 0 R"))
	}
	loop := pdftest.File{Objects: []string{"<< /Type /Pages /Count 1 /Kids [4 0 R 4 0 R] >>"}, Pages: []pdftest.Page{{}}}.Bytes()
	for name, tc := range map[string]struct {
		pdf  []byte
		want error
	}{
		"empty":              {nil, ErrNotPDF},
		"a picture":          {[]byte("\x89PNG\r\n"), ErrNotPDF},
		"nearly whole":       {whole[:len(whole)-30], ErrTruncated},
		"cut in an update":   {updated[:len(updated)-200], ErrTruncated},
		"only its ends":      {[]byte("%PDF-1.7\n%%EOF"), ErrCorrupt},
		"a password":         {pdftest.Locked(), ErrEncrypted},
		"dynamic XFA":        {hybrid("/NeedsRendering true"), ErrOnlyXFA},
		"XFA with no fields": {pdftest.File{Form: "/XFA []", Pages: []pdftest.Page{{}}}.Bytes(), ErrOnlyXFA},
		"too many pages":     {bytes.Replace(whole, []byte("/Count 1"), []byte("/Count 501"), 1), ErrTooManyPages},
		"shared options": {pdftest.File{
			Objects: []string{"[" + strings.Repeat("(a)", 3000) + "]"}, Pages: []pdftest.Page{{Annotations: choices}},
		}.Bytes(), ErrTooLarge},
		"pages in a loop":    {bytes.Replace(loop, []byte("/Kids [6 0 R"), []byte("/Kids [4 0 R"), 1), ErrCorrupt},
		"signed and shifted": {append([]byte("junk\n"), signed...), ErrSignedAndDamaged},
	} {
		if _, _, err := shared.Inspect(t.Context(), tc.pdf, View{}); !errors.Is(err, tc.want) {
			t.Errorf("%s: error %v, want %v", name, err, tc.want)
		}
	}
}

func TestAPictureShowsTheEditAndKeepsToItsSize(t *testing.T) {
	t.Parallel()
	pdf := pdftest.File{Pages: []pdftest.Page{{Annotations: []string{pdftest.Widget("a", 0, 772, 100, 20, "/FT /Tx /MK << /BG [1 0 0] >>")}}, {Entries: "/MediaBox [0 0 14400 7200]"}}}.Bytes()
	_, sight, err := shared.Edit(t.Context(), pdf, Edit{Changes: []acroform.Change{set("a", "x")}}, View{Draw: []int{1, 2}, DPI: 72, MaxSide: 1000})
	if err != nil {
		t.Fatal(err)
	}
	first, second := must(png.Decode(bytes.NewReader(sight.Pictures[0].PNG))), must(png.Decode(bytes.NewReader(sight.Pictures[1].PNG)))
	if got := fmt.Sprint(first.Bounds(), first.At(90, 10), first.At(300, 300), second.Bounds()); got != "(0,0)-(612,792) {255 0 0 255} {255 255 255 255} (0,0)-(1000,500)" {
		t.Errorf("got %s", got)
	}
}

func TestObjectsPastTheMemoryLimitCostOneChild(t *testing.T) {
	t.Parallel()
	p := newPool(t)
	p.memory = 32 << 20
	// PDFium never reads an object that nothing refers to, and pdfcpu reads them all.
	bomb := pdftest.File{Pages: []pdftest.Page{{}}, Objects: slices.Repeat([]string{"[" + strings.Repeat("<</a 1>>", 1000) + "]"}, 300)}.Bytes()
	if _, _, err := p.Inspect(t.Context(), bomb, View{}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("error %v, want %v", err, ErrTooLarge)
	}
}
