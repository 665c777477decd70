package web

import (
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/watch"
)

// maxPushBytes is many times the size of Gmail's notification.
const maxPushBytes = 16 << 10

// receivePush answers Pub/Sub, which delivers again after anything but a success.
func (h *Handler) receivePush(c echo.Context) error {
	r := c.Request()
	envelope, err := io.ReadAll(http.MaxBytesReader(c.Response(), r.Body, maxPushBytes))
	if err != nil {
		return c.JSON(http.StatusRequestEntityTooLarge, fault.New(fault.TooLarge, "A push is at most %d KB.", maxPushBytes>>10))
	}
	token := strings.TrimPrefix(r.Header.Get(echo.HeaderAuthorization), "Bearer ")
	err = h.Watches.Receive(r.Context(), h.link(watch.PushPath), token, envelope)
	switch refusal, ok := fault.As(err); {
	case err == nil:
		return c.NoContent(http.StatusNoContent)
	case !ok:
		h.Log.ErrorContext(r.Context(), "a push was not stored", "error", err)
		return c.NoContent(http.StatusServiceUnavailable)
	default:
		// Pub/Sub shows the operator only the status.
		h.Log.WarnContext(r.Context(), "a push was refused", "reason", refusal)
		if refusal.Code == fault.ValueInvalid {
			return c.JSON(http.StatusBadRequest, refusal)
		}
		return c.JSON(statusOf(refusal), refusal)
	}
}
