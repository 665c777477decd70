package extract

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

var (
	voidTags   = setOf("area base br col embed hr img input link meta param source track wbr")
	unseenTags = setOf("script style template noscript noembed noframes iframe svg canvas audio video datalist rp xml")
	lineTags   = setOf("div li dt dd caption figcaption address summary legend option center br")
	blockTags  = setOf(`p h1 h2 h3 h4 h5 h6 title ul ol dl table pre blockquote hr form fieldset figure details
		article section header footer main nav aside`)
	// An end tag closes nothing beyond these, unless it is a table's own.
	cellTags   = setOf("td th caption table template")
	wholeTable = setOf("table")
	tableTags  = setOf("td th tr thead tbody tfoot caption table template")
)

// impliedEnds says, for a start tag, which open elements it ends, and beyond which it does not look.
var impliedEnds = map[string]struct{ ends, within map[string]bool }{
	"li":     {setOf("li"), setOf("ul ol menu table")},
	"dt":     {setOf("dt dd"), setOf("dl table")},
	"dd":     {setOf("dt dd"), setOf("dl table")},
	"td":     {setOf("td th"), wholeTable},
	"th":     {setOf("td th"), wholeTable},
	"tr":     {setOf("tr"), wholeTable},
	"tbody":  {setOf("thead tbody tfoot"), wholeTable},
	"option": {setOf("option"), setOf("select")},
	"a":      {setOf("a"), cellTags},
}

type element struct {
	tag   string
	look  look
	pre   bool
	link  string
	start int // the length of the text when it opened
	items int // the last number given out, in a numbered list
	// Only mail has these.
	paint  paint
	quotes int
}

// htmlReader works from tokens and builds no tree. A browser's repairs to bad nesting copy elements,
// so that the tree of a small file can fill the memory.
type htmlReader struct {
	out    *writer
	styles styleSheet
	open   []element // the first stands for the document
	mail   *mailReader
}

func readHTML(ctx context.Context, source string, out *writer) error {
	return (&htmlReader{out: out}).read(ctx, source)
}

func (r *htmlReader) read(ctx context.Context, source string) error {
	source = withoutEmbeddedFiles(source)
	r.styles, r.open = styleSheet{}, make([]element, 1)
	for rule := range readRules(source) {
		r.styles.add(rule.selectors, rule.style, rule.conditional)
		if r.mail != nil {
			r.mail.palette.add(rule)
		}
	}
	tokens := tokenize(source)
	for !r.out.cut && ctx.Err() == nil {
		kind := tokens.Next()
		switch token := tokens.Token(); kind {
		case html.ErrorToken:
			if errors.Is(tokens.Err(), html.ErrBufferExceeded) {
				return refusal(TooLarge)
			}
			r.closeFrom(1)
			return nil
		case html.TextToken:
			r.text(token.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			r.start(token)
			if len(r.open) > maxDepth {
				return refusal(TooLarge)
			}
			if kind == html.SelfClosingTagToken {
				tokens.NextIsNotRawText()
			}
		case html.EndTagToken:
			r.end(token.Data)
		default:
		}
	}
	return context.Cause(ctx)
}

func (r *htmlReader) current() *element { return &r.open[len(r.open)-1] }

func (r *htmlReader) text(text string) {
	switch e := r.current(); {
	case !e.look.visible() || e.paint.unreadable():
		if r.mail != nil && e.tag != "style" && e.tag != "script" && e.tag != "title" {
			r.mail.hidden.flowing(text + " ")
		}
	case e.pre:
		if r.out.gap >= line {
			text = strings.TrimPrefix(text, "\n")
		}
		r.out.verbatim(text)
	default:
		r.out.flowing(text)
	}
}

func (r *htmlReader) start(token html.Token) {
	tag := token.Data
	if implied, ok := impliedEnds[tag]; ok {
		r.closeNearest(func(open string) bool { return implied.ends[open] }, implied.within)
	}
	if tag != "br" && (blockTags[tag] || lineTags[tag]) {
		r.end("p")
	}
	parent := r.current()
	e := element{tag: tag, look: r.styles.apply(parent.look, token), pre: parent.pre || tag == "pre", start: r.out.text.Len()}
	if r.mail != nil {
		r.mail.open(&e, parent, token)
		r.out.quotes = e.quotes
	}
	if !e.look.gone {
		r.enter(&e, token)
	}
	r.open = append(r.open, e)
	// Browsers take <div/> for a start tag, so what follows a hidden one is hidden.
	if voidTags[tag] || token.Type == html.SelfClosingTagToken && (!e.look.gone || unseenTags[tag]) {
		r.closeFrom(len(r.open) - 1)
	}
}

func (r *htmlReader) enter(e *element, token html.Token) {
	if e.tag == "br" && r.mail != nil && r.out.gap >= line { // how mail programs write an empty line
		r.out.leave(paragraph)
	}
	r.separate(e.tag)
	switch e.tag {
	case "a":
		e.link = attribute(token, "href")
	case "td", "th":
		r.out.cell()
	case "ol":
		if first, err := strconv.Atoi(attribute(token, "start")); err == nil {
			e.items = first - 1
		}
	case "li":
		r.out.prefix = "- "
		if list := r.current(); list.tag == "ol" {
			list.items++
			r.out.prefix = strconv.Itoa(list.items) + ". "
		}
	case "img":
		if alt := attribute(token, "alt"); alt != "" && e.look.visible() {
			r.out.flowing(" " + alt + " ")
		}
	}
}

func (r *htmlReader) separate(tag string) {
	switch {
	case tag == "tr":
		r.out.row()
	case blockTags[tag]:
		r.out.leave(paragraph)
	case lineTags[tag]:
		r.out.leave(line)
	}
}

func (r *htmlReader) end(tag string) {
	within := cellTags
	if tableTags[tag] {
		within = wholeTable
	}
	r.closeNearest(func(open string) bool { return open == tag }, within)
}

func (r *htmlReader) closeNearest(matches func(tag string) bool, within map[string]bool) {
	for i := len(r.open) - 1; i > 0; i-- {
		if tag := r.open[i].tag; matches(tag) {
			r.closeFrom(i)
			return
		} else if within[tag] {
			return
		}
	}
}

func (r *htmlReader) closeFrom(depth int) {
	for _, e := range slices.Backward(r.open[depth:]) {
		if e.look.gone {
			continue
		}
		r.out.link(e.start, e.link)
		r.separate(e.tag)
		if e.tag == "li" {
			r.out.prefix = ""
		}
	}
	r.open = r.open[:depth]
	r.out.quotes = r.current().quotes
}

func attribute(token html.Token, name string) string {
	if i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return token.Attr[i].Val
	}
	return ""
}
