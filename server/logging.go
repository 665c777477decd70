package server

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/mcp"
)

// The formats of the log.
const (
	LogJSON = "json"
	LogText = "text"
)

// NewLog returns the log that the settings ask for.
func (c *Config) NewLog(to io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == LogText {
		return slog.New(withRequestIDs{slog.NewTextHandler(to, options)})
	}
	return slog.New(withRequestIDs{slog.NewJSONHandler(to, options)})
}

type requestIDKey struct{}

// withRequestIDs marks each line with the request that it was written for.
type withRequestIDs struct{ slog.Handler }

func (w withRequestIDs) Handle(ctx context.Context, record slog.Record) error {
	if id, ok := ctx.Value(requestIDKey{}).(string); ok {
		record.AddAttrs(slog.String("request_id", id))
		if abandoned(ctx) {
			record.Level = min(record.Level, slog.LevelInfo)
		}
	}
	if !w.Enabled(ctx, record.Level) {
		return nil
	}
	return w.Handler.Handle(ctx, record)
}

// statusAbandoned is nginx's status for a request whose client left before the answer.
const statusAbandoned = 499

// abandoned reports whether a request's client has left. Whatever was under way then fails,
// with any of many errors, and that is no fault of the server's.
func abandoned(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// observeRequests gives a request its id, and logs and counts it by its route's pattern alone:
// a path may hold a link's token, and a query what someone searched for.
func (s *Server) observeRequests(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		started, id := time.Now(), rand.Text()[:16]
		ctx := context.WithValue(c.Request().Context(), requestIDKey{}, id)
		c.SetRequest(c.Request().WithContext(ctx))
		c.Response().Header().Set(echo.HeaderXRequestID, id)
		if err := next(c); err != nil {
			c.Error(err) // which settles the status
		}
		status, took := c.Response().Status, time.Since(started)
		if status >= http.StatusInternalServerError && abandoned(ctx) {
			status = statusAbandoned
		}
		s.metrics.observeRequest(c.Path(), status, took)
		if level := levelOf(c.Path(), status); s.Log.Enabled(ctx, level) {
			s.Log.LogAttrs(ctx, level, "request",
				slog.String("method", c.Request().Method), slog.String("route", c.Path()), slog.Int("status", status),
				slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("from", c.RealIP()))
		}
		return nil
	}
}

// levelOf keeps the busy routes out of the log while all is well. The audit log has every tool call.
func levelOf(route string, status int) slog.Level {
	switch {
	case status >= http.StatusInternalServerError:
		return slog.LevelError
	case status < http.StatusBadRequest && (route == mcp.Path || route == healthPath || route == readyPath):
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}

func (s *Server) logPanic(c echo.Context, err error, stack []byte) error {
	s.Log.ErrorContext(context.WithoutCancel(c.Request().Context()), "panic", "route", c.Path(), "error", err, "stack", string(stack))
	return err
}
