package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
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
	if s.Config.Run == WorkersOnly {
		return e, nil
	}

	s.mountOAuth(e)
	s.mountPushes(e)
	if err := s.mountMCP(e); err != nil {
		return nil, err
	}
	return e, s.mountWeb(e)
}

// App returns the routes that Listen would serve, for a program that goes through them all.
func (s *Server) App() (*echo.Echo, error) {
	if err := s.registerTools(); err != nil {
		return nil, err
	}
	return s.newApp()
}

func (s *Server) newEcho() *echo.Echo {
	e := echo.New()
	e.Logger.SetOutput(io.Discard) // it writes to standard output, and only of clients that have gone
	e.IPExtractor = s.Config.clientAddress()
	e.Use(s.observeRequests, middleware.RecoverWithConfig(middleware.RecoverConfig{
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
