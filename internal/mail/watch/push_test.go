package watch_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/server"
)

func (w world) push(historyID uint64) {
	if status, err := w.mara.Push(w.t.Context(), historyID); status != http.StatusNoContent {
		w.t.Errorf("a push got %d (%v)", status, err)
	}
}

func TestRepeatedOverlappingAndLatePushesGiveOneEventEach(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.Replica(func(c *server.Config) { c.OutboundAllow = w.Config.OutboundAllow }) // it competes for the jobs
	w.start()
	var first, second gmailsim.Message
	w.unpushed(func() { first, second = w.deliver("one"), w.deliver("two") })
	var pushes sync.WaitGroup
	for _, id := range []uint64{second.HistoryID, first.HistoryID, second.HistoryID} {
		pushes.Go(func() { w.push(id) })
	}
	pushes.Wait()
	same(t, "together", w.events(), "one two")

	w.unpushed(func() { w.deliver("three") })
	w.push(first.HistoryID)
	same(t, "a late push, with history past it", w.events(), "three")
	w.push(w.mara.HistoryID())
	same(t, "a repeat", w.events(), "")

	// The endpoint answers while Gmail does not, and a push during a sync is not lost.
	stall := w.mara.HoldReply("history.list")
	w.deliver("four")
	<-stall.Arrived
	w.deliver("five")
	w.Sim.WaitForPushes()
	stall.Release()
	same(t, "during a sync", w.events(), "four five")
	same(t, "fetches", w.mara.Usage().Methods["messages.get"], 5)
}

func TestThePushEndpointTakesOnlyGooglesPushes(t *testing.T) {
	t.Parallel()
	w := setup(t)
	w.start()
	w.unpushed(func() { w.deliver("waiting") })
	endpoint := w.URL + watch.PushPath
	token := func(claims gmailsim.PushClaims) string {
		if claims.Audience == "" {
			claims.Audience = endpoint
		}
		return w.Sim.PushToken(claims)
	}
	envelope := func(encoding *base64.Encoding, data string) string {
		return fmt.Sprintf(`{"message":{"data":%q,"messageId":"1"},"subscription":"s"}`, encoding.EncodeToString([]byte(data)))
	}
	post := func(token, body string) int {
		request, err := http.NewRequest(http.MethodPost, endpoint, strings.NewReader(body))
		w.check(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		w.check(err)
		w.check(response.Body.Close())
		return response.StatusCode
	}
	good, notice := token(gmailsim.PushClaims{}), envelope(base64.StdEncoding, `{"emailAddress":"mara@example.com","historyId":907}`)
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(good, ".")[1] + "."

	for name, bad := range map[string]string{
		"no token":              "",
		"an unsigned token":     unsigned,
		"a key of Postern's":    w.Key(w.user).Token,
		"another key":           token(gmailsim.PushClaims{WrongKey: true}),
		"another issuer":        token(gmailsim.PushClaims{Issuer: "https://issuer.example"}),
		"another audience":      token(gmailsim.PushClaims{Audience: "https://other.example/gmail/push"}),
		"another account":       token(gmailsim.PushClaims{Email: "pusher@other.example"}),
		"an unverified address": token(gmailsim.PushClaims{Unverified: true}),
		"an expired token":      token(gmailsim.PushClaims{Expires: w.Now().Add(-time.Minute)}),
	} {
		same(t, name, post(bad, notice), http.StatusUnauthorized)
	}
	for _, body := range []string{``, `[]`, `{"message":{}}`, `{"message":{"data":"!!!!"}}`, envelope(base64.StdEncoding, `{"historyId":1}`), envelope(base64.StdEncoding, `{"emailAddress":"\u0000"}`)} {
		same(t, body, post(good, body), http.StatusBadRequest)
	}
	same(t, "a huge body", post(good, strings.Repeat(" ", 20<<10)+notice), http.StatusRequestEntityTooLarge)
	same(t, "an address that nobody watches", post(good, envelope(base64.StdEncoding, `{"emailAddress":"ben@example.org"}`)), http.StatusNoContent)
	same(t, "events so far", w.events(), "")

	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		body := envelope(encoding, `{"emailAddress":"Mara@example.com","historyId":"907","":"???>>>~"}`)
		same(t, body, post(token(gmailsim.PushClaims{Issuer: "accounts.google.com"}), body), http.StatusNoContent)
	}
	same(t, "events", w.events(), "waiting")
}
