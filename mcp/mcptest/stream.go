package mcptest

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// patience is long, because it is spent only by a test that fails.
const patience = 30 * time.Second

// Event is one event of a stream, or one comment.
type Event struct{ ID, Data, Comment string }

// Stream is a client's stream of notifications.
type Stream struct {
	// Header is that of the response.
	Header http.Header
	// Opening is the first event.
	Opening Event

	t      testing.TB
	body   io.Closer
	events chan Event
	broken error // set before events is closed
}

// Listen opens a stream as c's revision does, and returns once the server follows it.
func (c Client) Listen() *Stream {
	c.t.Helper()
	response := c.open(c.listenRequest())
	s := &Stream{Header: response.Header, t: c.t, body: response.Body, events: make(chan Event)}
	c.t.Cleanup(s.Close)
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		c.t.Fatalf("no stream: %+v", c.read(response))
	}
	go s.scan(response.Body)
	s.Opening = s.Next()
	return s
}

// ListenRefused asks for a stream that the server should not give, and returns its answer.
func (c Client) ListenRefused() Response {
	c.t.Helper()
	return c.send(c.listenRequest())
}

func (c Client) listenRequest() (method string, body io.Reader, header http.Header) {
	c.t.Helper()
	if c.revision != Modern {
		return http.MethodGet, nil, http.Header{}
	}
	return c.compose("subscriptions/listen", map[string]any{"notifications": map[string]bool{"toolsListChanged": true}})
}

func (s *Stream) scan(body io.Reader) {
	defer close(s.events)
	lines := bufio.NewScanner(body)
	for e := (Event{}); lines.Scan(); {
		switch field, value, found := strings.Cut(lines.Text(), ": "); {
		case !found:
			select {
			case s.events <- e:
			case <-s.t.Context().Done():
			}
			e = Event{}
		case field == "":
			e.Comment = value
		case field == "id":
			e.ID = value
		case field == "data":
			e.Data = value
		}
	}
	s.broken = lines.Err()
}

// Close hangs up.
func (s *Stream) Close() { _ = s.body.Close() }

// Next returns the next event or comment.
func (s *Stream) Next() Event {
	s.t.Helper()
	e, open := s.receive(func(Event) bool { return false })
	if !open {
		s.t.Fatal("the stream has ended")
	}
	return e
}

// Changed expects the next message to say that the list of tools has changed.
func (s *Stream) Changed() Event {
	s.t.Helper()
	e, open := s.receive(isComment)
	if !strings.Contains(e.Data, `"method":"notifications/tools/list_changed"`) {
		s.t.Fatalf("got %+v (open: %t), want a change of the list", e, open)
	}
	return e
}

// Ended expects a clean end with no notification before it. It returns a modern stream's closing result.
func (s *Stream) Ended() (last Event) {
	s.t.Helper()
	for {
		e, open := s.receive(isComment)
		if !open {
			return last
		}
		if last = e; !strings.Contains(e.Data, `"result":`) {
			s.t.Fatalf("got %+v, want the end of the stream", e)
		}
	}
}

func isComment(e Event) bool { return e.Comment != "" }

func (s *Stream) receive(skip func(Event) bool) (Event, bool) {
	s.t.Helper()
	for deadline := time.After(patience); ; {
		select {
		case e, open := <-s.events:
			if !open && s.broken != nil {
				s.t.Fatalf("the stream broke: %v", s.broken)
			}
			if !open || !skip(e) {
				return e, open
			}
		case <-deadline:
			s.t.Fatal("nothing came on the stream")
		}
	}
}
