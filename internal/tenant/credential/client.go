package credential

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Client is the OAuth client that a connection was granted to.
type Client struct {
	// ID is the https URL of the client's metadata document, or else the id that it registered under.
	ID string
	// Name is what the client calls itself. Nothing vouches for it.
	Name string
	// RedirectURI is where the member's browser takes the code.
	RedirectURI string
}

// DocumentHost returns the host that publishes the client's metadata, which is
// all that is verified about a client. It is "" for one that registered itself.
func (c Client) DocumentHost() string {
	document, err := url.Parse(c.ID)
	if err != nil || document.Scheme != "https" {
		return ""
	}
	return strings.ToLower(document.Host)
}

// Identity returns what a policy knows c by.
func (c Client) Identity() access.Client {
	if c.DocumentHost() == "" {
		return access.ClientAt("", c.RedirectURI)
	}
	return access.ClientAt(c.ID, c.RedirectURI)
}

// Destination returns who receives the code: a host, or a scheme such as "cursor://"
// for an installed app, whose host part proves nothing. local is true if any
// program on the member's own device could be the receiver.
func (c Client) Destination() (name string, local bool) {
	redirect, err := url.Parse(c.RedirectURI)
	switch {
	case err != nil:
		return "", false
	case redirect.Scheme != "https" && redirect.Scheme != "http":
		return redirect.Scheme + "://", true
	}
	host := strings.ToLower(redirect.Hostname())
	address, _ := netip.ParseAddr(host)
	return host, host == "localhost" || address.IsLoopback()
}
