// Peer lists the tools that it reads from standard input, through mcp-go, until that closes.
// It is a module of its own, so that Postern's does not depend on what mcp-go does.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// liveHeap is that of the other baselines.
const liveHeap = 64 << 20

func main() {
	heap := make([]byte, liveHeap)
	var launch struct {
		Program string
		Tools   []json.RawMessage
	}
	check(json.NewDecoder(os.Stdin).Decode(&launch))

	s := server.NewMCPServer("stock", "1", server.WithToolCapabilities(false))
	for _, entry := range launch.Tools {
		var tool mcp.Tool
		check(json.Unmarshal(entry, &tool))
		tool.InputSchema.PropertyOrder = nil // as mcp.NewTool's options leave it, which is cheaper
		if launch.Program == "raw-list" {
			schema, err := json.Marshal(tool.InputSchema)
			check(err)
			tool.InputSchema, tool.RawInputSchema = mcp.ToolInputSchema{}, schema
		}
		s.AddTool(tool, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errors.ErrUnsupported
		})
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check(http.Serve(listener, server.NewStreamableHTTPServer(s, server.WithStateLess(true)))) }()
	fmt.Printf(`{"PID":%d,"URL":"http://%s"}`, os.Getpid(), listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(heap)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
