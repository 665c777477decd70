package webhook

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/safehttp"
)

const maxURL = 1000

var (
	// hostName leaves out the old forms of an address, such as 2130706433 and 0x7f.1.
	hostName = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z_][a-z0-9_-]*$`)
	// privateName matches names that no public resolver knows.
	privateName = regexp.MustCompile(`^[^.]+$|\.(internal|local|localdomain|lan|svc|home\.arpa)$`)
)

func forPlainHTTP(outbound safehttp.Options) safehttp.Options {
	outbound.OnlyAllowed = true
	return outbound
}

// checkURL refuses what is sure to fail. It looks no name up: a query would carry
// data out before anybody approved, and each delivery checks the address that it dials.
func checkURL(text string, outbound safehttp.Options) error {
	refuse := func(format string, args ...any) error {
		return fault.New(fault.ValueInvalid, format, args...).Expecting("a public HTTPS address, such as https://hooks.example.com/postern.").On("url")
	}
	if len(text) > maxURL {
		return refuse("The URL is longer than %d characters.", maxURL)
	}
	// What a person approves must read as it works.
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return refuse("The URL must be ASCII with no spaces. Write its host in Punycode, and percent-encode the rest.")
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || !hasHost(u) {
		return refuse("That is not an HTTPS URL.")
	}
	switch host := hostOf(u); {
	case u.User != nil || strings.Contains(text, "#"):
		return refuse("The URL cannot hold a user name, a password or a fragment.")
	case u.Scheme == "http" && !mayReach(host, forPlainHTTP(outbound)):
		return refuse("The URL must use HTTPS. Plain HTTP works only within the networks that the operator allows.")
	case !mayReach(host, outbound):
		return refuse("The URL names a private or reserved address, which webhooks do not reach.")
	}
	return nil
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

func hasHost(u *url.URL) bool {
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return false
	}
	_, err := netip.ParseAddr(hostOf(u))
	return err == nil || hostName.MatchString(hostOf(u))
}

func mayReach(host string, outbound safehttp.Options) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return outbound.Permits(addr)
	}
	switch {
	case host == "localhost" || strings.HasSuffix(host, ".localhost"):
		return outbound.Permits(netip.AddrFrom4([4]byte{127, 0, 0, 1})) || outbound.Permits(netip.IPv6Loopback())
	case privateName.MatchString(host):
		return slices.ContainsFunc(outbound.Allowed, func(network netip.Prefix) bool { return !network.Addr().IsLoopback() })
	default:
		return !outbound.OnlyAllowed
	}
}
