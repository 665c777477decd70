package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/postern-mcp/postern/jobs"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 2 * time.Minute // an upload moves its own deadline
	idleTimeout   = 2 * time.Minute
	maxHeaderSize = 64 << 10
	drainTimeout  = 20 * time.Second
)

// Listen starts to serve HTTP and to work jobs, and returns once both are ready.
// They go on until ctx ends. wait returns when they have drained, and must be called before Close.
func (s *Server) Listen(ctx context.Context) (wait func() error, err error) {
	listener, err := s.bind(ctx)
	if err != nil {
		return nil, err
	}
	heapFloor()
	ctx, stop := context.WithCancel(ctx)
	handler, workers, err := s.start(ctx, listener.Addr())
	if err != nil {
		stop()
		return nil, errors.Join(err, listener.Close())
	}
	served := make(chan error, 1)
	go func() {
		var watching sync.WaitGroup
		watching.Go(func() { s.watcher.Run(ctx) }) // its end closes the streams, which would hold up the drain
		watching.Go(func() { freeMemoryAtRest(ctx) })
		err := s.serve(ctx, listener, handler)
		stop()
		watching.Wait()
		if workers != nil {
			<-workers.Stopped()
		}
		served <- err
	}()
	return func() error { return <-served }, nil
}

func (s *Server) bind(ctx context.Context) (net.Listener, error) {
	secure, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Config.Addr)
	if err != nil {
		return nil, fmt.Errorf("POSTERN_ADDR: %w", err)
	}
	listener = impatientListener{Listener: listener, patience: stallTimeout}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, nil
}

func (s *Server) start(ctx context.Context, bound net.Addr) (handler http.Handler, workers *jobs.Client, err error) {
	host, _, _ := net.SplitHostPort(s.Config.Addr)
	_, port, _ := net.SplitHostPort(bound.String())
	s.Config.Addr = net.JoinHostPort(host, port) // the port may have been 0
	if s.Config.URL == nil {
		if s.Config.URL, err = localOrigin(s.Config.Addr); err != nil {
			return nil, nil, err
		}
	}
	if s.Config.behindUnnamedProxy() {
		s.Log.Warn("POSTERN_TRUSTED_PROXIES is not set, so all clients behind the proxy share its address and its limits on signing in")
	}
	if err := errors.Join(s.rememberURL(), s.registerTools(), s.serveMetrics(ctx)); err != nil {
		return nil, nil, err
	}
	if handler, err = s.newApp(); err != nil || s.Config.Run == WebOnly {
		return handler, nil, err
	}
	workers, err = jobs.Start(ctx, jobs.Config{
		DB: s.DB, Log: s.Log, DrainTimeout: drainTimeout, Unscheduled: s.Config.Unscheduled, Courier: s.courier(),
		Accounts: s.Accounts, Records: s.Records, Documents: s.Documents, Transfer: s.Transfer, Drafts: s.Drafts, Webhooks: s.Webhooks,
		Mailboxes: s.Mailboxes, Watches: s.Watches, Storage: s.Storage,
	})
	return handler, workers, err
}

// serve answers requests until ctx ends, and then lets those in flight finish.
func (s *Server) serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	requests, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var spare spareConns
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderSize,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ConnState:         spare.track,
	}
	server.RegisterOnShutdown(spare.close)

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	draining, cancel := context.WithTimeout(requests, drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		s.Log.Warn("requests still running were cut off", "after", drainTimeout)
		return server.Close()
	}
	return nil
}
