package oauth_test

import (
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/oauth/oauthtest"
	"github.com/postern-mcp/postern/server"
)

// soundDocument has ID in place of its own address.
const soundDocument = `{"client_id":"ID","client_name":"Editor","redirect_uris":["http://localhost/callback"]}`

func documentWith(fields string) string { return "{" + fields + "," + soundDocument[1:] }

// publisher is a client's own host.
type publisher struct {
	*fixture

	client               oauthtest.Client
	handler              atomic.Value
	connections, fetches atomic.Int32
}

// publish starts a host that the server trusts and, unless configure says otherwise, may reach.
func publish(t *testing.T, configure ...func(*server.Config)) *publisher {
	t.Helper()
	p := &publisher{}
	host := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p.fetches.Add(1)
		p.handler.Load().(func(http.ResponseWriter))(w)
	}))
	host.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			p.connections.Add(1)
		}
	}
	host.StartTLS()
	t.Cleanup(host.Close)
	p.fixture = setup(t, append([]func(*server.Config){func(c *server.Config) {
		c.OutboundAllow, c.OutboundRoots = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, x509.NewCertPool()
		c.OutboundRoots.AddCert(host.Certificate())
	}}, configure...)...)
	p.client = oauthtest.Client{T: t, Origin: p.URL, ID: host.URL + "/client.json", RedirectURI: "http://localhost:58135/callback"}
	p.serve(http.StatusOK, soundDocument)
	return p
}

func (p *publisher) serve(status int, body string, headers ...string) {
	p.handler.Store(func(w http.ResponseWriter) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Add(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, strings.Replace(body, `"ID`, `"`+p.client.ID, 1))
	})
}

func (p *publisher) turnedAway(want string) {
	p.t.Helper()
	if _, err := p.authorize(p.client); fault.CodeOf(err) != fault.ValueInvalid || !strings.Contains(err.Error(), want) {
		p.t.Errorf("error = %v, want a local one that says %q", err, want)
	}
}

func TestADocumentMayListGrantsAndMethodsThatAreNotOurs(t *testing.T) {
	p := publish(t)
	p.serve(http.StatusOK, "\ufeff"+documentWith(`"grant_types":["authorization_code","urn:ietf:params:oauth:grant-type:jwt-bearer"],"extra":{},
		"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["private_key_jwt","none"]`))
	pair := p.connect(p.client)
	if got := p.connection().Client; got.ID != p.client.ID || got.Name != "Editor" {
		t.Errorf("connected to %+v", got)
	}
	p.pass("2 days")
	p.works(p.client.Refresh(pair.RefreshToken, "client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer", "client_assertion", "a.b.c"))
	if n := p.fetches.Load(); n != 1 {
		t.Errorf("%d fetches, want the one for consent", n)
	}
}

func TestADocumentMustNameItselfAndTheRedirect(t *testing.T) {
	p := publish(t)
	for want, document := range map[string]string{
		"names another address": strings.Replace(soundDocument, "ID", "ID2", 1),
		"has registered":        strings.Replace(soundDocument, "callback", "other", 1),
		"no usable redirect":    strings.Replace(soundDocument, "callback", `\u0000`, 1),
		"shared secret":         documentWith(`"token_endpoint_auth_method":"client_secret_basic"`),
		"method none":           documentWith(`"token_endpoint_auth_method":"private_key_jwt"`),
		"authorization_code":    documentWith(`"grant_types":["implicit"]`),
		"wrong type":            documentWith(`"grant_types":1`),
		"larger than 16 KB":     documentWith(`"padding":"` + strings.Repeat("x", 17<<10) + `"`),
		"not JSON":              "<html>",
	} {
		p.serve(http.StatusOK, document, "Cache-Control: no-store")
		p.turnedAway(want)
	}
	p.serve(http.StatusFound, soundDocument, "Location: /elsewhere")
	p.turnedAway("status 302")

	p.client.RedirectURI = "javascript://app.example/%0aalert(1)"
	p.serve(http.StatusOK, strings.Replace(soundDocument, "http://localhost/callback", p.client.RedirectURI, 1))
	p.turnedAway("has a scheme")
}

