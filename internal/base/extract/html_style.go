package extract

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// look is what decides whether an element's text can be seen. Its children inherit it.
type look struct {
	gone bool // for good
	// A child can undo these. Mail templates set a font size of 0 on every container.
	invisible, tiny bool
}

func (l look) visible() bool { return l == look{} }

// with returns the look after the declarations of a style.
func (l look) with(style string) look {
	var flat, clipped bool
	for property, value := range declarations(style) {
		switch property {
		case "display":
			l.gone = l.gone || value == "none"
		case "opacity":
			l.gone = l.gone || isZero(value)
		case "visibility":
			l.invisible = value == "hidden" || value == "collapse"
		case "font-size":
			l.tiny = isZero(value)
		case "height", "max-height", "width", "max-width":
			flat = flat || isZero(value)
		case "overflow":
			clipped = value == "hidden"
		}
	}
	l.gone = l.gone || flat && clipped
	return l
}

func isZero(length string) bool {
	number, err := strconv.ParseFloat(strings.TrimRight(length, "abcdefghijklmnopqrstuvwxyz%"), 64)
	return err == nil && number == 0
}

// styleSheet holds the classes and ids, as ".name" and "#name", that a page's own rules hide.
// It is no cascade: one that any other rule may show again, as a tab or at some width, counts as shown.
type styleSheet map[string]bool

var (
	cssComment = regexp.MustCompile(`(?s)/\*.*?\*/|<!--|-->`)
	cssName    = regexp.MustCompile(`[.#][\w-]+`)
	cssSimple  = regexp.MustCompile(`^\w*[.#][\w-]+$`)
	cssShowing = regexp.MustCompile(`(?i)(display|visibility|opacity|max-height)\s*:`)
)

// maxStyles bounds the CSS that is read. The largest frameworks are a fraction of it.
const maxStyles = 4 << 20

// rule is one of a page's own. A conditional one lies within an at-rule, such as @media.
type rule struct {
	selectors, style string
	conditional      bool
}

func readRules(source string) iter.Seq[rule] {
	var css strings.Builder
	for tokens := tokenize(source); css.Len() < maxStyles; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			break
		}
		if name, _ := tokens.TagName(); kind == html.StartTagToken && string(name) == "style" &&
			!strings.Contains(string(tokens.Raw()), "print") && tokens.Next() == html.TextToken {
			css.Write(tokens.Text())
		}
	}
	return func(yield func(rule) bool) {
		depth := 0 // of at-rules
		for block := range strings.SplitSeq(cssComment.ReplaceAllString(css.String()[:min(css.Len(), maxStyles)], ""), "}") {
			parts := strings.Split(block, "{")
			if len(parts) == 1 {
				depth = max(0, depth-1)
				continue
			}
			depth += len(parts) - 2
			selectors := parts[len(parts)-2]
			if !yield(rule{selectors[strings.LastIndex(selectors, ";")+1:], parts[len(parts)-1], depth > 0}) {
				return
			}
		}
	}
}

// declarations yields each property of a style with its value, in lower case. Of the font
// shorthand it yields the size, and it passes over inherit, which changes nothing that is read here.
func declarations(style string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for declaration := range strings.SplitSeq(strings.ToLower(style), ";") {
			property, value, found := strings.Cut(declaration, ":")
			value, _, _ = strings.Cut(value, "!")
			property, value = strings.TrimSpace(property), strings.TrimSpace(value)
			if !found || value == "inherit" {
				continue
			}
			if property == "font" {
				property, value = "font-size", sizeOfFont(value)
			}
			if !yield(property, value) {
				return
			}
		}
	}
}

// sizeOfFont returns the 14px of "700 14px/20px Arial". A number without a unit is a weight, unless it is 0.
func sizeOfFont(shorthand string) string {
	for word := range strings.FieldsSeq(shorthand) {
		size, _, _ := strings.Cut(word, "/")
		if _, isLength := pixels(size); isZero(size) || isLength && strings.Trim(size, "0123456789") != "" {
			return size
		}
	}
	return "medium"
}

func (s styleSheet) add(selectors, style string, conditional bool) {
	l := look{}.with(style)
	hides, shows := l.gone || l.invisible, cssShowing.MatchString(style)
	for selector := range strings.SplitSeq(selectors, ",") {
		selector = strings.TrimSpace(selector)
		always := !conditional && cssSimple.MatchString(selector)
		subject := selector[strings.LastIndexAny(selector, " \t\n>+~")+1:]
		for _, name := range cssName.FindAllString(subject, -1) {
			if _, known := s[name]; hides && always && !known {
				s[name] = true
			} else if !hides && shows && !always {
				s[name] = false
			}
		}
	}
}

// apply returns the look of the element that token opens.
func (s styleSheet) apply(parent look, token html.Token) look {
	style := attribute(token, "style")
	hidden := s["#"+attribute(token, "id")]
	for class := range strings.FieldsSeq(attribute(token, "class")) {
		hidden = hidden || s["."+class]
	}
	l := parent.with(style)
	l.gone = l.gone || hidden && !strings.Contains(style, "display") || unseenTags[token.Data] ||
		slices.ContainsFunc(token.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
	return l
}
