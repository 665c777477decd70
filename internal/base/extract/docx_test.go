package extract_test

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipOf(parts map[string]string, more ...func(*zip.Writer)) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for name, content := range parts {
		must(must(w.Create(name)).Write([]byte(content)))
	}
	for _, add := range more {
		add(w)
	}
	must(0, w.Close())
	return out.String()
}

// rels lists relationships, each a kind and a target. Their ids are r0, r1 and so on.
func rels(pairs ...string) string {
	var list strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintf(&list, `<Relationship Id="r%d" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`, i/2, pairs[i], pairs[i+1])
	}
	return "<Relationships>" + list.String() + "</Relationships>"
}

func part(root, content string) string {
	return fmt.Sprintf(`<w:%s xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">%s</w:%[1]s>`, root, content)
}

func docx(body string) string {
	return zipOf(map[string]string{
		"_rels/.rels":       rels("officeDocument", "word/document.xml"),
		"word/document.xml": part("document", "<w:body>"+body+"</w:body>"),
	})
}

// bomb is a Word file whose body states a size that it does not have.
func bomb(size uint64) string {
	return zipOf(map[string]string{"_rels/.rels": rels("officeDocument", "word/document.xml")}, func(w *zip.Writer) {
		body := part("document", p("text"))
		header := &zip.FileHeader{Name: "word/document.xml", CompressedSize64: uint64(len(body)), UncompressedSize64: size}
		must(must(w.CreateRaw(header)).Write([]byte(body)))
	})
}

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }
func p(text string) string   { return "<w:p>" + run(text) + "</w:p>" }
func td(cell string) string  { return "<w:tc>" + cell + "</w:tc>" }

func TestWordBody(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ body, want string }{
		"runs": {
			`<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>` + run("Ag") + run("ree ") + `<w:r><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t><w:tab/><w:t>a</w:t><w:br/><w:t>b</w:t></w:r></w:p>`,
			"Agree e-mail a\nb",
		},
		"a list": {`<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>` + run("item") + "</w:p>" + p("after"), "- item\nafter"},
		"a table": {
			p("before") + "<w:tbl><w:tr>" + td(p("Item")) + td(p("Note")) + td(p("Net")+p("price")) + "</w:tr>" +
				"<w:tr><w:trPr><w:del/></w:trPr>" + td(p("no")) + "</w:tr>" +
				"<w:tr>" + td(p("Tea")) + td("<w:p/>") + td(p("4")) + "</w:tr></w:tbl>" + p("after"),
			"before\nItem | Note | Net price\nTea | | 4\nafter",
		},
		"tracked changes": {
			"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>" + run("Pay ") + "<w:del><w:r><w:delText>90</w:delText></w:r></w:del><w:ins>" + run("30") + "</w:ins>" +
				"<w:moveFrom>" + run(" days") + "</w:moveFrom></w:p><w:p><w:moveTo>" + run(" days") + "</w:moveTo></w:p>",
			"Pay 30 days",
		},
		"hidden text and field codes": {
			`<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>no</w:t></w:r><w:r><w:instrText>PAGE</w:instrText></w:r>
			<w:r><w:rPr><w:vanish w:val="0"/><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange></w:rPr><w:t>yes</w:t></w:r></w:p>`,
			"yes",
		},
		"a text box": {
			"<w:p>" + run("a") + "<mc:AlternateContent><mc:Choice><w:txbxContent>" + p("box") + "</w:txbxContent></mc:Choice>" +
				"<mc:Fallback><w:txbxContent>" + p("box") + "</w:txbxContent></mc:Fallback></mc:AlternateContent></w:p>",
			"a\nbox",
		},
	} {
		wantText(t, name, file("a.docx", "", docx(tc.body)), tc.want)
	}
}

func TestWordHeadersNotesAndLinks(t *testing.T) {
	t.Parallel()
	data := zipOf(map[string]string{
		"_rels/.rels": "\ufeff" + rels("officeDocument", "/word/document2.xml"),
		"word/_rels/document2.xml.rels": rels("hyperlink", "https://example.com/Terms", "footer", "footer1.xml", "header", "header1.xml",
			"header", "/word/Header2.xml", "footnotes", "footnotes.xml", "endnotes", "endnotes.xml"),
		"word/document2.xml": part("document", `<w:p><w:hyperlink r:id="r0">`+run("Terms")+`</w:hyperlink><w:r><w:footnoteReference w:id="7"/></w:r>
			<w:del><w:r><w:footnoteReference w:id="8"/></w:r></w:del><w:r><w:endnoteReference w:id="7"/></w:r></w:p>`),
		"word/header1.xml":   part("hdr", p("Acme")),
		"word/Header2.xml":   part("hdr", p("Acme")),
		"word/footer1.xml":   in(utf16LE, `<?xml version="1.0" encoding="UTF-16"?>`+part("ftr", p("Confidential"))),
		"word/footnotes.xml": part("footnotes", `<w:footnote w:id="7">`+p(" Of May")+`</w:footnote><w:footnote w:id="8">`+p("no")+`</w:footnote>`),
		"word/endnotes.xml":  part("endnotes", `<w:endnote w:id="7">`+p("See also")+`</w:endnote>`),
	})
	wantText(t, "all parts", file("", "", data), "Acme\n\nTerms (https://example.com/Terms)[1][2]\n\n[1] Of May\n\n[2] See also\n\nConfidential")
}
