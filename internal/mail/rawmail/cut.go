package rawmail

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// page is a body's HTML, in the pieces that an edit of its text treats differently.
type page struct {
	// head runs to the end of the <body> tag, if there is one.
	head string
	// own is the sender's part, and words the text in it.
	own, words string
	// images are the tags in own that show the message's own files.
	images string
	// trailer begins by opening again whatever it lay in.
	trailer string
}

// trailerClasses are how Gmail's page, and others that follow it, begin a signature or a quotation.
var trailerClasses = []string{"gmail_signature_prefix", "gmail_signature", "gmail_quote", "moz-signature", "moz-cite-prefix"}

type openTag struct {
	name   atom.Atom
	source string
}

func cutPage(source string) (p page) {
	var words strings.Builder
	var open []openTag
	tokens := html.NewTokenizer(strings.NewReader(source))
	start, at, unseen := 0, 0, false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := source[at : at+len(tokens.Raw())]
		token := tokens.Token()
		switch {
		case kind == html.TextToken && !unseen:
			words.WriteString(token.Data)
		case kind == html.EndTagToken:
			open = closeTag(open, token.DataAtom)
		case beginsTrailer(token):
			for _, tag := range open {
				p.trailer += tag.source
			}
			p.own, p.words, p.trailer = source[start:at], words.String(), p.trailer+source[at:]
			return p
		case token.DataAtom == atom.Body && start == 0:
			start = at + len(raw)
			p.head, open = source[:start], nil
		case token.DataAtom == atom.Img && strings.HasPrefix(attribute(token, "src"), "cid:"):
			p.images += raw
		case token.DataAtom == atom.Div || token.DataAtom == atom.Span:
			open = append(open, openTag{token.DataAtom, raw})
		}
		unseen = kind == html.StartTagToken && slices.Contains([]atom.Atom{atom.Style, atom.Script, atom.Title}, token.DataAtom)
		at += len(raw)
	}
	p.own, p.words = source[start:], words.String()
	return p
}

func closeTag(open []openTag, name atom.Atom) []openTag {
	for i, tag := range slices.Backward(open) {
		if tag.name == name {
			return open[:i]
		}
	}
	return open
}

func beginsTrailer(token html.Token) bool {
	for class := range strings.FieldsSeq(attribute(token, "class")) {
		if slices.Contains(trailerClasses, class) {
			// Gmail gives a passage that the writer sets off as a quotation the same class.
			return token.DataAtom != atom.Blockquote
		}
	}
	return false
}

func attribute(token html.Token, name string) string {
	for _, a := range token.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// trailingNotes are lines on which Gmail's plain text spells out a link or an image.
var trailingNotes = regexp.MustCompile(`(?m)\A(\s*\n(<\S+>|\[image: .*\])[ .]*$)*`)

// cutAfter cuts text after the line on which it has said all of words. It may say
// more on the way, as plain text does of links and emphasis.
func cutAfter(text, words string) (body Body, ok bool) {
	rest := text
	for _, r := range words {
		if unicode.IsSpace(r) {
			continue
		}
		if _, rest, ok = strings.Cut(rest, string(r)); !ok {
			return Body{}, false
		}
	}
	if rest != text {
		rest = rest[strings.IndexByte(rest+"\n", '\n'):]
	}
	rest = rest[len(trailingNotes.FindString(rest)):]
	blank := rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsSpace))]
	return cutAt(text, len(text)-len(rest)+strings.LastIndexByte(blank, '\n')+1), true
}

// textTrailer matches a signature's separator, a forwarded message's, or a quotation that ends the text.
var textTrailer = regexp.MustCompile(`(?m)^-- $|^-{5,} .+ -{5,}$|^[^>\n].*(\n[^>\n].*)?:\n+(>.*\n*)+\z`)

func cutAtMarker(text string) Body {
	if found := textTrailer.FindStringIndex(text); found != nil {
		return cutAt(text, found[0])
	}
	return Body{Text: text}
}

// cutAt takes away the blank line that write puts before a trailer.
func cutAt(text string, at int) Body {
	return Body{Text: strings.TrimSuffix(strings.TrimSuffix(text[:at], "\n"), "\n"), Trailer: text[at:]}
}
