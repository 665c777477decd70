package main

import (
	"context"
	"net/http"
	"runtime"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// liveHeap stands for the data of a real application. With next to none, the
// collector runs all the time, and go-sdk looks twice as costly as it is.
const liveHeap = 64 << 20

// baseline makes a program of a handler.
func baseline(build func(launch) (http.Handler, error)) program {
	return func(ctx context.Context, l launch, ready func(string)) error {
		heap := make([]byte, liveHeap)
		defer runtime.KeepAlive(heap)
		handler, err := build(l)
		if err != nil {
			return err
		}
		addr, err := serveHTTP(ctx, handler)
		if err != nil {
			return err
		}
		ready(addr)
		<-ctx.Done()
		return nil
	}
}

func newStockServer() *sdk.Server {
	return sdk.NewServer(&sdk.Implementation{Name: "stock", Version: "1"}, nil)
}

// stateless serves one server, built once, in the SDK's cheapest mode that speaks both eras.
func stateless(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}
