package extract_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/postern-mcp/postern/internal/base/extract"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
)

var pdfs = pdfengine.New()

func TestMain(m *testing.M) {
	pdfengine.ServeIfChild()
	defer pdfs.Close()
	m.Run()
}

func read(t *testing.T, file extract.File) extract.Result {
	t.Helper()
	got, err := extract.Text(t.Context(), pdfs, file)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func wantText(t *testing.T, name string, file extract.File, want string) {
	t.Helper()
	if got := read(t, file); got != (extract.Result{Text: want}) {
		t.Errorf("%s:\n got %#v\nwant %q", name, got, want)
	}
}

func file(name, mimeType, data string) extract.File {
	return extract.File{Name: name, Type: mimeType, Data: []byte(data)}
}

func in(e encoding.Encoding, text string) string {
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

var (
	utf16LE   = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	utf16BE   = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	utf16Bare = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
)

func TestFilesAsPeopleSaveThemGiveTheSameText(t *testing.T) {
	t.Parallel()
	const text = "Café\n€ 12"
	const page = "<p>Café<br>€ 12"
	pdf := string(pdftest.New(text))
	word := docx(p("Café") + p("€ 12"))
	for name, f := range map[string]extract.File{
		"clean":                      file("a.txt", "text/plain", text),
		"a BOM and CRLF":             file("a.txt", "", "\ufeffCafé\r\n€ 12\r\n"),
		"CR alone":                   file("a.txt", "", "Café\r€ 12"),
		"UTF-16":                     file("a.txt", "text/plain; charset=utf-8", in(utf16LE, text)),
		"big-endian UTF-16, no name": file("", "", in(utf16BE, text)),
		"declared UTF-16":            file("a", "text/plain; charset=utf-16le", in(utf16Bare, text)),
		"a declared code page":       file("a.txt", "text/plain; charset=windows-1252", in(charmap.Windows1252, text)),
		"UTF-8 declared as Latin-1":  file("a.txt", "text/plain; charset=iso-8859-1", text),
		"text typed as a PDF":        file("a.md", "application/pdf", text),
		"HTML by name":               file("A.HTM", "application/octet-stream", page),
		"HTML by type":               file("a", "text/html", page),
		"HTML by content":            file("a", "text/plain", "<!-- saved -->\n<!DOCTYPE html>"+page),
		"HTML named as a PDF":        file("a.pdf", "application/pdf", "<html>"+page),
		"HTML in UTF-16":             file("", "", in(utf16LE, "<html><meta charset=utf-16>"+page)),
		"HTML with a late charset": file("a.html", "text/html; charset=utf-8", in(charmap.Windows1252,
			"<!--"+strings.Repeat(" ", 2000)+`--><meta http-equiv=Content-Type content="text/html; charset=windows-1252">`+page)),
		"HTML with a stale charset":  file("a.html", "", "<meta charset=windows-1252>"+page),
		"HTML with late UTF-8":       file("a.html", "", strings.Repeat(" ", 2000)+page),
		"a PDF":                      file("a.pdf", "application/pdf", pdf),
		"a PDF named as text":        file("a.txt", "text/plain", pdf),
		"a PDF after a stray header": file("a.pdf", "", "Content-Type: x\r\n\r\n"+pdf),
		"Word":                       file("a.docx", "", word),
		"Word named as a zip":        file("a.zip", "application/zip", word),
	} {
		wantText(t, name, f, text)
	}
	const meeting = "会議は三時です"
	wantText(t, "ISO-2022-JP", file("a.html", "", in(japanese.ISO2022JP, "<meta charset='iso-2022-jp'>"+meeting)), meeting)
}

func TestTextAndMarkdownStayAsWritten(t *testing.T) {
	t.Parallel()
	const markdown = "<html> opens a page, and %PDF-1.7 a PDF.\n\n# Title\n\n    code\tblock\n[link](https://example.com)"
	wantText(t, "Markdown", file("a.md", "text/html", markdown), markdown)
	wantText(t, "control characters", file("a.log", "", "a\x07b\fc"), "ab\nc")
	wantText(t, "pages", file("", "", string(pdftest.New("one", "", "two"))), "one\n\ntwo")
}

func TestAFileWithNoTextSaysWhy(t *testing.T) {
	t.Parallel()
	const compound = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	word := docx(p("text"))
	for want, files := range map[extract.Reason][]extract.File{
		extract.NoText: {
			file("empty.pdf", "", ""),
			file("blank.txt", "", "\ufeff \r\n"),
			file("scan.pdf", "", string(pdftest.New(""))),
			file("app.html", "", "<script>start()</script>"),
			file("blank.docx", "", docx("<w:p/>")),
		},
		extract.Unsupported: {
			file("picture.txt", "text/plain", "\x89PNG\r\n\x1a\n\x00\x00"),
			file("data.bin", "", "\x00\x01\x02\xff"),
			file("old.doc", "", compound),
			file("rich.doc", "", `{\rtf1 text}`),
			file("archive.zip", "", zipOf(map[string]string{"a.txt": "text"})),
			file("sheet.xlsx", "", zipOf(map[string]string{"_rels/.rels": rels("officeDocument", "xl/workbook.xml")})),
		},
		extract.Encrypted: {
			file("locked.pdf", "", string(pdftest.Locked())),
			file("locked.docx", "", compound+in(utf16Bare, "EncryptedPackage")),
		},
		extract.Corrupt: {
			file("header.pdf", "", "%PDF-1.7\n"),
			file("message.pdf", "", "Not found"),
			file("half.docx", "", word[:len(word)/2]),
			file("unclosed.docx", "", docx("<w:p>")),
			file("entity.docx", "", docx(p("&secret;"))),
			file("bodiless.docx", "", zipOf(map[string]string{"_rels/.rels": rels("officeDocument", "word/document.xml")})),
		},
		extract.UnknownEncoding: {
			file("cyrillic.txt", "text/plain; charset=utf-8", in(charmap.Windows1251, "Привет")),
			file("latin", "", in(charmap.Windows1252, "Café")),
			file("undeclared.html", "", in(charmap.Windows1251, "<p>Привет")),
			file("no-bom.txt", "", in(utf16Bare, "Hello")),
		},
		extract.TooLarge: {
			file("deep.html", "", strings.Repeat("<div>", 600)),
			file("deep.docx", "", docx(strings.Repeat("<w:sdt>", 600))),
			file("one-tag.docx", "", docx("<w:p"+strings.Repeat(" ", 5<<20)+"/>")),
			file("bomb.docx", "", bomb(1<<40)),
			file("small-bomb.docx", "", bomb(20<<20)),
			file("one-tag.html", "", "text<p "+strings.Repeat("a", 1<<20)+">"),
		},
	} {
		for _, f := range files {
			if got := read(t, f); got != (extract.Result{Reason: want}) {
				t.Errorf("%s: got %#v, want %s", f.Name, got, want)
			}
		}
		if want.Explain() == "" {
			t.Errorf("%s has no explanation", want)
		}
	}
	if got := read(t, file("", "", bomb(10))); got.Reason != extract.Corrupt {
		t.Errorf("a part that is larger than it states: %#v", got)
	}
}

func TestLongTextIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	full := strings.Repeat("é", extract.MaxText/2)
	if got := read(t, file("a.txt", "", full+"\n")); got.Cut || got.Text != full {
		t.Errorf("text that just fits: %d bytes, cut %t", len(got.Text), got.Cut)
	}
	for _, f := range []extract.File{file("a.txt", "", "x"+full), file("a.html", "", "<p>x"+full), file("a.docx", "", docx(p("x"+full)))} {
		if got := read(t, f); !got.Cut || len(got.Text) != extract.MaxText-1 || !utf8.ValidString(got.Text) {
			t.Errorf("%s: %d bytes, cut %t", f.Name, len(got.Text), got.Cut)
		}
	}
}

func TestCancellingIsNotTheFilesFault(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, f := range []extract.File{file("a.html", "", "text"), file("a.docx", "", docx(p("text")))} {
		if got, err := extract.Text(ctx, pdfs, f); !errors.Is(err, context.Canceled) || got != (extract.Result{}) {
			t.Errorf("%s: got %#v, %v", f.Name, got, err)
		}
	}
}
