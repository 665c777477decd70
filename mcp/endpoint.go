// Package mcp serves the Model Context Protocol at /mcp, over stateless Streamable HTTP.
//
// A request passes the Host and Origin checks, authentication and the rate limit
// before its body is read. A well-formed tools/list or tools/call is then answered
// directly, and any other message by the SDK. Both ways end in the one dispatcher.
// A client that listens for changes to its list gets a stream.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/postern-mcp/postern/internal/base/ratelimit"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp/tool"
)

// Path is where the endpoint is mounted.
const Path = "/mcp"

const (
	maxBody       = 4 << 20
	maxUploadBody = 40 << 20
)

// Config is what an Endpoint is made of.
type Config struct {
	// URL is the server's public origin.
	URL     *url.URL
	Version string
	// AllowedOrigins are the other web origins whose pages may call the endpoint.
	AllowedOrigins []string
	// RateLimit is messages a minute for each credential, or 0 for no limit.
	RateLimit int
	// WorkspaceRateLimit is the same for all of a workspace's credentials together.
	WorkspaceRateLimit int

	Tools *tool.Registry
	Views []tool.View
	// Authenticate gives fault.Unauthenticated for any bad token.
	Authenticate func(ctx context.Context, token string) (access.Principal, error)
	// Watcher follows the tokens of open streams, which end when it stops.
	Watcher *credential.Watcher
	// Instructions returns what the handshake tells a model that acts as p.
	Instructions func(ctx context.Context, p access.Principal) (string, error)
	Audit        *audit.Log
	Log          *slog.Logger
	// Observe, if it is set, hears of each tool call.
	Observe func(tool string, outcome audit.Outcome, took time.Duration)
}

// Endpoint answers MCP requests.
type Endpoint struct {
	config    Config
	catalogue []tool.Tool
	listings  *lru.Cache[listingKey, listing]
	// limiter counts by credential, and shared by workspace.
	limiter, shared *ratelimit.Limiter[uuid.UUID]
	identity        *sdk.Implementation
	// modernFields opens every result of the modern revision.
	modernFields string
	sdk          http.Handler
	card         []byte
	keepAlive    time.Duration
	// sdkOnly turns the fast path off, for the test that holds the two paths equal.
	sdkOnly bool
}

// New returns an endpoint, ready to mount.
func New(config Config) (*Endpoint, error) {
	listings, err := lru.New[listingKey, listing](keptListings)
	if err != nil {
		return nil, err
	}
	e := &Endpoint{
		listings:  listings,
		config:    config,
		catalogue: config.Tools.All(),
		limiter:   ratelimit.New[uuid.UUID](config.RateLimit),
		shared:    ratelimit.New[uuid.UUID](config.WorkspaceRateLimit),
		keepAlive: keepAliveEvery,
		identity:  &sdk.Implementation{Name: "postern", Title: "Postern", Version: config.Version},
	}
	e.sdk, e.card, e.modernFields = e.newSDKHandler(), e.newCard(), modernFields(e.identity)
	return e, nil
}

// Mount adds the endpoint and its server card to app.
func (e *Endpoint) Mount(app *echo.Echo) {
	app.Any(Path, e.serve, e.guardOrigin)
	app.Match([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, cardPath, e.serveCard)
}

// exchange is one authenticated HTTP request.
type exchange struct {
	request   *http.Request
	header    http.Header // of the response
	token     string
	principal access.Principal
	view      view
}

// reply is the answer to a request, or to one member of a batch.
type reply struct {
	status int
	body   []byte // nil for a notification
	// rest follows the body. It is shared between replies, and so is never copied into one.
	rest []byte
	// contentType is set only for what is not JSON.
	contentType string
	// stream, if there is one, is the whole answer.
	stream *stream
}

func (e *Endpoint) serve(c echo.Context) error {
	r := e.answerRequest(c.Response(), c.Request())
	if r.stream != nil {
		return e.serveStream(c, r.stream)
	}
	return send(c, r)
}

func send(c echo.Context, r reply) error {
	header := c.Response().Header()
	header.Set("Cache-Control", "no-store")
	if r.status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "5")
	}
	if r.body == nil {
		return c.NoContent(r.status)
	}
	header.Set("Content-Length", strconv.Itoa(len(r.body)+len(r.rest)))
	if err := c.Blob(r.status, cmp.Or(r.contentType, echo.MIMEApplicationJSON), r.body); err != nil {
		return err
	}
	_, err := c.Response().Write(r.rest)
	return err
}

func (e *Endpoint) answerRequest(w *echo.Response, r *http.Request) reply {
	x := &exchange{request: r, header: w.Header()}
	body, refusal := e.admit(x, w.Writer)
	switch {
	case refusal != nil:
		return refusal.reply(nil)
	case x.wantsStream():
		return answerGet(x)
	case jsontext.Value(body).Kind() == '[':
		return e.answerBatch(x, body)
	default:
		return e.answerMessage(x, body)
	}
}

// admit makes every check that needs no message, cheapest first, and returns the body.
func (e *Endpoint) admit(x *exchange, w http.ResponseWriter) ([]byte, *failure) {
	var refusal *failure
	if x.principal, refusal = e.authenticate(x); refusal != nil {
		return nil, refusal
	}
	if refusal = e.spend(x); refusal != nil {
		return nil, refusal
	}
	if x.view, refusal = parseView(x.request.URL); refusal != nil || x.wantsStream() {
		return nil, refusal
	}
	if x.request.Method != http.MethodPost {
		x.header.Set("Allow", http.MethodPost)
		return nil, httpFailure(http.StatusMethodNotAllowed, "Send messages with POST. There are no sessions, and a GET is only for the event stream of revisions before %s.", modernRevision)
	}
	if media, _, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type")); media != echo.MIMEApplicationJSON {
		return nil, httpFailure(http.StatusUnsupportedMediaType, "Content-Type must be application/json.")
	}
	return readBody(w, x.request, e.bodyLimit(x.principal))
}

func (e *Endpoint) bodyLimit(p access.Principal) int64 {
	if slices.ContainsFunc(e.catalogue, func(t tool.Tool) bool { return t.Uploads && t.VisibleTo(p) }) {
		return maxUploadBody
	}
	return maxBody
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, *failure) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	// Content-Length is only a claim, so it buys a bounded amount of memory.
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, 1<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit)); err != nil {
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return nil, tooLarge(limit)
		}
		return nil, invalidRequest("The body could not be read.")
	}
	if tool.TooDeep(body.Bytes()) {
		return nil, invalidRequest("The JSON nests more than %d levels deep.", tool.MaxDepth)
	}
	return body.Bytes(), nil
}

func tooLarge(limit int64) *failure {
	return httpFailure(http.StatusRequestEntityTooLarge, "The body is over this credential's limit of %d MB.", limit>>20)
}
