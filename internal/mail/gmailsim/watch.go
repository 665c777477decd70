package gmailsim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"google.golang.org/api/gmail/v1"
)

const (
	watchLifetime = 7 * 24 * time.Hour
	ackDeadline   = 10 * time.Second
)

// Subscription is a Pub/Sub push subscription to [Topic].
type Subscription struct {
	URL string
	// Audience is that of each push's token: the URL, by default.
	Audience string
	// KeepAll pushes every change. Gmail drops what exceeds one notification a second for a mailbox.
	KeepAll bool
}

type pubsub struct {
	Subscription
	unacknowledged [][]byte
	sending        int
	idle           sync.Cond
}

// watch is shared by everyone who has linked the account through the one OAuth client.
type watch struct {
	labels   []string
	exclude  bool
	expires  time.Time
	notified time.Time
}

func (w *watch) covers(c change) bool {
	return len(w.labels) == 0 || slices.ContainsFunc(w.labels, c.touches) != w.exclude
}

// Subscribe says where pushes go. Until then they are lost.
func (s *Simulator) Subscribe(to Subscription) {
	defer s.lock()()
	s.pubsub.Subscription = to
}

// WaitForPushes returns once no push is on its way.
func (s *Simulator) WaitForPushes() {
	defer s.lock()()
	for s.pubsub.sending > 0 {
		s.pubsub.idle.Wait()
	}
}

// Redeliver sends again the pushes that were not acknowledged, and returns how many there were.
// Every new push does the same.
func (s *Simulator) Redeliver() int {
	defer s.lock()()
	n := len(s.pubsub.unacknowledged)
	s.flush()
	return n
}

// Watch returns when the mailbox's watch expires, if it has one that is running.
func (a *Account) Watch() (expires time.Time, ok bool) {
	defer a.sim.lock()()
	if !a.watching() {
		return time.Time{}, false
	}
	return a.watch.expires, true
}

// Push sends one signed notification now, watched or not, and returns the receiver's status.
func (a *Account) Push(ctx context.Context, historyID uint64) (int, error) {
	a.sim.mu.Lock()
	to, envelope := a.sim.pubsub.Subscription, a.envelope(historyID)
	a.sim.mu.Unlock()
	if to.URL == "" {
		return 0, errors.New("there is no subscription to push to")
	}
	return a.sim.post(ctx, to, envelope)
}

func (a *Account) watching() bool { return a.watch != nil && a.sim.now().Before(a.watch.expires) }

func (a *Account) startWatch(c *call) (*gmail.WatchResponse, error) {
	asked, err := decode[gmail.WatchRequest](c)
	if err != nil {
		return nil, err
	}
	behaviour := strings.ToLower(cmp.Or(asked.LabelFilterBehavior, asked.LabelFilterAction, "include"))
	switch {
	case !strings.HasPrefix(asked.TopicName, "projects/"+project+"/topics/"):
		return nil, invalid("Invalid topicName does not match projects/%s/topics/*", project)
	case asked.TopicName != Topic:
		return nil, forbidden("Error sending test message to Cloud PubSub " + asked.TopicName + " : User not authorized to perform this action.")
	case behaviour != "include" && behaviour != "exclude":
		return nil, invalid("Invalid value at 'labelFilterBehavior', %q", behaviour)
	}
	if err := a.checkLabels(asked.LabelIds); err != nil {
		return nil, err
	}
	a.watch = &watch{labels: asked.LabelIds, exclude: behaviour == "exclude", expires: a.sim.now().Add(watchLifetime).Truncate(time.Millisecond)}
	a.notify()
	return &gmail.WatchResponse{HistoryId: a.historyID, Expiration: a.watch.expires.UnixMilli()}, nil
}

func (a *Account) stopWatch(*call) (*noContent, error) {
	a.watch = nil
	return &noContent{}, nil
}

func (a *Account) notify() {
	p, now := &a.sim.pubsub, a.sim.now()
	if p.URL == "" || !p.KeepAll && now.Sub(a.watch.notified) < time.Second {
		return
	}
	a.watch.notified = now
	p.unacknowledged = append(p.unacknowledged, a.envelope(a.historyID))
	a.sim.flush()
}

// envelope carries the history id as a number, as real pushes do, though the guide shows a string.
func (a *Account) envelope(historyID uint64) []byte {
	type notification struct {
		EmailAddress string `json:"emailAddress"`
		HistoryID    uint64 `json:"historyId"`
	}
	// Pub/Sub spells two of the fields both ways.
	type message struct {
		Data         []byte    `json:"data"`
		ID           string    `json:"messageId"`
		SnakeID      string    `json:"message_id"`
		PublishTime  time.Time `json:"publishTime"`
		SnakePublish time.Time `json:"publish_time"`
	}
	id, now := strconv.FormatUint(9_000_000_000_000_000+a.sim.next(), 10), a.sim.now().UTC().Truncate(time.Millisecond)
	return must(json.Marshal(struct {
		Message      message `json:"message"`
		Subscription string  `json:"subscription"`
	}{message{must(json.Marshal(notification{a.Address, historyID})), id, id, now, now}, "projects/" + project + "/subscriptions/gmail-push"}))
}

// flush sends the waiting pushes all at once, so they arrive in any order.
func (s *Simulator) flush() {
	p := &s.pubsub
	to := p.Subscription
	for _, envelope := range p.unacknowledged {
		p.sending++
		go func() {
			status, _ := s.post(context.Background(), to, envelope) // No answer is no acknowledgement.
			defer s.lock()()
			if !slices.Contains([]int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}, status) {
				p.unacknowledged = append(p.unacknowledged, envelope)
			}
			p.sending--
			p.idle.Broadcast()
		}()
	}
	p.unacknowledged = nil
}

func (s *Simulator) post(ctx context.Context, to Subscription, envelope []byte) (int, error) {
	token := s.PushToken(PushClaims{Audience: cmp.Or(to.Audience, to.URL)})
	ctx, cancel := context.WithTimeout(ctx, ackDeadline)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(envelope))
	if err != nil {
		return 0, err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultTransport.RoundTrip(request) // Pub/Sub follows no redirects.
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
