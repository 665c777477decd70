package letter

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

var (
	// Browsers take a backslash for a slash, and need no slash after these schemes.
	remoteURL = regexp.MustCompile(`(?i)^(?:(?:https?|ftp):|[/\\]{2})`)
	cssURL    = regexp.MustCompile(`(?i)(?:https?:|ftp:|//)[^\s"')]+`)
	urlNoise  = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// RemoteURLs returns, once each, the addresses that HTML loads when it is shown, and those that it links to.
func RemoteURLs(source string) (loaded, linked []string) {
	found := urls{seen: map[[2]string]bool{}}
	inStyle := false
	for tokens := html.NewTokenizer(strings.NewReader(source)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.TextToken && inStyle {
			found.load(cssURL.FindAllString(token.Data, -1)...)
		}
		if inStyle = token.Type != html.EndTagToken && token.Data == "style"; token.Data == "noscript" {
			tokens.NextIsNotRawText() // mail runs no script, so its content is shown
		}
		for _, a := range token.Attr {
			found.inAttribute(token.Data, a)
		}
	}
	return found.loaded, found.linked
}

type urls struct {
	loaded, linked []string
	seen           map[[2]string]bool
}

func (u *urls) inAttribute(tag string, a html.Attribute) {
	switch {
	case a.Key == "style", a.Key == "content" && tag == "meta":
		u.load(cssURL.FindAllString(a.Val, -1)...)
	case a.Key == "srcset":
		u.load(strings.Fields(strings.ReplaceAll(a.Val, ",", " "))...)
	case a.Key == "href" && (tag == "a" || tag == "area"), a.Key == "action", a.Key == "formaction":
		u.add(&u.linked, "link", a.Val)
	case !strings.HasPrefix(a.Key, "xmlns") && !strings.HasPrefix(a.Key, "data-") && a.Key != "alt" && a.Key != "title":
		u.load(a.Val)
	}
}

func (u *urls) load(targets ...string) {
	for _, target := range targets {
		u.add(&u.loaded, "load", target)
	}
}

func (u *urls) add(to *[]string, use, target string) {
	target = urlNoise.Replace(strings.TrimFunc(target, func(r rune) bool { return r <= ' ' }))
	if key := [2]string{use, target}; remoteURL.MatchString(target) && !u.seen[key] {
		*to, u.seen[key] = append(*to, target), true
	}
}
