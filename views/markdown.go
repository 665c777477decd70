package views

import (
	"context"
	"io"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var markdown = goldmark.New(
	goldmark.WithExtensions(
		extension.Linkify, extension.Strikethrough, extension.TaskList,
		// By default a cell's alignment is an inline style, which our pages forbid.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
	),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(inertNodes{}, 0))),
)

// Markdown renders text that anyone may have written. It loads nothing and runs
// nothing: HTML shows as text, an image becomes a link, and only web, mail and
// phone links are followed.
func Markdown(text string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error { return markdown.Convert([]byte(text), w) })
}

// inertNodes replaces goldmark's rendering of whatever could reach outside the page.
// Write errors stay in the buffered writer, which goldmark flushes at the end.
type inertNodes struct{}

func (inertNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindHeading, renderHeading)
	r.Register(ast.KindLink, renderLink)
	r.Register(ast.KindImage, renderLink)
	r.Register(ast.KindAutoLink, renderLink)
	r.Register(ast.KindRawHTML, renderAsText)
	r.Register(ast.KindHTMLBlock, renderAsText)
}

// renderHeading keeps a text's headings below those of the page around it.
func renderHeading(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if heading, ok := node.(*ast.Heading); ok {
		tag := []string{"h3", "h4", "h5", "h6"}[min(heading.Level, 4)-1]
		writeTag(w, entering, "<"+tag+">", "</"+tag+">\n")
	}
	return ast.WalkContinue, nil
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var address, label []byte
	switch node := node.(type) {
	case *ast.Link:
		address = node.Destination
	case *ast.Image:
		address = node.Destination
	case *ast.AutoLink:
		address, label = node.URL(source), node.Label(source)
		if node.AutoLinkType == ast.AutoLinkEmail {
			address = append([]byte("mailto:"), address...)
		}
	}
	if label == nil && !node.HasChildren() {
		label = address
	}
	if href := string(util.URLEscape(address, true)); isSafeLink(href) && !isInLink(node) {
		writeTag(w, entering, `<a href="`+templ.EscapeString(href)+`" rel="nofollow noreferrer">`, "</a>")
	}
	if entering {
		_, _ = w.Write(util.EscapeHTML(label))
	}
	return ast.WalkContinue, nil
}

func isSafeLink(href string) bool {
	parsed, err := url.Parse(href)
	return err == nil && slices.Contains([]string{"http", "https", "mailto", "tel"}, parsed.Scheme)
}

func isInLink(node ast.Node) bool {
	for parent := node.Parent(); parent != nil; parent = parent.Parent() {
		if parent.Kind() == ast.KindLink || parent.Kind() == ast.KindImage {
			return true
		}
	}
	return false
}

// renderAsText shows HTML instead of dropping it, because "<none>" in a note is someone's words.
func renderAsText(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var text []byte
	switch node := node.(type) {
	case *ast.RawHTML:
		text = node.Segments.Value(source)
	case *ast.HTMLBlock:
		writeTag(w, entering, `<p class="lines">`, "</p>\n")
		if text = node.Lines().Value(source); node.HasClosure() {
			text = append(text, node.ClosureLine.Value(source)...)
		}
	}
	if entering {
		_, _ = w.Write(util.EscapeHTML(text))
	}
	return ast.WalkSkipChildren, nil
}

func writeTag(w util.BufWriter, entering bool, opening, closing string) {
	if entering {
		_, _ = w.WriteString(opening)
	} else {
		_, _ = w.WriteString(closing)
	}
}
