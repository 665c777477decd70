package mcp

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// hostedClients name themselves in Origin even when they call from their own servers.
var hostedClients = []string{"https://claude.ai", "https://chatgpt.com"}

// guardOrigin refuses pages of other sites, whether they come by their own name or
// by rebinding it to this server. It answers preflights, which carry no credential.
func (e *Endpoint) guardOrigin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, header := c.Request(), c.Response().Header()
		if !e.servesHost(r.Host) {
			return e.forbid(c, "Host", r.Host, "POSTERN_URL")
		}
		header.Add("Vary", "Origin")
		if origin := r.Header.Get("Origin"); origin != "" {
			if !e.allowsOrigin(origin, r.Host) {
				return e.forbid(c, "Origin", origin, "POSTERN_ALLOWED_ORIGINS")
			}
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
		}
		if r.Method != http.MethodOptions {
			return next(c)
		}
		header.Set("Access-Control-Allow-Methods", "POST, GET, DELETE")
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Max-Age", "7200")
		return c.NoContent(http.StatusNoContent)
	}
}

func (e *Endpoint) forbid(c echo.Context, header, value, setting string) error {
	refusal := httpFailure(http.StatusForbidden, "%s %.200q is not allowed. The operator sets it with %s.", header, value, setting)
	e.config.Log.WarnContext(c.Request().Context(), "MCP request refused", "reason", refusal.Message)
	return send(c, refusal.reply(nil))
}

// servesHost accepts the public name, and loopback, which is what a proxy on the
// same machine may send. Ports are ignored: rebinding changes the name.
func (e *Endpoint) servesHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if strings.EqualFold(name, e.config.URL.Hostname()) || strings.EqualFold(name, "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(name)
	return err == nil && addr.IsLoopback()
}

func (e *Endpoint) allowsOrigin(origin, host string) bool {
	is := func(other string) bool { return strings.EqualFold(origin, other) }
	scheme := e.config.URL.Scheme + "://"
	return is(scheme+e.config.URL.Host) || is(scheme+host) ||
		slices.ContainsFunc(hostedClients, is) || slices.ContainsFunc(e.config.AllowedOrigins, is)
}
