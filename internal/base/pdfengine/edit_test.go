package pdfengine

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/go-fonts/liberation/liberationsansregular"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
)

func set(name string, value ...string) acroform.Change {
	return acroform.Change{Place: acroform.Place{Field: name}, Value: value}
}

func write(x, y float64, text string) acroform.Change {
	return acroform.Change{Place: acroform.Place{Page: 1, X: x, Y: y}, Value: []string{text}}
}

func form(widgets ...string) []byte {
	return pdftest.File{Form: "/DA (/Helv 10 Tf 0 g)", Pages: []pdftest.Page{{Annotations: widgets}}}.Bytes()
}

// filled is a file after an edit.
type filled struct {
	Edited

	pdf []byte
}

func fill(t *testing.T, pdf []byte, changes ...acroform.Change) filled {
	t.Helper()
	done, _, err := shared.Edit(t.Context(), pdf, Edit{Changes: changes}, View{})
	if err != nil || len(done.Problems) > 0 {
		t.Fatalf("error %v, problems %v", err, done.Problems)
	}
	return filled{done, slices.Concat(pdf, done.Update)}
}

func (f filled) field(name string) acroform.Field {
	return f.Fields[slices.IndexFunc(f.Fields, func(f acroform.Field) bool { return f.Name == name })]
}

func (f filled) page(t *testing.T) popplertest.Page {
	t.Helper()
	return popplertest.Of(t, f.pdf).Sound().Page(1)
}

func wantProblem(t *testing.T, pdf []byte, edit Edit, want string) {
	t.Helper()
	done, _, err := shared.Edit(t.Context(), pdf, edit, View{})
	if err != nil || done.Update != nil || !strings.Contains(fmt.Sprint(done.Problems), want) {
		t.Errorf("%+v: error %v, problems %v, want %q", edit, err, done.Problems, want)
	}
}

var description = strings.Repeat("The ladder slipped on a wet floor. ", 7) + "Done."

func TestEachValueShowsInItsBox(t *testing.T) {
	t.Parallel()
	const options = "/FT /Ch /Opt [[(a) (Alder)] [(b) (Birch)] [(c) (Cedar)] [(d) (Damson)] [(e) (Elm)]] "
	cases := []struct {
		name, entries string
		height        int
		value         []string
		stored, shown string
	}{
		{name: "plain", value: []string{`Ida (Brandt) \ €5`}},
		{name: "polish", value: []string{"Łucja Żak"}},
		{name: "cyrillic", value: []string{"Олена Коваль"}},
		{name: "greek", value: []string{"Νίκος Ψάλτης"}},
		{name: "decomposed", value: []string{"Nguye\u0302\u0303n"}, stored: "Nguyễn"},
		{name: "swapped encoding", entries: "/FT /Tx /DA (/Odd 10 Tf 0 g)", value: []string{"XYLO LTD"}},
		{name: "too tall", entries: "/FT /Tx /DA (/Cour 30 Tf 0 g) /Q 2 /MK << /BC [1 0 0] >>", value: []string{"Égypte"}},
		{name: "shrunk", entries: "/FT /Tx /DA (/TiRo 0 Tf 0 g)", value: []string{description[:90]}},
		{name: "wrapped", entries: "/FT /Tx /Ff 4096", height: 80, value: []string{description}},
		{name: "wrapped and shrunk", entries: "/FT /Tx /Ff 4096 /DA (/Helv 0 Tf)", height: 32, value: []string{description}},
		{name: "lines", entries: "/FT /Tx /Ff 4096", height: 30, value: []string{"one\r\ntwo"}, stored: "one\ntwo", shown: "one two"},
		{name: "comb", entries: "/FT /Tx /Ff 16777216 /MaxLen 5", value: []string{"1234"}, shown: "1 2 3 4"},
		{name: "cleared", entries: "/FT /Tx /V (old)"},
		{name: "dropdown", entries: options + "/Ff 131072", value: []string{"birch"}, stored: "b", shown: "Birch"},
		{name: "editable", entries: options + "/Ff 393216", value: []string{"Oak"}},
		{name: "scrolled", entries: options, height: 26, value: []string{"e"}, shown: "Damson Elm"},
		{name: "far apart", entries: options + "/Ff 2097152", height: 26, value: []string{"Elm", "a"}, stored: "ae", shown: "Alder Elm"},
	}
	var widgets []string
	var changes []acroform.Change
	y := 20
	for _, tc := range cases {
		if tc.entries == "" {
			tc.entries = "/FT /Tx"
		}
		widgets, changes = append(widgets, pdftest.Widget(tc.name, 72, y, 260, max(tc.height, 16), tc.entries)), append(changes, set(tc.name, tc.value...))
		y += max(tc.height, 16) + 12
	}
	got := fill(t, pdftest.File{
		Form:  "/NeedAppearances true /DA (/Helv 10 Tf 0 g) /DR << /Font << /Odd << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [88 /Y /X] >> >> >> >>",
		Pages: []pdftest.Page{{Annotations: append(widgets, pdftest.Widget("untouched", 400, 700, 100, 16, "/FT /Tx /V (kept)"))}},
	}.Bytes(), changes...)
	page := got.page(t)
	for _, tc := range cases {
		if tc.stored == "" {
			tc.stored = strings.Join(tc.value, "")
		}
		if tc.shown == "" {
			tc.shown = strings.TrimSpace(tc.stored)
		}
		f := got.field(tc.name)
		if stored, shown := strings.Join(f.Value, ""), page.Within(f.Rect); stored != tc.stored || shown != tc.shown || (page.Ink(f.Rect) > 0) != (tc.shown != "") {
			t.Errorf("%s: it holds %q and shows %q with %d of ink, want %q and %q", tc.name, stored, shown, page.Ink(f.Rect), tc.stored, tc.shown)
		}
	}
	if shown := page.Within(got.field("untouched").Rect); shown != "kept" {
		t.Errorf("a value that was left to the viewer shows as %q", shown)
	}
	if len(got.Update) > 40_000 {
		t.Errorf("the update has %d bytes, so its fonts are not subsets", len(got.Update))
	}
}

