package server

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

var pushStatuses = map[fault.Code]int{
	fault.Unauthenticated: http.StatusUnauthorized, fault.ValueInvalid: http.StatusBadRequest, fault.NotFound: http.StatusNotFound,
}

// receivePush answers Pub/Sub, which delivers again after anything but a success.
func (s *Server) receivePush(c echo.Context) error {
	r := c.Request()
	envelope, err := io.ReadAll(http.MaxBytesReader(c.Response(), r.Body, maxPushBytes))
	if err != nil {
		return c.JSON(http.StatusRequestEntityTooLarge, fault.New(fault.TooLarge, "A push is at most %d KB.", maxPushBytes>>10))
	}
	token := strings.TrimPrefix(r.Header.Get(echo.HeaderAuthorization), "Bearer ")
	err = s.Watches.Receive(r.Context(), s.link(watch.PushPath), token, envelope)
	switch refusal, ok := fault.As(err); {
	case err == nil:
		return c.NoContent(http.StatusNoContent)
	case !ok:
		s.Log.ErrorContext(r.Context(), "a push was not stored", "error", err)
		return c.NoContent(http.StatusServiceUnavailable)
	default:
		// Pub/Sub shows the operator only the status.
		s.Log.WarnContext(r.Context(), "a push was refused", "reason", refusal)
		return c.JSON(pushStatuses[refusal.Code], refusal)
	}
}

func (s *Server) mountPushes(e *echo.Echo) { e.POST(watch.PushPath, s.receivePush) }
