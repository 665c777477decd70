package main

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/postern-mcp/postern/internal/demo"
)

// demoOutbound lets the demo's webhooks reach a receiver on this machine.
const demoOutbound = "POSTERN_OUTBOUND_ALLOW=127.0.0.1/32"

// addDemoWebhook adds the sample webhook, and an endpoint that takes its events until ctx ends.
func addDemoWebhook(ctx context.Context, services demo.Services, workspace demo.Workspace) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	endpoint := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), ReadHeaderTimeout: time.Second}
	context.AfterFunc(ctx, func() { _ = endpoint.Close() })
	go func() { _ = endpoint.Serve(listener) }()
	return demo.AddWebhook(ctx, services, workspace, "http://"+listener.Addr().String()+"/dashboard")
}