func TestButtonsUseTheirOwnStates(t *testing.T) {
	t.Parallel()
	button := func(x int, state string) string {
		return fmt.Sprintf("<< /Subtype /Widget /Parent 5 0 R /Rect [%d 500 %d 512] /AP << /N << /%s 4 0 R >> >> >>", x, x+12, state)
	}
	pdf := pdftest.File{
		Objects: []string{
			pdftest.Stream("/Subtype /Form /BBox [0 0 12 12]", "3 3 6 6 re f"),
			"<< /FT /Btn /Ff 49152 /T (tree) /Opt [(Alder) (Birch)] /Kids [6 0 R 7 0 R] >>", button(72, "0"), button(100, "1"),
		},
		Fields: "5 0 R",
		Pages: []pdftest.Page{{Widgets: "6 0 R 7 0 R", Annotations: []string{
			pdftest.Widget("numbered", 72, 700, 12, 12, "/FT /Btn /AP << /N << /1 4 0 R >> >>"),
			pdftest.Widget("spaced", 72, 650, 12, 12, "/FT /Btn /AP << /N << /#20APT#20 4 0 R >> >>"),
			pdftest.Widget("undrawn", 72, 600, 12, 12, "/FT /Btn"),
		}}},
	}.Bytes()
	boxes := []string{"numbered", "spaced", "undrawn"}
	on := fill(t, pdf, set(boxes[0], "true"), set(boxes[1], "true"), set(boxes[2], "Yes"), set("tree", "Birch"))
	off := fill(t, on.pdf, set(boxes[0], "false"), set(boxes[1]), set(boxes[2], "Off"), set("tree", "Alder"))
	onPage, offPage := on.page(t), off.page(t)
	for _, name := range boxes {
		if f := on.field(name); f.Value == nil || onPage.Ink(f.Rect) == 0 || off.field(name).Value != nil || offPage.Ink(f.Rect) > 0 {
			t.Errorf("%s: on is %v with %d of ink, off is %v with %d", name, f.Value, onPage.Ink(f.Rect), off.field(name).Value, offPage.Ink(f.Rect))
		}
	}
	birch := acroform.Rect{Left: 100, Bottom: 500, Right: 112, Top: 512}
	if on.field("tree").Value[0] != "Birch" || onPage.Ink(birch) == 0 || off.field("tree").Value[0] != "Alder" || offPage.Ink(birch) > 0 {
		t.Errorf("the radio is %v and then %v", on.field("tree").Value, off.field("tree").Value)
	}
}

