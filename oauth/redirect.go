package oauth

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const maxURI = 1024

// Scheme is an installed app's own URI scheme, such as "cursor".
type Scheme string

var (
	knownSchemes = []Scheme{"cursor", "vscode", "vscode-insiders"}
	// browserSchemes are run or opened by the browser itself, so no operator may allow them.
	browserSchemes = []Scheme{"http", "https", "javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source"}
	schemeShape    = regexp.MustCompile(`^[a-z][a-z0-9+.-]*$`)
)

// UnmarshalText reads a setting.
func (s *Scheme) UnmarshalText(text []byte) error {
	*s = Scheme(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(string(text))), "://"))
	if !schemeShape.MatchString(string(*s)) || slices.Contains(browserSchemes, *s) {
		return fmt.Errorf("%q is not an app's own URI scheme, such as cursor", text)
	}
	return nil
}

// parseURI accepts only what a browser will read as we do: it would take a backslash
// for a slash, drop a tab, and show a host in other letters as one that it resembles.
func parseURI(text string) (*url.URL, error) {
	if len(text) > maxURI {
		return nil, fmt.Errorf("is longer than %d characters", maxURI)
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme == "" || strings.ContainsFunc(text+u.Host, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }):
		return nil, errors.New("is not an absolute URI in ASCII")
	case strings.Contains(text, "#"):
		return nil, errors.New("has a fragment")
	case u.User != nil:
		return nil, errors.New("has a user name")
	}
	return u, nil
}

// checkRedirect says why no code may be sent to uri, if none may.
func (s *Server) checkRedirect(uri string) error {
	u, err := parseURI(uri)
	if err != nil {
		return err
	}
	switch scheme := Scheme(u.Scheme); {
	case scheme == "https" && u.Hostname() != "", isLoopback(u):
		return nil
	case scheme == "https" || u.Opaque != "":
		return errors.New("has no host")
	case scheme == "http":
		return errors.New("must be https, unless its host is localhost, 127.0.0.1 or [::1]")
	case !slices.Contains(knownSchemes, scheme) && !slices.Contains(s.config.Schemes, scheme):
		return errors.New("has a scheme that is not in the server's POSTERN_OAUTH_SCHEMES")
	}
	return nil
}

func isLoopback(u *url.URL) bool {
	return u.Scheme == "http" && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname())
}

// sameRedirect is equality, except on loopback: a native app takes whatever port is
// free (RFC 8252 7.3), and writes its root with or without a slash.
func sameRedirect(registered, asked string) bool {
	a, errA := parseURI(registered)
	b, errB := parseURI(asked)
	return registered == asked || errA == nil && errB == nil && isLoopback(a) && isLoopback(b) &&
		a.Hostname() == b.Hostname() && a.RequestURI() == b.RequestURI()
}
