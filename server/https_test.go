package server_test

import (
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const publicURL = "https://" + servertest.PublicHost

// public starts a server whose origin is publicURL, with more settings as the operator writes them.
func public(t *testing.T, settings ...string) *servertest.Server {
	t.Helper()
	set, err := server.LoadConfig(append(settings, "POSTERN_URL="+publicURL))
	check(t, err)
	return servertest.Start(t, func(c *server.Config) {
		c.URL, c.TLSCert, c.TLSKey, c.TrustedProxies, c.LogLevel = set.URL, set.TLSCert, set.TLSKey, set.TrustedProxies, slog.LevelDebug
	})
}

func browserThrough(t *testing.T, transport http.RoundTripper) *webtest.Browser {
	t.Helper()
	b := webtest.NewBrowser(t, publicURL)
	b.Client.Transport = transport
	return b
}

func TestRenewedCertificateIsServedWithoutARestart(t *testing.T) {
	t.Parallel()
	old, renewed := servertest.NewCertificate(t), servertest.NewCertificate(t)
	s := public(t, "POSTERN_TLS_CERT="+old.CertFile, "POSTERN_TLS_KEY="+old.KeyFile)
	owner := s.Workspace("acme")
	serves := func(c servertest.Certificate) {
		t.Helper()
		browserThrough(t, c.Transport(s.Config.Addr, "127.0.0.1")).SignIn(owner.Email, owner.Password)
	}
	client := &http.Client{Transport: old.Transport(s.Config.Addr, "127.0.0.1")}
	stream := mcptest.New(t, s.MCPURL(), s.Key(owner).Token).Through(client).Listen()
	serves(old)

	check(t, os.Rename(renewed.CertFile, old.CertFile))
	serves(old)
	serves(old)
	check(t, os.Remove(old.KeyFile))
	serves(old)
	check(t, os.Symlink(renewed.KeyFile, old.KeyFile))
	serves(renewed)

	s.Stop()
	stream.Ended()
	if warnings := strings.Count(s.Logs(), "previous certificate stays"); warnings != 2 {
		t.Errorf("%d warnings, want one for the mismatch and one for the missing key", warnings)
	}
}

func TestUnusableCertificateStopsTheStart(t *testing.T) {
	t.Parallel()
	one, other := servertest.NewCertificate(t), servertest.NewCertificate(t)
	for want, files := range map[string][2]string{
		"no such file":   {one.CertFile + ".missing", one.KeyFile},
		"does not match": {one.CertFile, other.KeyFile},
		"switched":       {one.KeyFile, one.CertFile},
	} {
		s := server.Server{Config: server.Config{Addr: "127.0.0.1:0", TLSCert: files[0], TLSKey: files[1]}}
		if _, err := s.Listen(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "POSTERN_TLS_CERT") || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want the setting and %q", err, want)
		}
	}
}

func TestBadSettingForHTTPSIsNamed(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"POSTERN_TLS_CERT=a":                   "POSTERN_TLS_KEY",
		"POSTERN_TLS_KEY=b":                    "POSTERN_TLS_CERT",
		"POSTERN_TLS_CERT=a POSTERN_TLS_KEY=b": "POSTERN_URL",
		"POSTERN_TLS_CERT=a POSTERN_TLS_KEY=b POSTERN_URL=http://localhost": "POSTERN_URL",
		"POSTERN_TRUSTED_PROXIES=nginx":                                     `POSTERN_TRUSTED_PROXIES: "nginx" is not`,
		"POSTERN_TRUSTED_PROXIES=10.0.0.0/33":                               "POSTERN_TRUSTED_PROXIES",
		"POSTERN_TRUSTED_PROXIES=10.0.0.1,0.0.0.0/0":                        "POSTERN_TRUSTED_PROXIES: 0.0.0.0/0 would let any client",
		"POSTERN_TRUSTED_PROXIES=::/0":                                      "POSTERN_TRUSTED_PROXIES",
	} {
		if _, err := server.LoadConfig(strings.Fields(settings)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: error = %v, want it to start with %q", settings, err, want)
		}
	}
}

func TestForwardedAddressIsBelievedOnlyFromATrustedProxy(t *testing.T) {
	t.Parallel()
	s := public(t, "POSTERN_TRUSTED_PROXIES=127.0.0.2, 10.1.0.0/16,fd00::/64")
	anyCertificate := servertest.NewCertificate(t)
	for _, tc := range []struct{ peer, forwarded, client string }{
		{"127.0.0.2", "203.0.113.7", "203.0.113.7"},
		{"127.0.0.2", "2001:db8::7", "2001:db8::7"},
		{"127.0.0.2", "198.51.100.1, 203.0.113.7", "203.0.113.7"},
		{"127.0.0.2", "nonsense, 203.0.113.7, 10.1.2.3, fd00::1", "203.0.113.7"},
		{"127.0.0.2", "203.0.113.7, 10.2.0.1", "10.2.0.1"},
		{"127.0.0.2", "nonsense", "127.0.0.2"},
		{"127.0.0.2", "", "127.0.0.2"},
		{"127.0.0.1", "203.0.113.7", "127.0.0.1"},
		{"127.0.0.3", "203.0.113.7, 127.0.0.2", "127.0.0.3"},
	} {
		b := webtest.NewBrowser(t, s.URL)
		b.Client.Transport = anyCertificate.Transport(s.Config.Addr, tc.peer)
		request := b.NewRequest(http.MethodGet, "/healthz", "", nil)
		request.Header.Set("X-Forwarded-For", tc.forwarded)
		request.Header.Set("X-Real-IP", "192.0.2.1")
		request.Header.Set("Forwarded", "for=192.0.2.1")
		before := len(s.Logs())

		b.Do(request)

		if logged := s.Logs()[before:]; !strings.Contains(logged, " from="+tc.client+" ") {
			t.Errorf("%+v: logged %s", tc, logged)
		}
	}
}

func TestForwardingHeadersNeverChangeALink(t *testing.T) {
	t.Parallel()
	s := public(t, "POSTERN_TRUSTED_PROXIES=127.0.0.1")
	b := webtest.NewBrowser(t, s.URL)
	for _, path := range []string{"/mcp/server-card", "/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource/mcp"} {
		request := b.NewRequest(http.MethodGet, path, "", nil)
		request.Header.Set("X-Forwarded-Host", "elsewhere.example")
		request.Header.Set("X-Forwarded-Proto", "http")
		request.Header.Set("Forwarded", "host=elsewhere.example;proto=http")
		if body := b.Do(request).Body; !strings.Contains(body, `"`+publicURL) || strings.Contains(body, "elsewhere") || strings.Contains(body, "http://") {
			t.Errorf("%s: %s", path, body)
		}
	}
}

func TestUnnamedProxyIsWarnedOf(t *testing.T) {
	t.Parallel()
	if log := public(t).Logs(); !strings.Contains(log, "POSTERN_TRUSTED_PROXIES is not set") {
		t.Errorf("the log is:\n%s", log)
	}
}
