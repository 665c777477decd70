package server

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/labstack/echo/v4"
)

// Network is where a trusted proxy connects from.
type Network struct{ net.IPNet }

// UnmarshalText reads CIDR notation, or a single address.
func (n *Network) UnmarshalText(text []byte) error {
	entry := strings.TrimSpace(string(text))
	if ip := net.ParseIP(entry); ip != nil {
		n.IPNet = net.IPNet{IP: ip, Mask: net.CIDRMask(8*net.IPv6len, 8*net.IPv6len)}
		return nil
	}
	_, network, err := net.ParseCIDR(entry)
	if err != nil {
		return fmt.Errorf("%q is not an address or a network, such as 10.0.0.0/24", entry)
	}
	if ones, _ := network.Mask.Size(); ones == 0 {
		return fmt.Errorf("%s would let any client choose its own address; name the proxy's network", entry)
	}
	n.IPNet = *network
	return nil
}

func (c *Config) settleTLS() error {
	switch {
	case c.TLSCert == "" && c.TLSKey == "":
		return nil
	case c.TLSKey == "":
		return errors.New("POSTERN_TLS_KEY must be set when POSTERN_TLS_CERT is")
	case c.TLSCert == "":
		return errors.New("POSTERN_TLS_CERT must be set when POSTERN_TLS_KEY is")
	case c.URL == nil || c.URL.Scheme != "https":
		return errors.New("POSTERN_URL must be set to the public https origin when POSTERN_TLS_CERT is")
	}
	return nil
}

// clientAddress finds the nearest hop that is not a trusted proxy. Nothing else is ever taken
// from forwarding headers: the scheme and host of every link are POSTERN_URL's.
func (c *Config) clientAddress() echo.IPExtractor {
	// Left alone, Echo trusts every private address.
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range c.TrustedProxies {
		trust = append(trust, echo.TrustIPRange(&proxy.IPNet))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}

// behindUnnamedProxy reports whether something else must be ending TLS, and will pass for every client.
func (c *Config) behindUnnamedProxy() bool {
	return c.URL.Scheme == "https" && c.TLSCert == "" && len(c.TrustedProxies) == 0
}
