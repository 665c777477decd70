// Package safehttp is the HTTP client for every URL that a user or a client supplies.
// It reaches the public internet only, so that such a URL cannot be aimed at the server's own network.
package safehttp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

const (
	maxHeaderSize = 64 << 10
	maxIdle       = 256
	maxIdleEach   = 32
	idleTimeout   = 30 * time.Second
)

// ErrForbidden is in the chain of a request's error if its host has no permitted address.
var ErrForbidden = errors.New("the address is not on the public internet")

// Options are the operator's exceptions. The zero value makes none.
type Options struct {
	// Allowed are ranges that may be reached although they are not public.
	Allowed []netip.Prefix
	// OnlyAllowed closes the public internet, for requests that are not encrypted.
	OnlyAllowed bool
	// Roots replaces the system's certificate authorities.
	Roots *x509.CertPool
}

// Permits reports whether a client with these options connects to addr.
func (o Options) Permits(addr netip.Addr) bool {
	if o.OnlyAllowed {
		return within(o.Allowed, addr)
	}
	return Permits(addr, o.Allowed)
}

// New returns a client that follows no redirect, uses no proxy, and gives up after timeout,
// which includes reading the body. The caller limits how much of the body it reads.
func New(options Options, timeout time.Duration) *http.Client {
	// Control sees the address that is about to be dialled, so a name cannot change between check and use.
	dialer := &net.Dialer{Timeout: timeout, Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !options.Permits(target.Addr()) {
			return ErrForbidden
		}
		return nil
	}}
	return &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSClientConfig:        &tls.Config{RootCAs: options.Roots},
			TLSHandshakeTimeout:    timeout,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: timeout}, // or a dead connection would take every later request
			MaxResponseHeaderBytes: maxHeaderSize,
			MaxIdleConns:           maxIdle,
			MaxIdleConnsPerHost:    maxIdleEach,
			IdleConnTimeout:        idleTimeout,
		},
	}
}
