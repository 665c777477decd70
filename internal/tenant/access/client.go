package access

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// ClientRule admits OAuth clients by something that they cannot merely claim:
//
//	https://app.example/client.json   this metadata document, or this very redirect
//	app.example                       any HTTPS redirect to exactly this host
//	localhost                         any loopback redirect: every program on a member's computer
//	cursor://                         any redirect with this scheme
type ClientRule string

// Loopback is the rule for every loopback redirect, whatever its address and port.
const Loopback ClientRule = "localhost"

const maxClientRule = 512

// Client is the rules that a connection's client matches. Its name is not among them.
type Client struct{ Document, Redirect, Destination ClientRule }

// ClientAt returns the client that gets its codes at redirectURI. The document is
// the URL of the metadata that lists that redirect, or "" if the client registered itself.
func ClientAt(document, redirectURI string) Client {
	client := Client{Document: ClientRule(document), Redirect: ClientRule(redirectURI)}
	if redirect, err := url.Parse(redirectURI); err == nil {
		client.Destination = destination(redirect)
	}
	return client
}

func (c Client) matches(rule ClientRule) bool {
	return rule != "" && (rule == c.Document || rule == c.Redirect || rule == c.Destination)
}

// destination returns who receives a redirect to u. Under a custom scheme that is whichever
// program claims the scheme, so the host there proves nothing and is left out.
func destination(u *url.URL) ClientRule {
	host := strings.ToLower(u.Hostname())
	address, _ := netip.ParseAddr(host)
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		return ClientRule(u.Scheme + "://")
	case host == string(Loopback) || address.IsLoopback():
		return Loopback
	case u.Scheme == "https":
		return ClientRule(host)
	default:
		return ""
	}
}

var (
	plainText = regexp.MustCompile(`^[!-~]+$`)
	hostName  = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`)
)

// ParseClientRule reads a rule as people write or paste one.
func ParseClientRule(text string) (ClientRule, error) {
	text = strings.TrimSpace(text)
	address := text
	if !strings.Contains(text, ":/") {
		address = "https://" + text
	}
	u, err := url.Parse(address)
	if err != nil || len(text) > maxClientRule || !plainText.MatchString(text) || u.User != nil || u.Fragment != "" {
		return "", badRule(text, "is not an address")
	}
	switch rule := destination(u); {
	case rule == Loopback || strings.HasSuffix(string(rule), "://"):
		return rule, nil
	case rule == "":
		return "", badRule(text, "is plain HTTP, which only localhost may use")
	case strings.Contains(string(rule), "*"):
		return "", badRule(text, "has a wildcard: list each host")
	case !hostName.MatchString(string(rule)):
		return "", badRule(text, "is not a host, and a client's name proves nothing")
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return ClientRule(address), nil
	case u.Port() != "":
		return "", badRule(text, "has a port, but a host is admitted on every port")
	default:
		return rule, nil
	}
}

func badRule(text, why string) error {
	return fault.New(fault.ValueInvalid, "%.80q %s.", text, why).On("clients").
		Expecting("a host (claude.ai), a metadata URL (https://…/client.json), a scheme (cursor://) or localhost")
}
