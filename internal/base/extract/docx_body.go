package extract

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// unreadElements hold what is not the document as it now stands: deleted and moved text, former
// formatting, tab stops, and a second copy of each text box for older programs.
var unreadElements = setOf("del moveFrom rPrChange pPrChange trPrChange tabs Fallback rt")

// wordReader turns one part of WordprocessingML into text, with its tracked changes accepted.
// It goes by local names, which the transitional and the strict dialect share.
type wordReader struct {
	out   *writer
	links map[string]string
	notes map[string]int // the number of each note that the text refers to

	open   []wordElement // the first stands for the part
	tables int
}

type wordElement struct {
	name   string
	unread bool
	joined bool // a paragraph whose end is deleted
	link   string
	start  int // the length of the text when it opened
}

func newWordReader(out *writer, related []relationship, notes map[string]int) *wordReader {
	r := &wordReader{out: out, links: map[string]string{}, notes: notes, open: make([]wordElement, 1)}
	for _, link := range related {
		r.links[link.id] = link.target
	}
	return r
}

// read takes the next token, and says whether there is room for more.
func (r *wordReader) read(token xml.Token) bool {
	current := r.open[len(r.open)-1]
	switch token := token.(type) {
	case xml.StartElement:
		e := wordElement{name: token.Name.Local, unread: current.unread, start: r.out.text.Len()}
		if !e.unread {
			r.enter(&e, token)
		}
		r.open = append(r.open, e)
	case xml.EndElement:
		r.open = r.open[:len(r.open)-1]
		if !current.unread {
			r.leave(current)
		}
	case xml.CharData:
		if current.name == "t" && !current.unread {
			r.out.flowing(string(token))
		}
	}
	return !r.out.cut
}

// owner returns the element whose properties are being read, if the open elements end in names.
func (r *wordReader) owner(names ...string) *wordElement {
	first := len(r.open) - len(names)
	for i, name := range names {
		if first < 0 || r.open[first+i].name != name {
			return nil
		}
	}
	return &r.open[first]
}

// hideRest leaves out what remains of e, if there is one.
func hideRest(e *wordElement) {
	if e != nil {
		e.unread = true
	}
}

func (r *wordReader) enter(e *wordElement, token xml.StartElement) {
	e.unread = unreadElements[e.name]
	switch e.name {
	case "del":
		hideRest(r.owner("tr", "trPr"))
		if p := r.owner("p", "pPr", "rPr"); p != nil {
			p.joined = true
		}
	case "cellDel":
		hideRest(r.owner("tc", "tcPr"))
	case "vanish":
		if on := value(token, "val"); on != "0" && on != "false" && on != "off" {
			hideRest(r.owner("r", "rPr"))
		}
	case "numId":
		if value(token, "val") != "0" && r.out.prefix == "" {
			r.out.prefix = "- "
		}
	case "tab", "ptab":
		r.out.leave(space)
	case "br", "cr", "txbxContent":
		r.endLine()
	case "noBreakHyphen":
		r.out.verbatim("-")
	case "hyperlink":
		e.link = r.links[value(token, "id")]
	case "tbl":
		r.tables++
	case "tr":
		r.out.row()
	case "tc":
		r.out.cell()
	case "footnoteReference", "endnoteReference":
		note := strings.TrimSuffix(e.name, "Reference") + value(token, "id")
		if r.notes[note] == 0 {
			r.notes[note] = len(r.notes) + 1
		}
		r.out.verbatim(fmt.Sprintf("[%d]", r.notes[note]))
	case "footnote", "endnote":
		number := r.notes[e.name+value(token, "id")]
		if e.unread = number == 0; !e.unread {
			r.out.prefix = fmt.Sprintf("[%d] ", number)
		}
	}
}

func (r *wordReader) leave(e wordElement) {
	switch e.name {
	case "p":
		r.out.prefix = ""
		if !e.joined {
			r.endLine()
		}
	case "hyperlink":
		r.out.link(e.start, e.link)
	case "tbl":
		r.tables--
	case "tr":
		r.out.row()
	}
}

// endLine keeps a table's row on one line.
func (r *wordReader) endLine() {
	if r.tables > 0 {
		r.out.leave(space)
	} else {
		r.out.leave(line)
	}
}
