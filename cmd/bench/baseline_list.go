package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// stockList holds schemas in the type that the SDK derives from a handler's arguments.
func stockList(l launch) (http.Handler, error) { return listing[jsonschema.Schema](l) }

// rawList is tuned: its schemas are serialised once.
func rawList(l launch) (http.Handler, error) { return listing[json.RawMessage](l) }

// listing lists Postern's tools to anyone, with no authentication and no database.
func listing[Schema any](l launch) (http.Handler, error) {
	var tools []struct {
		sdk.Tool

		Schema Schema `json:"inputSchema"`
	}
	if err := json.Unmarshal(l.Tools, &tools); err != nil {
		return nil, err
	}
	server := newStockServer()
	for _, t := range tools {
		t.InputSchema = &t.Schema
		server.AddTool(&t.Tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return nil, errors.ErrUnsupported
		})
	}
	return stateless(server), nil
}
