// Package pdftest writes small PDFs, for tests and sample data.
package pdftest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// New returns a PDF with a page for each text, which may have line breaks and Western European letters.
func New(texts ...string) []byte {
	var file File
	for _, text := range texts {
		file.Pages = append(file.Pages, Page{Content: At(72, 720, text)})
	}
	return file.Bytes()
}

// Locked returns a PDF that the empty password does not open.
func Locked() []byte {
	hash := strings.Repeat("5a", 32)
	return File{
		Pages:   []Page{{}},
		Trailer: fmt.Sprintf("/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>", hash, hash),
	}.Bytes()
}

var escape = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`, "\n", ") Tj T* (")

// At returns the operators that draw text, from x and y points off the page's bottom left corner.
func At(x, y int, text string) string {
	latin, _ := encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).String(text)
	return fmt.Sprintf("BT /F 11 Tf 14 TL %d %d Td (%s) Tj ET\n", x, y, escape.Replace(latin))
}

// File is a PDF whose parts are given in PDF's own syntax.
type File struct {
	Pages   []Page
	Trailer string // further entries of the trailer
	Catalog string // of the catalogue
	Form    string // and of the form
	// Objects are numbered from 4. Fields are references to those that are fields.
	Objects []string
	Fields  string
}

// Page is a letter-sized page.
type Page struct {
	Content     string   // operators
	Annotations []string // the entries of each one's dictionary
	Widgets     string   // references to further annotations, among the file's Objects
	Entries     string   // further entries of the page's dictionary
}

// Bytes writes the file.
func (f File) Bytes() []byte {
	objects := []string{"", ""} // the catalogue and the page tree, which refer to the rest
	add := func(format string, args ...any) (ref string) {
		objects = append(objects, fmt.Sprintf(format, args...))
		return fmt.Sprintf("%d 0 R ", len(objects))
	}
	font := add("<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>")
	objects = append(objects, f.Objects...)
	var pages, fields strings.Builder
	for _, page := range f.Pages {
		var annotations strings.Builder
		for _, entries := range page.Annotations {
			annotations.WriteString(add("<< /Type /Annot %s >>", withDefault(entries, "/Rect", "[72 72 272 92]")))
		}
		fields.WriteString(annotations.String())
		stream := deflate(page.Content)
		content := add("<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", len(stream), stream)
		pages.WriteString(add("<< /Type /Page /Parent 2 0 R /Resources << /Font << /F %s>> >> /Contents %s/Annots [%s%s] %s >>",
			font, content, &annotations, page.Widgets, withDefault(page.Entries, "/MediaBox", "[0 0 612 792]")))
	}
	objects[0] = fmt.Sprintf("<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [%s%s] %s >> %s >>", &fields, f.Fields, f.Form, f.Catalog)
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(f.Pages), &pages)

	out := []byte("%PDF-1.7\n")
	table := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, f.Trailer, len(out))
}

func withDefault(entries, key, value string) string {
	if strings.Contains(entries, key+" ") {
		return entries
	}
	return key + " " + value + " " + entries
}

// Stream returns a stream object, with further entries in its dictionary.
func Stream(entries, content string) string {
	return fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", entries, len(content), content)
}

func deflate(content string) []byte {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed) // the level is valid, and a buffer takes every write
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return out.Bytes()
}
