package gmailsim

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Listen serves on a free port of 127.0.0.1 until stop is called, and returns the origin.
// It answers only to that address, so a web page cannot reach it under a name of its own.
func (s *Simulator) Listen(ctx context.Context) (origin string, stop func() error, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("start the Gmail simulator: %w", err)
	}
	host := listener.Addr().String()
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != host {
			http.Error(w, "The Gmail simulator is at http://"+host, http.StatusMisdirectedRequest)
			return
		}
		s.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }() // It returns only when stopped.
	return "http://" + host, server.Close, nil
}
