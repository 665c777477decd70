package web

import (
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/ratelimit"
)

// limitCallsOut is for the routes that make Postern call another server: the provider, or the host of a client's document.
func (h *Handler) limitCallsOut(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if wait := h.callsOut.Take(ratelimit.Network(clientAddress(c)), time.Now()); wait > 0 {
			c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(wait))
			return fault.New(fault.Throttled, "Too many requests have come from this address. Reload the page in %d s.", wait)
		}
		return next(c)
	}
}
