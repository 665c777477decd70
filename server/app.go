package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/postern-mcp/postern/mcp"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"

	readyTimeout = 2 * time.Second
)

func (s *Server) newApp() (*echo.Echo, error) {
	e := s.newEcho()
	probe := []string{http.MethodGet, http.MethodHead}
	e.Match(probe, healthPath, func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(probe, readyPath, s.ready)

	s.mountOAuth(e)
	s.mountPushes(e)
	if err := s.mountMCP(e); err != nil {
		return nil, err
	}
	return e, s.mountWeb(e)
}

func (s *Server) newEcho() *echo.Echo {
	e := echo.New()
	e.Logger.SetOutput(io.Discard) // it writes to standard output, and only of clients that have gone
	e.IPExtractor = s.Config.clientAddress()
	e.Use(s.logRequests, middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableStackAll: true, DisableErrorHandler: true, LogErrorFunc: s.logPanic,
	}))
	return e
}

func (s *Server) ready(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), readyTimeout)
	defer cancel()
	if err := s.DB.Ping(ctx); err != nil {
		s.Log.WarnContext(ctx, "the database does not answer", "error", err)
		return c.String(http.StatusServiceUnavailable, "the database does not answer\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

// logRequests names a request by its route's pattern alone: a path may hold a
// link's token, and a query what someone searched for.
func (s *Server) logRequests(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		started := time.Now()
		if err := next(c); err != nil {
			c.Error(err) // which settles the status
		}
		r, status := c.Request(), c.Response().Status
		if level := levelOf(c.Path(), status); s.Log.Enabled(r.Context(), level) {
			s.Log.LogAttrs(r.Context(), level, "request",
				slog.String("method", r.Method), slog.String("route", c.Path()), slog.Int("status", status),
				slog.Duration("took", time.Since(started).Round(time.Microsecond)), slog.String("from", c.RealIP()))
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
	s.Log.ErrorContext(c.Request().Context(), "panic", "route", c.Path(), "error", err, "stack", string(stack))
	return err
}
