package pdfengine

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
)

func onePage(page pdftest.Page) []byte { return pdftest.File{Pages: []pdftest.Page{page}}.Bytes() }

func TestText(t *testing.T) {
	t.Parallel()
	at := pdftest.At
	const field = "/Subtype /Widget "
	for name, tc := range map[string]struct {
		pdf  []byte
		want []string
	}{
		"page by page": {pdftest.New("Café (open)\n€ 12", "", "End"), []string{"Café (open)\n€ 12", "", "End"}},
		"hyphenation":  {pdftest.New("the infor-\nmation"), []string{"the information"}},
		"columns, with the footer drawn first and the title last": {
			onePage(pdftest.Page{Content: at(330, 40, "Footer") + at(72, 700, "left one\nleft two") + at(320, 700, "right one\nright two") +
				at(72, 750, "A title that is long enough to reach across both of the columns")}),
			[]string{"A title that is long enough to reach across both of the columns\nleft one\nleft two\nright one\nright two\nFooter"},
		},
		"a table": {
			onePage(pdftest.Page{Content: at(72, 700, "Item") + at(300, 700, "Price") + at(72, 680, "Tea") + at(300, 680, "4")}),
			[]string{"Item Price\nTea 4"},
		},
		"drawn from the bottom up": {
			onePage(pdftest.Page{Content: at(72, 672, "three") + at(72, 686, "two") + at(72, 700, "one")}),
			[]string{"one\ntwo\nthree"},
		},
		"scanned upside down and turned": {
			onePage(pdftest.Page{Entries: "/Rotate 180", Content: "-1 0 0 -1 612 792 cm " + at(72, 700, "one\ntwo")}),
			[]string{"one\ntwo"},
		},
		"a filled form": {
			onePage(pdftest.Page{Content: at(72, 700, "Application"), Annotations: []string{
				field + "/FT /Tx /T (f1) /TU (Full name) /V (Ida Brandt)",
				field + "/FT /Tx /T (city) /V <FEFF041A043804570432>",
				field + "/FT /Tx /T (empty)",
				field + "/FT /Tx /T (pin) /Ff 8192 /V (1234)",
				field + "/FT /Tx /T (hidden) /F 2 /V (unseen)",
				field + "/FT /Btn /T (agrees) /V /Yes /AS /Yes /AP << /N << /Yes 3 0 R >> >>",
				field + "/FT /Btn /T (objects) /V /Off /AS /Off /AP << /N << /Yes 3 0 R >> >>",
				field + "/FT /Ch /T (days) /Ff 2097152 /Opt [[(1) (Mon)] [(2) (Tue)] [(3) (Wed)]] /V [(1) (3)]",
				field + "/FT /Ch /T (title) /Ff 393216 /Opt [(Ms)] /V (Dr)",
				"/Subtype /FreeText /Contents (Typed on top)",
			}}),
			[]string{"Application\nFull name: Ida Brandt\ncity: Київ\nagrees: Yes\ndays: Mon, Wed\ntitle: Dr\nTyped on top"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := shared.Text(t.Context(), tc.pdf, 1000)
			if err != nil || got.Partial || !slices.Equal(got.Pages, tc.want) {
				t.Errorf("got %#v, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestTextSaysWhenSomeIsMissing(t *testing.T) {
	t.Parallel()
	pdf := pdftest.New("one", "café", "")
	for name, tc := range map[string]struct {
		pdf   []byte
		limit int
		want  Text
	}{
		"all fits":        {pdf, 8, Text{Pages: []string{"one", "café", ""}}},
		"within a letter": {pdf, 7, Text{Pages: []string{"one", "caf"}, Partial: true}},
		"a lost page":     {bytes.Replace(pdf, []byte("/Kids [5"), []byte("/Kids [0"), 1), 8, Text{Pages: []string{"", "café", ""}, Partial: true}},
	} {
		got, err := shared.Text(t.Context(), tc.pdf, tc.limit)
		if err != nil || got.Partial != tc.want.Partial || !slices.Equal(got.Pages, tc.want.Pages) {
			t.Errorf("%s: got %#v, %v; want %#v", name, got, err, tc.want)
		}
	}
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	whole := pdftest.New("text")
	for name, tc := range map[string]struct {
		pdf  []byte
		want error
	}{
		"empty":          {nil, ErrCorrupt},
		"only a header":  {[]byte("%PDF-1.7\nnothing more"), ErrCorrupt},
		"cut short":      {whole[:len(whole)/3], ErrCorrupt},
		"every page bad": {bytes.Replace(whole, []byte("/Kids [5"), []byte("/Kids [0"), 1), ErrCorrupt},
		"a password":     {pdftest.Locked(), ErrEncrypted},
	} {
		if _, err := shared.Text(t.Context(), tc.pdf, 1000); !errors.Is(err, tc.want) {
			t.Errorf("%s: error %v, want %v", name, err, tc.want)
		}
	}
}

func TestRealFiles(t *testing.T) {
	t.Parallel()
	for _, path := range corpus(t) {
		pdf, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := shared.Text(t.Context(), pdf, 1<<30)
		if err != nil || got.Partial || len(got.Pages) == 0 {
			t.Errorf("%s: %d pages, partial %t, error %v", path, len(got.Pages), got.Partial, err)
		}
	}
}
