package web

import (
	"crypto/rand"
	"crypto/subtle"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// A POST passes two checks. The browser must not say that it comes from another origin,
// which Handler.origins decides. And it must repeat a cookie in its form, which covers
// clients that say nothing of their origin.

const formTokenLifetime = 365 * 24 * time.Hour

var errForged = fault.New(fault.AccessDenied,
	"This form has expired or came from another site, so nothing was changed. Go back, reload the page and try again.")

// formToken returns the browser's token, giving it one if it has none.
func (h *Handler) formToken(c echo.Context) string {
	token := h.cookie(c, csrfCookie)
	if token == "" {
		token = rand.Text()
		h.setCookie(c, csrfCookie, token, formTokenLifetime)
	}
	return token
}

func (h *Handler) checkFormToken(c echo.Context, sent string) error {
	if sent == "" || subtle.ConstantTimeCompare([]byte(sent), []byte(h.cookie(c, csrfCookie))) != 1 {
		return errForged
	}
	return nil
}
