package mcp

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const (
	eventStream = "text/event-stream"
	// keepAliveEvery is well inside the minute of silence after which nginx and most load balancers hang up.
	keepAliveEvery = 20 * time.Second
	// primedRevision is the one whose clients expect an event that has an id and no message.
	primedRevision = "2025-11-25"
)

// stream tells a client when its list of tools changes, for as long as its token works.
type stream struct {
	*exchange

	// id is that of the subscriptions/listen request. It is nil for the GET of earlier revisions.
	id jsontext.Value
}

// wantsStream reports whether x is the GET with which clients listened before the modern revision.
func (x *exchange) wantsStream() bool {
	return x.request.Method == http.MethodGet && !x.modern() &&
		strings.Contains(strings.ToLower(strings.Join(x.request.Header["Accept"], ",")), eventStream)
}

func answerGet(x *exchange) reply {
	if !slices.Contains(revisions, x.revision()) {
		return unsupportedRevision(x.revision()).reply(nil)
	}
	return reply{stream: &stream{exchange: x}}
}

func (e *Endpoint) serveStream(c echo.Context, s *stream) error {
	watch, ok := e.config.Watcher.Watch(s.token, s.principal)
	if !ok {
		s.header.Set("Retry-After", "60")
		return send(c, httpFailure(http.StatusTooManyRequests,
			"This credential already has %d streams open. Close one, or give each client its own key.", credential.MaxWatches).reply(s.id))
	}
	defer watch.Stop()

	s.header.Set("Content-Type", eventStream)
	s.header.Set("Cache-Control", "no-store, no-transform")
	s.header.Set("X-Accel-Buffering", "no") // nginx would hold events back until it had a bufferful
	keepAlive := time.NewTicker(e.keepAlive)
	defer keepAlive.Stop()

	list := e.fingerprint(s.exchange)
	for text := s.opening(list); push(c.Response(), text); {
		select {
		case p, works := <-watch.Principals():
			if !works {
				push(c.Response(), s.closing())
				return nil
			}
			s.principal, text = p, ""
			if now := e.fingerprint(s.exchange); now != list {
				list, text = now, s.changed(now)
			}
		case <-keepAlive.C:
			text = keepAliveComment
		case <-s.request.Context().Done():
			return nil
		}
	}
	return nil
}

// push reports whether the client is still there.
func push(w *echo.Response, text string) bool {
	_, err := io.WriteString(w, text)
	return err == nil && http.NewResponseController(w.Writer).Flush() == nil
}

// fingerprint stands for the list that x would get.
func (e *Endpoint) fingerprint(x *exchange) string {
	listed, _ := e.list(x, listParams{}) // only params are ever refused
	digest := sha256.Sum256(listed.joined)
	return hex.EncodeToString(digest[:8])
}

const keepAliveComment = ": keep-alive\n\n"

func (s *stream) opening(list string) string {
	switch last, _, _ := strings.Cut(s.request.Header.Get("Last-Event-Id"), "-"); {
	case s.id != nil:
		return event(`"method":"notifications/subscriptions/acknowledged","params":{"notifications":{"toolsListChanged":true},` + s.meta() + `}`)
	case last != "" && last != list:
		return s.changed(list)
	case s.revision() == primedRevision:
		return s.eventID(list) + "data: \n\n"
	default:
		return keepAliveComment // some proxies keep the headers until there is a body
	}
}

func (s *stream) changed(list string) string {
	const method = `"method":"notifications/tools/list_changed"`
	if s.id != nil {
		return event(method + `,"params":{` + s.meta() + `}`)
	}
	return s.eventID(list) + event(method)
}

// closing answers the request, which is how a modern client knows that nothing broke.
func (s *stream) closing() string {
	if s.id == nil {
		return ""
	}
	return event(`"id":` + string(s.id) + `,"result":{"resultType":"complete",` + s.meta() + `}`)
}

func (s *stream) meta() string {
	return `"_meta":{"` + sdk.MetaKeySubscriptionID + `":` + string(s.id) + `}`
}

// eventID names the list that the client has been told of, so that whichever replica it comes
// back to knows whether it missed a change. No two are alike: go-sdk gives up on a stream whose id never moves.
func (s *stream) eventID(list string) string {
	if s.revision() != primedRevision {
		return ""
	}
	return fmt.Sprintf("id: %s-%.8s\n", list, rand.Text())
}

// event is a JSON-RPC message with these members.
func event(members string) string {
	return "event: message\n" + `data: {"jsonrpc":"2.0",` + members + "}\n\n"
}
