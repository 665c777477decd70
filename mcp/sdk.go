package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// cacheScope is on everything that can be cached, since every answer depends on
// the credential. The SDK's default would let a gateway share one between them.
const cacheScope = "private"

// handover is what the SDK's handlers need of a request, and what they hand back.
type handover struct {
	*exchange

	params jsontext.Value
	// status carries a 5xx out, which the SDK has no way to send.
	status atomic.Int64
	// listening says that the request is a sound one for a stream, which is ours to serve.
	listening atomic.Bool
}

type handoverKey struct{}

func (e *Endpoint) newSDKHandler() http.Handler {
	server := sdk.NewServer(e.identity, &sdk.ServerOptions{
		SupportedProtocolVersions: revisions,
		// There are no prompts, but some clients list them unasked and show any error.
		Capabilities: &sdk.ServerCapabilities{
			Tools: &sdk.ToolCapabilities{ListChanged: true}, Prompts: &sdk.PromptCapabilities{}, Resources: &sdk.ResourceCapabilities{},
			Extensions: map[string]any{appsExtension: struct{}{}},
		},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { *c = sdk.Cacheable{CacheScope: cacheScope} },
	})
	addViews(server, e.config.Views)
	server.AddReceivingMiddleware(e.intercept)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:                  true,
		JSONResponse:               true,
		DisableLocalhostProtection: true, // it would refuse a proxy on this machine; see guardOrigin
		MaxRequestBodyBytes:        maxUploadBody,
	})
}

func (e *Endpoint) answerThroughSDK(x *exchange, m *message, body []byte) reply {
	h := &handover{exchange: x, params: m.Params}
	request := x.request.Clone(context.WithValue(x.request.Context(), handoverKey{}, h))
	request.Body = io.NopCloser(bytes.NewReader(body))
	// The SDK insists on both, though a script that takes only JSON gets what it asked for.
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Del("Last-Event-Id")

	response := &recorder{header: http.Header{}, status: http.StatusOK}
	e.sdk.ServeHTTP(response, request)
	if h.listening.Load() {
		return reply{stream: &stream{exchange: x, id: m.ID}}
	}

	r := reply{status: max(response.status, int(h.status.Load())), body: response.Bytes()}
	switch contentType := response.header.Get("Content-Type"); {
	case strings.HasPrefix(contentType, echo.MIMETextPlain):
		return invalidRequest("%.200s", bytes.TrimSpace(r.body)).reply(m.ID)
	case contentType != echo.MIMEApplicationJSON:
		r.contentType = contentType
	}
	return r
}

// intercept sends the SDK's requests for tools to the dispatcher. It runs on the
// SDK's goroutine, where a panic would end the process.
func (e *Endpoint) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		h, _ := ctx.Value(handoverKey{}).(*handover)
		var refusal *failure
		result, err := contain(func() (result sdk.Result, err error) {
			switch request := request.(type) {
			case *sdk.ListToolsRequest:
				result, refusal = e.listForSDK(h)
			case *sdk.CallToolRequest:
				result, refusal = e.callForSDK(h, request.Params)
			case *sdk.SubscriptionsListenRequest:
				if wanted := request.Params.Notifications; wanted == nil || !wanted.ToolsListChanged {
					return next(ctx, method, request) // which has nothing to wait for
				}
				h.listening.Store(true)
				result = &sdk.SubscriptionsListenResult{}
			default:
				if result, err = next(ctx, method, request); err == nil {
					refusal = e.personalise(h, result)
				}
			}
			return result, err
		})
		if errors.Is(err, errPanic) {
			refusal = e.failed(ctx, method, err)
		}
		if refusal == nil {
			return result, err
		}
		if refusal.status >= http.StatusInternalServerError {
			h.status.Store(int64(refusal.status))
		}
		return nil, &jsonrpc.Error{Code: refusal.Code, Message: refusal.Message, Data: []byte(refusal.Data)}
	}
}

func (e *Endpoint) listForSDK(h *handover) (sdk.Result, *failure) {
	// The SDK drops appId, which is not in the specification.
	var params listParams
	if h.params != nil && json.Unmarshal(h.params, &params) != nil {
		return nil, invalidParams("appId must be a string.")
	}
	listed, refusal := e.list(h.exchange, params)
	if refusal != nil {
		return nil, refusal
	}
	result := &sdk.ListToolsResult{Cacheable: sdk.Cacheable{CacheScope: cacheScope}, Tools: make([]*sdk.Tool, len(listed.entries))}
	for i, entry := range listed.entries {
		result.Tools[i] = &sdk.Tool{InputSchema: &jsontext.Value{}} // as a map, it would lose its order
		if err := json.Unmarshal(entry, result.Tools[i]); err != nil {
			return nil, e.failed(h.request.Context(), methodList, err)
		}
	}
	return result, nil
}

func (e *Endpoint) callForSDK(h *handover, params *sdk.CallToolParamsRaw) (sdk.Result, *failure) {
	called, refusal := e.call(h.exchange, params.Name, jsontext.Value(params.Arguments))
	if refusal != nil {
		return nil, refusal
	}
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(called.text)}}, IsError: called.isError}
	for _, image := range called.images {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: image.Type, Data: image.Data})
	}
	if !called.isError {
		result.StructuredContent = called.text
	}
	return result, nil
}

// personalise adds the credential's own instructions to the handshake of either era, and narrows a list of resources.
func (e *Endpoint) personalise(h *handover, result sdk.Result) *failure {
	var instructions *string
	switch result := result.(type) {
	case *sdk.InitializeResult:
		instructions = &result.Instructions
	case *sdk.DiscoverResult:
		instructions = &result.Instructions
	case *sdk.ListResourcesResult:
		e.keepOpenedViews(result, h.principal)
		return nil
	default:
		return nil
	}
	var err error
	if *instructions, err = e.config.Instructions(h.request.Context(), h.principal); err != nil {
		return e.failed(h.request.Context(), "write the instructions", err)
	}
	return nil
}

// recorder holds the SDK's response, so that it can join a batch or change its status.
type recorder struct {
	bytes.Buffer

	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