func TestWhatCannotShowIsRefused(t *testing.T) {
	t.Parallel()
	pdf := form(
		pdftest.Widget("line", 72, 700, 80, 16, "/FT /Tx"), pdftest.Widget("auto", 72, 680, 80, 16, "/FT /Tx /DA (/Helv 0 Tf) /Ff 4096"),
		pdftest.Widget("short", 72, 660, 80, 16, "/FT /Tx /MaxLen 3"), pdftest.Widget("fixed", 72, 640, 80, 16, "/FT /Tx /Ff 1"),
		pdftest.Widget("pin", 72, 620, 80, 16, "/FT /Tx /Ff 8192"), pdftest.Widget("box", 72, 600, 12, 12, "/FT /Btn"),
		pdftest.Widget("menu", 72, 580, 80, 16, "/FT /Ch /Ff 131072 /Opt [(A) (B)]"), pdftest.Widget("sign", 72, 540, 80, 30, "/FT /Sig"),
		"/Subtype /Widget /FT /Tx /T (unseen) /F 2", pdftest.Widget("slit", 72, 500, 80, 2, "/FT /Tx"),
	)
	for want, change := range map[string]acroform.Change{
		"'王', '小', '雨' cannot be drawn": set("line", "王小雨"),
		"right to left":                 set("line", "שלום"),
		"join their letters":            write(72, 72, "नमस्ते"),
		`'\x00'`:                        set("line", "a\x00b"),
		"room for about 14 of its 30":   set("line", strings.Repeat("0", 30)),
		"at 4 points":                   set("auto", description),
		"line break":                    set("line", "a\nb"),
		"at most 3 characters":          set("short", "four"),
		"read-only":                     set("fixed", "x"),
		"password":                      set("pin", "1234"),
		"hidden":                        set("unseen", "x"),
		"too low":                       set("slit", "x"),
		"true or false":                 set("box", "perhaps"),
		`options: "A", "B"`:             set("menu", "C"),
		"one value":                     set("menu", "A", "B"),
		"only a person":                 set("sign", "Ida"),
		"is off page 1":                 write(9999, 72, "x"),
		"would run off page 1":          write(600, 72, "a long way"),
		"no page 2":                     {Place: acroform.Place{Page: 2}, Value: []string{"x"}},
	} {
		wantProblem(t, pdf, Edit{Changes: []acroform.Change{change}}, want)
	}
}

func TestTextLandsWhereThePictureShowsIt(t *testing.T) {
	t.Parallel()
	for _, rotation := range []int{0, 90, 180, 270} {
		t.Run(fmt.Sprint(rotation), func(t *testing.T) {
			t.Parallel()
			width, height := 120, 20
			if rotation%180 != 0 {
				width, height = height, width
			}
			pdf := pdftest.File{Form: "/DA (/Helv 10 Tf 0 g)", Pages: []pdftest.Page{{
				Entries: fmt.Sprintf("/MediaBox [-50 30 400 500] /CropBox [20 40 380 480] /Rotate %d", rotation), Content: pdftest.At(60, 400, "Printed"),
				Annotations: []string{pdftest.Widget("unit", 200, 200, width, height, fmt.Sprintf("/FT /Tx /MK << /R %d >>", rotation))},
			}}}.Bytes()
			got := fill(t, pdf, set("unit", "Unit 4B"), write(30, 20, "€ 12"))
			page, box := got.page(t), got.field("unit").Rect
			leftHalf := acroform.Rect{Left: box.Left, Bottom: box.Bottom, Right: box.Left + 60, Top: box.Top}
			if box.Width() != 120 || page.Within(leftHalf) != "Unit 4B" || page.Within(acroform.Rect{Left: 30, Bottom: 18, Right: 50, Top: 29}) != "€ 12" {
				t.Errorf("the field is at %v, and the page has %v", box, page.Words)
			}
			sight, err := shared.Look(t.Context(), pdf, View{Read: []int{1}})
			if err != nil || len(sight.Printed[1]) != 1 || page.Within(sight.Printed[1][0].Rect) != "Printed" {
				t.Errorf("the printed text is %v (%v), and poppler has %v", sight.Printed, err, page.Words)
			}
		})
	}
}

