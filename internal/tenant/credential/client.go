package credential

import (
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"github.com/postern-mcp/postern/internal/base/label"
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

// Label returns the client's name if that is fit to show, since a member cannot mend it.
func (c Client) Label() string {
	name, err := label.Clean("name", c.Name)
	if err != nil {
		return "Unnamed app"
	}
	return name
}

// DocumentHost returns the host that publishes the client's metadata, which is
// all that is verified about a client. It is "" for one that registered itself.
func (c Client) DocumentHost() string {
	document, err := url.Parse(c.ID)
	if err != nil || document.Scheme != "https" {
		return ""
	}
	return inASCII(strings.ToLower(document.Hostname()))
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
	rule := c.Identity().Destination
	return inASCII(string(rule)), rule == access.Loopback || strings.HasSuffix(string(rule), "://")
}

// inASCII spells out a host whose letters could pass for those of another.
func inASCII(host string) string {
	ascii, _ := idna.Punycode.ToASCII(host) // on failure it still returns what it could convert
	return ascii
}
