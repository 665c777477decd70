package safehttp_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/safehttp"
)

var loopback = safehttp.Options{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}

// Nothing here is dialled.
func TestOnlyPublicAddressesArePermitted(t *testing.T) {
	t.Parallel()
	for want, addresses := range map[bool]string{
		true: `1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0
			172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255
			::ffff:11.0.0.0 2001:200:: 2003:: 2600::1 2a00::1`,
		false: `0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.255.255.255 168.63.129.16
			169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.1 192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255
			198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 100::1 2001::1 2001:2::1
			2001:db8::1 2002:a00:1:: 2002:a00:1::%eth0 3fff::1 fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := safehttp.Permits(netip.MustParseAddr(address), nil); got != want {
				t.Errorf("Permits(%s) = %v", address, got)
			}
		}
	}
	if safehttp.Permits(netip.Addr{}, nil) {
		t.Error("the zero address is permitted")
	}
}

func TestAnAllowedRangeOpensNoOther(t *testing.T) {
	t.Parallel()
	allowed := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}
	for address, want := range map[string]bool{"10.1.2.3": true, "::ffff:10.1.2.3": true, "11.0.0.0": true, "10.2.0.0": false, "127.0.0.1": false} {
		if got := safehttp.Permits(netip.MustParseAddr(address), allowed); got != want {
			t.Errorf("Permits(%s) = %v", address, got)
		}
	}
}

func listen(t *testing.T, handler http.Handler) (url string, connections *atomic.Int32) {
	t.Helper()
	server, connections := httptest.NewUnstartedServer(handler), new(atomic.Int32)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL, connections
}

func get(client *http.Client, url string) (status int, err error) {
	response, err := client.Get(url)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestLoopbackGetsNoConnectionUnlessAllowed(t *testing.T) {
	t.Parallel()
	url, connections := listen(t, http.NotFoundHandler())
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		if _, err := get(safehttp.New(safehttp.Options{}, time.Minute), strings.Replace(url, "127.0.0.1", host, 1)); !errors.Is(err, safehttp.ErrForbidden) {
			t.Errorf("%s: error = %v", host, err)
		}
	}
	if _, err := get(safehttp.New(loopback, time.Minute), url); err != nil || connections.Load() != 1 {
		t.Errorf("once allowed: error = %v, with %d connections in all, want 1", err, connections.Load())
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	target, connections := listen(t, http.NotFoundHandler())
	url, _ := listen(t, http.RedirectHandler(target, http.StatusFound))
	if status, err := get(safehttp.New(loopback, time.Minute), url); status != http.StatusFound || connections.Load() != 0 {
		t.Errorf("status = %d (error: %v), and the target had %d connections", status, err, connections.Load())
	}
}

func TestASilentHostIsGivenUp(t *testing.T) {
	t.Parallel()
	url, _ := listen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	if _, err := get(safehttp.New(loopback, 20*time.Millisecond), url); !os.IsTimeout(err) {
		t.Errorf("error = %v, want a timeout", err)
	}
}
