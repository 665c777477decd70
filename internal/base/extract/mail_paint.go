package extract

import (
	"image/color"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"
	"golang.org/x/net/html"
)

const (
	leastPixels   = 2   // of a font that can be read
	leastContrast = 24  // in the channel that differs most, of 255
	leastOpacity  = 0.1 // of text that can be made out
	offPage       = 500 // pixels to the left of the page, or above it
)

// paint is how an element's text is drawn. Its children inherit it. The zero value is black on white.
type paint struct {
	ink, paper shade
	small      bool
	lost       bool // off the page, or faded out
}

// shade is a colour, the default one, or one that cannot be known, such as a picture's.
type shade struct {
	color.RGBA

	set, unknown bool
}

func (p paint) unreadable() bool {
	ink, paper := colornames.Black, colornames.White
	if p.ink.set {
		ink = p.ink.RGBA
	}
	if p.paper.set {
		paper = p.paper.RGBA
	}
	apart := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	blends := !p.paper.unknown && max(apart(ink.R, paper.R), apart(ink.G, paper.G), apart(ink.B, paper.B)) < leastContrast
	return p.small || p.lost || !p.ink.unknown && (ink.A == 0 || blends)
}

func (p paint) with(style string) paint {
	for property, value := range declarations(style) {
		switch property {
		case "color":
			p.ink = parseShade(value)
		case "background", "background-color", "background-image":
			if paper := parseShade(value); value != "none" && (paper.unknown || paper.A > 0) {
				p.paper = paper
			}
		case "font-size":
			size, ok := pixels(value)
			p.small = ok && size <= leastPixels || isZero(value)
		case "opacity":
			opacity, err := strconv.ParseFloat(value, 64)
			p.lost = p.lost || err == nil && opacity < leastOpacity
		case "left", "top", "margin-left", "margin-top", "text-indent":
			offset, ok := pixels(value)
			p.lost = p.lost || ok && offset <= -offPage
		}
	}
	return p
}

var pixelsPer = map[string]float64{"": 1, "px": 1, "pt": 4.0 / 3, "em": 16, "rem": 16, "%": 0.16}

func pixels(length string) (float64, bool) {
	digits := strings.TrimRight(length, "abcdefghijklmnopqrstuvwxyz%")
	number, err := strconv.ParseFloat(digits, 64)
	scale, known := pixelsPer[length[len(digits):]]
	return number * scale, known && err == nil
}

var rgbColour = regexp.MustCompile(`^rgba?\(\s*(\d+)[,\s]+(\d+)[,\s]+(\d+)\s*(?:[,/]\s*([\d.]+)\s*)?\)$`)

func parseShade(value string) shade {
	if named, ok := colornames.Map[value]; ok || value == "transparent" {
		return shade{RGBA: named, set: true}
	}
	if m := rgbColour.FindStringSubmatch(value); m != nil {
		channel := func(digits string) uint8 {
			n, _ := strconv.ParseUint(digits, 10, 8) // too large a number gives the largest
			return uint8(n)
		}
		if alpha, err := strconv.ParseFloat(m[4], 64); err == nil && alpha < 1 {
			return shade{set: true, unknown: alpha >= leastOpacity}
		}
		return shade{RGBA: color.RGBA{channel(m[1]), channel(m[2]), channel(m[3]), 0xff}, set: true}
	}
	hex := strings.TrimPrefix(value, "#")
	if len(hex) == 3 {
		hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
	}
	n, err := strconv.ParseUint(hex, 16, 32)
	return shade{RGBA: color.RGBA{uint8(n >> 16), uint8(n >> 8), uint8(n), 0xff}, set: true, unknown: err != nil || len(hex) != 6}
}

// palette holds the styles that a mail's own rules give a tag, a ".class" or an "#id".
// Like styleSheet it is no cascade: a colour that only may apply counts as unknown, so that the text is kept.
type palette map[string]string

// These bound the work that rules can cause for one element.
const (
	maxRuleStyle = 1 << 10
	maxClasses   = 64
)

var (
	cssSubject = regexp.MustCompile(`([.#]?[\w-]+|\*)(?:[:\[].*)?$`)
	cssAlone   = regexp.MustCompile(`^[.#]?[\w-]+$`)
)

func (p palette) add(r rule) {
	var sure, unsure strings.Builder
	for property, value := range declarations(r.style) {
		if declaration := property + ":" + value + ";"; (paint{}).with(declaration) != (paint{}) || property == "font-size" {
			sure.WriteString(declaration)
			if property == "color" || property == "font-size" || strings.HasPrefix(property, "background") {
				unsure.WriteString(property + ":unknown;")
			}
		}
	}
	for selector := range strings.SplitSeq(r.selectors, ",") {
		selector = strings.TrimSpace(selector)
		subject := cssSubject.FindStringSubmatch(selector[strings.LastIndexAny(selector, " \t\n>+~")+1:])
		switch {
		case subject == nil || len(p[subject[1]]) > maxRuleStyle:
		case !r.conditional && cssAlone.MatchString(selector) && sure.Len() <= maxRuleStyle:
			p[subject[1]] += sure.String()
		default:
			p[subject[1]] += unsure.String()[:min(unsure.Len(), maxRuleStyle)]
		}
	}
}

// apply returns the paint of the element that token opens.
func (p palette) apply(parent paint, token html.Token) paint {
	own := parent
	if token.Data == "a" && attribute(token, "href") != "" {
		own.ink = shade{RGBA: colornames.Blue, set: true}
	}
	for _, a := range token.Attr {
		switch {
		case a.Val == "":
		case a.Key == "bgcolor", a.Key == "background":
			own = own.with("background:" + a.Val)
		case a.Key == "color" && token.Data == "font", a.Key == "text" && token.Data == "body":
			own = own.with("color:" + a.Val)
		case a.Key == "size" && token.Data == "font":
			own.small = false
		}
	}
	own = own.with(p["*"]).with(p[token.Data])
	classes := strings.Fields(attribute(token, "class"))
	for _, class := range classes[:min(len(classes), maxClasses)] {
		own = own.with(p["."+class])
	}
	return own.with(p["#"+attribute(token, "id")]).with(attribute(token, "style"))
}