func TestAFileStaysAsItWasSaved(t *testing.T) {
	t.Parallel()
	plain := popplertest.Of(t, pdftest.Registration("Acme"))
	for name, options := range map[string]string{
		"object streams": "--object-streams=generate",
		"linearized":     "--linearize",
		"RC4, 40 bits":   "--encrypt  owner 40 --",
		"RC4, 128 bits":  "--encrypt  owner 128 --use-aes=n --",
		"AES-128":        "--object-streams=generate --encrypt  owner 128 --use-aes=y --modify=annotate --",
		"AES-256":        "--encrypt  owner 256 --modify=annotate --",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := fill(t, plain.Through(strings.Split(options, " ")...), set("f1", "Żak & Co"), set("f5", "Canada"), write(72, 72, "Noted"))
			signed := sign(t, got.pdf, acroform.Place{Field: "f9"})
			checked := popplertest.Of(t, signed).Sound()
			if text := checked.Page(1).Text(); !strings.Contains(text, "Żak & Co Canada") || !strings.Contains(text, "Noted") || got.field("f1").Value[0] != "Żak & Co" {
				t.Errorf("it holds %q and shows %q", got.field("f1").Value, text)
			}
			wantSignatures(t, signed, "whole")
			if encrypted := strings.Contains(options, "encrypt"); encrypted == bytes.Contains(signed, []byte("Tj ET\nQ EMC")) {
				t.Errorf("the file is encrypted: %t, and so should its update be", encrypted)
			}
		})
	}
	onlyFilling := plain.Through("--encrypt", "", "owner", "256", "--modify=form", "--")
	fill(t, onlyFilling, set("f1", "Ida"))
	wantProblem(t, onlyFilling, Edit{Changes: []acroform.Change{write(72, 72, "x")}}, "does not permit adding text")
	wantProblem(t, plain.Through("--encrypt", "", "owner", "256", "--modify=none", "--"), Edit{Changes: []acroform.Change{set("f1", "x")}}, "does not permit filling")
}

// The font that is added is a built-in one whose character map gives 王 the glyph of a Latin letter.
func TestAnOperatorsFontFillsTheGaps(t *testing.T) {
	t.Parallel()
	cmap := []byte{
		0, 0, 0, 1, 0, 3, 0, 1, 0, 0, 0, 12, // one table, for Unicode
		0, 6, 0, 12, 0, 0, 0x73, 0x8b, 0, 1, 0, 58, // one character
	}
	font := slices.Clone(liberationsansregular.TTF)
	_, entry, _ := bytes.Cut(font, []byte("cmap"))
	copy(font[binary.BigEndian.Uint32(entry[4:]):], cmap)
	path := filepath.Join(t.TempDir(), "han.ttf")
	if err := os.WriteFile(path, font, 0o600); err != nil {
		t.Fatal(err)
	}
	pool := New(path)
	defer pool.Close()
	pdf := form(pdftest.Widget("name", 72, 700, 80, 16, "/FT /Tx"))
	done, _, err := pool.Edit(t.Context(), pdf, Edit{Changes: []acroform.Change{set("name", "王")}}, View{})
	if err != nil || len(done.Problems) > 0 {
		t.Fatal(err, done.Problems)
	}
	if page := (filled{pdf: slices.Concat(pdf, done.Update)}).page(t); page.Text() != "王" || page.Ink(done.Fields[0].Rect) == 0 {
		t.Errorf("it shows %q with %d of ink", page.Text(), page.Ink(done.Fields[0].Rect))
	}
}
