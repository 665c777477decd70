package oauth

import (
	"regexp"
	"strings"
	"testing"
)

// These say where a browser would go without the help of net/url, which the code under test uses.
var (
	toLoopback = regexp.MustCompile(`^(?i:http)://(localhost|127\.0\.0\.1|\[::1\])(?::\d*)?([/?].*)?$`)
	toWebHost  = regexp.MustCompile(`^(?i:https)://[^/?@:][^/?@]*([/?].*)?$`)
	toKnownApp = regexp.MustCompile(`^(?i:cursor|vscode|vscode-insiders):([/?].*)?$`)
	plainASCII = regexp.MustCompile(`^[!-"$-\[\]-~]+$`) // without the backslash and the fragment's sign
)

// A code goes only to HTTPS, to this computer or to a known app, and only where the client registered.
func FuzzRedirect(f *testing.F) {
	for _, seed := range [][2]string{
		{"https://app.example/cb", "https://app.example:444/cb"},
		{"http://127.0.0.1/", "http://127.0.0.1:8123"},
		{"http://[::1]:1/cb?a=b", "HTTP://[::1]:2/cb?a=b"},
		{"http://localhost/cb", "http://localhost:80@other.example/cb"},
		{"http://localhost/cb", `http://localhost\.other.example/cb`},
		{"http://localhost/cb", "http://localhost.other.example/cb"},
		{"cursor://app/cb", "cursor://app/cb#"},
		{"javascript://localhost/%0aalert(1)", "https:///cb"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, registered, asked string) {
		if new(Server).checkRedirect(registered) != nil {
			return
		}
		if !plainASCII.MatchString(registered) || !toLoopback.MatchString(registered) && !toWebHost.MatchString(registered) && !toKnownApp.MatchString(registered) {
			t.Fatalf("%q may be registered", registered)
		}
		if asked == registered || !sameRedirect(registered, asked) {
			return
		}
		a, b := toLoopback.FindStringSubmatch(registered), toLoopback.FindStringSubmatch(asked)
		if a == nil || b == nil || !plainASCII.MatchString(asked) || a[1] != b[1] {
			t.Fatalf("%q passes for %q", asked, registered)
		}
		// A browser escapes some characters of a path, so only paths without escapes can be told apart.
		if !strings.Contains(a[2]+b[2], "%") && strings.TrimPrefix(a[2], "/") != strings.TrimPrefix(b[2], "/") {
			t.Fatalf("%q passes for %q, which has another path", asked, registered)
		}
	})
}
