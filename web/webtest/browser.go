// Package webtest drives the web app as people do: quickly over HTTP with a
// Browser, or in a real Chromium.
package webtest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/postern-mcp/postern/views"
)

// Browser keeps cookies and follows redirects, but runs no scripts.
// Its methods end the test if a request cannot be made.
type Browser struct {
	t      testing.TB
	origin *url.URL
	// Client may be changed, for instance to stop at redirects.
	Client *http.Client
}

// NewBrowser returns a signed-out Browser for the server at origin.
func NewBrowser(t testing.TB, origin string) *Browser {
	t.Helper()
	parsed, err := url.Parse(origin)
	must(t, err)
	jar, err := cookiejar.New(nil)
	must(t, err)
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &Browser{t: t, origin: parsed, Client: &http.Client{Jar: jar, Transport: transport}}
}

// SignIn signs in through the form, and returns the page that follows.
func (b *Browser) SignIn(email, password string) *Page {
	b.t.Helper()
	page := b.Get("/sign-in").Submit("Sign in", Fields{"email": {email}, "password": {password}})
	if page.URL.Path == "/sign-in" {
		b.t.Fatalf("could not sign in as %s: %s", email, page.Text("main"))
	}
	return page
}

// Get opens a path or a whole URL.
func (b *Browser) Get(address string) *Page {
	b.t.Helper()
	return b.Do(b.NewRequest(http.MethodGet, address, "", nil))
}

// ReloadUntil loads a page that refreshes itself again and again, faster than a browser would, until it shows text.
func (b *Browser) ReloadUntil(page *Page, text string) *Page {
	b.t.Helper()
	for reloads := time.Tick(100 * time.Millisecond); !strings.Contains(page.Text("main"), text); <-reloads {
		if page.Header.Get("Refresh") == "" {
			b.t.Fatalf("the page stopped short of %q: %s", text, page.Text("main"))
		}
		page = b.Get(page.URL.Path)
	}
	return page
}

// Post sends fields with a valid form token, as someone would who edited a page
// to send what it does not offer.
func (b *Browser) Post(address string, fields Fields) *Page {
	b.t.Helper()
	return b.Do(b.NewPost(address, fields))
}

// NewPost returns the request that Post sends.
func (b *Browser) NewPost(address string, fields Fields) *http.Request {
	b.t.Helper()
	// Signed out this is the sign-in page, and signed in the account page: both have a form.
	token := b.Get("/account").Find("[name="+views.FormTokenField+"]").AttrOr("value", "")
	body := views.FormTokenField + "=" + url.QueryEscape(token) + "&" + fields.Encode()
	return b.NewRequest(http.MethodPost, address, urlEncoded, strings.NewReader(body))
}

// NewRequest returns a request with the headers that a browser sends from one of our own pages.
func (b *Browser) NewRequest(method, address, contentType string, body io.Reader) *http.Request {
	b.t.Helper()
	target, err := b.origin.Parse(address)
	must(b.t, err)
	request, err := http.NewRequestWithContext(b.t.Context(), method, target.String(), body)
	must(b.t, err)
	request.Header.Set("Accept", "text/html,*/*")
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	if method == http.MethodPost {
		request.Header.Set("Origin", b.origin.Scheme+"://"+b.origin.Host)
		request.Header.Set("Content-Type", contentType)
	}
	return request
}

// Do sends a request and reads the page that it ends at.
func (b *Browser) Do(request *http.Request) *Page {
	b.t.Helper()
	response, err := b.Client.Do(request)
	must(b.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(b.t, err)
	document, err := goquery.NewDocumentFromReader(bytes.NewReader(body))
	must(b.t, err)
	return &Page{
		Status: response.StatusCode, Header: response.Header, URL: response.Request.URL, Body: string(body),
		browser: b, document: document,
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
