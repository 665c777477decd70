package web

import (
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"
)

const (
	sessionCookie = "postern_session"
	csrfCookie    = "postern_csrf"
	flashCookie   = "postern_flash"
	// browserCookie marks a browser that has signed in before.
	browserCookie = "postern_browser"
	// workspaceCookie names the workspace that the browser was last in.
	workspaceCookie = "postern_workspace"
)

func (h *Handler) isHTTPS() bool { return h.URL.Scheme == "https" }

// cookieName adds the prefix that stops a sibling subdomain from planting the cookie.
// Browsers accept it only over https, which every address but loopback has.
func (h *Handler) cookieName(name string) string {
	if h.isHTTPS() {
		return "__Host-" + name
	}
	return name
}

// cookie returns "" for a cookie that is missing or malformed.
func (h *Handler) cookie(c echo.Context, name string) string {
	cookie, err := c.Cookie(h.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

func (h *Handler) setCookie(c echo.Context, name, value string, lifetime time.Duration) {
	c.SetCookie(&http.Cookie{ //nolint:gosec // Secure is off on loopback only
		Name: h.cookieName(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: h.isHTTPS(), SameSite: http.SameSiteLaxMode,
	})
}

func (h *Handler) clearCookie(c echo.Context, name string) { h.setCookie(c, name, "", -time.Second) }