func TestADocumentIsKeptAsLongAsItsHeadersSay(t *testing.T) {
	p := publish(t)
	for _, tc := range []struct {
		headers      []string
		fresh, stale string // how long it is still used, and how much longer until it is not
	}{
		{nil, "4 minutes", "1 minute"},
		{[]string{"Cache-Control: public", "Cache-Control: Max-Age=3600", "Age: 600"}, "49 minutes", "1 minute"},
		{[]string{"Cache-Control: max-age=99999999999999999999"}, "23 hours", "1 hour"},
		{[]string{"Expires: Fri, 01 Jan 2100 00:00:00 GMT"}, "23 hours", "1 hour"},
		{[]string{"Expires: 0"}, "", "0"},
		{[]string{"Cache-Control: no-cache, max-age=60"}, "", "0"},
		{[]string{"Cache-Control: no-store"}, "", "0"},
	} {
		p.serve(http.StatusOK, soundDocument, tc.headers...)
		for i, wait := range []string{"2 days", tc.fresh, tc.stale} {
			if wait == "" {
				continue
			}
			p.pass(wait)
			p.fetches.Store(0)
			_, err := p.authorize(p.client)
			if fetched := p.fetches.Load() > 0; err != nil || fetched != (i != 1) {
				t.Errorf("%q, %s later: fetched = %v (error: %v)", tc.headers, wait, fetched, err)
			}
		}
	}
	if p.count("oauth_clients WHERE id LIKE 'https:%'") != 0 {
		t.Error("a no-store document was kept")
	}
}

func TestTheLastGoodCopyStandsInUntilTheHostWithdrawsIt(t *testing.T) {
	p := publish(t)
	p.allow(p.client)
	for _, status := range []int{http.StatusForbidden, http.StatusBadGateway, http.StatusOK} {
		p.serve(status, "<html>Are you human?")
		p.pass("9 days")
		p.connect(p.client)
	}
	p.pass("4 days")
	p.turnedAway("POSTERN_OAUTH_PINNED")

	p.serve(http.StatusOK, soundDocument, "Cache-Control: no-cache")
	p.allow(p.client)
	p.serve(http.StatusNotFound, "")
	p.turnedAway("does not exist")
	p.serve(http.StatusForbidden, "")
	p.turnedAway("status 403")
}

func TestWithFetchingOffOnlyAPinnedDocumentIsKnown(t *testing.T) {
	p := publish(t, func(c *server.Config) { c.OAuthNoFetch = true })
	p.publishes(serverMetadata, `"client_id_metadata_document_supported":false`)
	p.turnedAway("does not fetch")

	file := filepath.Join(t.TempDir(), "editor.json")
	p.check(os.WriteFile(file, []byte(strings.Replace(soundDocument, "ID", p.client.ID, 1)), 0o600))
	settings, err := server.LoadConfig([]string{"POSTERN_OAUTH_PINNED=" + file})
	p.check(err)
	p.replica(func(c *server.Config) { c.OAuthPinned, c.OutboundAllow = settings.OAuthPinned, p.Config.OutboundAllow }).connect(p.client)
	if n := p.connections.Load(); n != 0 {
		t.Errorf("the host had %d connections", n)
	}
}

func TestByDefaultNoDocumentIsFetchedFromLoopback(t *testing.T) {
	p := publish(t, func(c *server.Config) { c.OutboundAllow = nil })
	p.turnedAway("could not be reached")
	p.client.ID = strings.Replace(p.client.ID, "127.0.0.1", "localhost", 1)
	p.turnedAway("could not be reached")
	if n := p.connections.Load(); n != 0 {
		t.Errorf("the listener had %d connections", n)
	}
}
