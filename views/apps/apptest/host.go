// Package apptest shows the MCP App views in Chromium, through the official host bridge, against a running server.
package apptest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

const hostPage = `<!doctype html><meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">
<style>body { margin: 0 } iframe { display: block; width: 100%; border: 0 }</style><body><script src="/host.js"></script>`

// Host is a chat with one view in it. The methods of its Chromium work inside the view.
// A view that tries to load anything breaks the host's policy, which fails the test.
type Host struct {
	*webtest.Chromium

	t     testing.TB
	mu    sync.Mutex
	token string
}

// New opens a chat that is connected to the server at origin.
func New(t testing.TB, origin, token string) *Host {
	t.Helper()
	target, err := url.Parse(origin)
	if err != nil {
		t.Fatal(err)
	}
	h, script, routes := &Host{t: t, token: token}, bundle(t), http.NewServeMux()
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, hostPage) })
	routes.HandleFunc("/host.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		_, _ = w.Write(script)
	})
	// A real host calls from its own server, with the token and without an Origin.
	routes.Handle("POST /mcp", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		h.mu.Lock()
		defer h.mu.Unlock()
		r.SetURL(target)
		r.Out.Header.Del("Origin")
		r.Out.Header.Set("Authorization", "Bearer "+h.token)
	}})
	chat := httptest.NewServer(routes)
	t.Cleanup(chat.Close)

	browser := webtest.NewChromium(t, chat.URL)
	browser.Open("/")
	h.Chromium = browser.InFrame("iframe", "host.resting()")
	return h
}

var bundled struct {
	sync.Mutex

	script []byte
}

func bundle(t testing.TB) []byte {
	t.Helper()
	bundled.Lock()
	defer bundled.Unlock()
	if bundled.script == nil {
		script, err := mcptest.Node(t, "-e", `require("esbuild").buildSync({entryPoints: ["host.js"], bundle: true, drop: ["console"]})`).Output()
		if err != nil {
			t.Fatalf("bundle the host: %v", err)
		}
		bundled.script = script
	}
	return bundled.script
}

// Use makes every later call with another token.
func (h *Host) Use(token string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.token = token
}

// Run calls a tool as the model, shows its view, and returns the text of its result.
func (h *Host) Run(tool, arguments string) string {
	h.t.Helper()
	return webtest.Eval[string](h.Chromium, fmt.Sprintf("host.run(%q, %s)", tool, arguments))
}

// Reopen removes the view and shows it again with its first result.
func (h *Host) Reopen() {
	h.t.Helper()
	webtest.Eval[bool](h.Chromium, "host.mount().then(() => true)")
}

// Told waits until the model has been told text, and returns all that it has been told.
func (h *Host) Told(text string) string {
	h.t.Helper()
	h.Until(fmt.Sprintf("host.told.includes(%q)", text))
	return webtest.Eval[string](h.Chromium, "host.told")
}

// Opened waits for the view to open a link, and returns the first that has not been returned.
func (h *Host) Opened() string {
	h.t.Helper()
	h.Until("host.opened.length > 0")
	return webtest.Eval[string](h.Chromium, "host.opened.shift()")
}

// Calls returns the tools that the view has called, in order.
func (h *Host) Calls() []string {
	h.t.Helper()
	return webtest.Eval[[]string](h.Chromium, "host.calls")
}

// Stage is where a call is held.
type Stage string

// The stages: before the server has the call, and after it has answered.
const (
	Request Stage = "request"
	Reply   Stage = "reply"
)

// Hold stops the view's next call of tool at a stage, until Release or Break.
func (h *Host) Hold(tool string, at Stage) {
	h.t.Helper()
	webtest.Eval[bool](h.Chromium, fmt.Sprintf("host.hold(%q, %q)", tool, at))
}

// AwaitHeld waits for the call to be stopped.
func (h *Host) AwaitHeld() {
	h.t.Helper()
	webtest.Eval[bool](h.Chromium, "host.held.arrived.promise")
}

// Release lets the held call go on.
func (h *Host) Release() {
	h.t.Helper()
	webtest.Eval[bool](h.Chromium, "host.held.arrived.promise.then(() => (host.held.released.resolve(), true))")
}

// Break fails the held call as a lost connection would.
func (h *Host) Break() {
	h.t.Helper()
	webtest.Eval[bool](h.Chromium, "host.held.arrived.promise.then(() => (host.held.released.reject(new Error('The connection was lost.')), true))")
}
