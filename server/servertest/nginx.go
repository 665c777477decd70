package servertest

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/postern-mcp/postern/internal/base/checkout"
)

// nginxMain is what a distribution's own file provides, kept inside the test's directory.
const nginxMain = `
daemon off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
%s
}`

// Nginx is the installed nginx, running docs/nginx.conf on loopback.
type Nginx struct {
	// PlainAddr stands in for port 80.
	PlainAddr string

	addr        string
	certificate Certificate
}

// StartNginx puts nginx in front of the server at upstream, which it reaches from 127.0.0.1.
// It leaves out the directives that start with any of without.
// If nginx is missing it skips the test, or fails it when CI=true.
func StartNginx(tb testing.TB, upstream string, without ...string) Nginx {
	tb.Helper()
	program := findDaemon(tb, "nginx")
	secure, secureAddr := socket(tb)
	plain, plainAddr := socket(tb)
	n := Nginx{addr: secureAddr, PlainAddr: plainAddr, certificate: NewCertificate(tb)}

	documented, err := os.ReadFile(checkout.Path("docs/nginx.conf"))
	must(tb, err)
	changes := map[string]string{
		"server 127.0.0.1:8080": "server " + upstream, "listen 443": "listen " + n.addr, "listen 80": "listen " + n.PlainAddr,
		"/etc/ssl/postern/fullchain.pem": n.certificate.CertFile, "/etc/ssl/postern/privkey.pem": n.certificate.KeyFile,
	}
	for _, directive := range without {
		changes["  "+directive] = "# " + directive
	}
	site := string(documented)
	for from, to := range changes {
		if !strings.Contains(site, from) {
			tb.Fatalf("docs/nginx.conf has no %q", from)
		}
		site = strings.ReplaceAll(site, from, to)
	}
	dir := tb.TempDir()
	must(tb, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxMain, site), 0o600))

	// nginx takes over the sockets that NGINX names, so there is no race for a port and no wait for it to start.
	cmd := exec.CommandContext(tb.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Env, cmd.ExtraFiles = []string{"NGINX=3;4;"}, []*os.File{secure, plain}
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "-g", "user root;") // its usual user cannot enter the test's directory
	}
	cmd.Stderr = tb.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // a kill would leave its worker running
	must(tb, cmd.Start())
	tb.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context stops it
	must(tb, secure.Close())
	must(tb, plain.Close())
	return n
}

// Transport takes requests for https://PublicHost to nginx, from the loopback address from.
func (n Nginx) Transport(from string) *http.Transport { return n.certificate.Transport(n.addr, from) }

func findDaemon(tb testing.TB, daemon string) string {
	tb.Helper()
	for _, name := range []string{daemon, "/usr/sbin/" + daemon} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	missing := "this test needs " + daemon + ", on PATH or in /usr/sbin"
	if os.Getenv("CI") == "true" {
		tb.Fatal(missing)
	}
	tb.Skip(missing)
	return ""
}

func socket(tb testing.TB) (file *os.File, addr string) {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(tb, err)
	defer listener.Close()
	file, err = listener.File()
	must(tb, err)
	return file, listener.Addr().String()
}
