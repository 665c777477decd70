package gmailsim_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"google.golang.org/api/gmail/v1"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func TestHistory(t *testing.T) {
	f := setup(t)
	before := must(f.GetProfile(me).Do()).HistoryId
	m := f.box.Deliver(gmailsim.Mail{})
	f.box.Modify(m.ID, []string{"STARRED", "INBOX"}, []string{"UNREAD"})
	f.box.DeleteDraft(f.box.SaveDraft(gmailsim.Mail{}).DraftID)
	list := func(call *gmail.UsersHistoryListCall) (got []string) {
		equal(t, "error", call.MaxResults(2).Pages(t.Context(), func(page *gmail.ListHistoryResponse) error {
			equal(t, "the page's history id", page.HistoryId, f.box.HistoryID())
			for _, h := range page.History {
				switch {
				case h.MessagesAdded != nil:
					got = append(got, "added "+strings.Join(h.MessagesAdded[0].Message.LabelIds, " "))
				case h.LabelsAdded != nil:
					got = append(got, "+"+strings.Join(h.LabelsAdded[0].LabelIds, " "))
				case h.LabelsRemoved != nil:
					got = append(got, "-"+strings.Join(h.LabelsRemoved[0].LabelIds, " "))
				case h.MessagesDeleted != nil:
					got = append(got, "deleted")
				}
			}
			return nil
		}), nil)
		return got
	}
	since := func(id uint64) *gmail.UsersHistoryListCall { return f.History.List(me).StartHistoryId(id) }

	equal(t, "all", list(since(before)), []string{"added UNREAD INBOX", "+STARRED", "-UNREAD", "added DRAFT", "deleted"})
	equal(t, "filtered", list(since(before).HistoryTypes("messageAdded").LabelId("INBOX")), []string{"added UNREAD INBOX"})
	refused(t, errOf(f.History.List(me).Do()), http.StatusBadRequest, "startHistoryId")

	latest := f.box.HistoryID()
	f.wait(8 * 24 * time.Hour)
	f.signIn()
	refused(t, errOf(since(before).Do()), http.StatusNotFound, "notFound")
	equal(t, "from the latest id", list(since(latest)), nil)
	f.box.ExpireHistory()
	refused(t, errOf(since(latest).Do()), http.StatusNotFound, "notFound")
}

func TestWatchPushes(t *testing.T) {
	f := setup(t)
	verifier := oidc.NewVerifier(gmailsim.Issuer, oidc.NewRemoteKeySet(t.Context(), f.url+gmailsim.CertsPath), &oidc.Config{ClientID: "postern", Now: f.now})
	var down atomic.Bool
	pushes := make(chan uint64, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		var claims struct{ Email string }
		var envelope struct{ Message struct{ Data []byte } }
		var data struct {
			EmailAddress string
			HistoryID    uint64
		}
		must(0, must(verifier.Verify(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))).Claims(&claims))
		must(0, json.UnmarshalRead(r.Body, &envelope, json.MatchCaseInsensitiveNames(true)))
		must(0, json.Unmarshal(envelope.Message.Data, &data, json.MatchCaseInsensitiveNames(true)))
		equal(t, "signer and mailbox", []string{claims.Email, data.EmailAddress}, []string{gmailsim.PushAccount, f.box.Address})
		pushes <- data.HistoryID
	}))
	defer receiver.Close()
	f.sim.Subscribe(gmailsim.Subscription{URL: receiver.URL, Audience: "postern"})
	pushed := func() (ids []uint64) {
		for f.sim.WaitForPushes(); len(pushes) > 0; {
			ids = append(ids, <-pushes)
		}
		return ids
	}
	later := func(m gmailsim.Mail) uint64 {
		f.wait(time.Second)
		return f.box.Deliver(m).HistoryID
	}
	watch := func(topic string) (*gmail.WatchResponse, error) {
		return f.Watch(me, &gmail.WatchRequest{TopicName: topic, LabelIds: []string{"INBOX"}}).Do()
	}

	refused(t, errOf(watch("projects/other/topics/gmail")), http.StatusBadRequest, "topicName")
	started := must(watch(gmailsim.Topic))
	equal(t, "expiry", started.Expiration, start.AddDate(0, 0, 7).UnixMilli())
	equal(t, "on starting", pushed(), []uint64{started.HistoryId})

	first := later(gmailsim.Mail{})
	f.box.Deliver(gmailsim.Mail{})
	later(gmailsim.Mail{Labels: []string{"SPAM"}})
	equal(t, "for two mails in one second, and one elsewhere", pushed(), []uint64{first})

	down.Store(true)
	missed := later(gmailsim.Mail{})
	f.sim.WaitForPushes()
	down.Store(false)
	f.sim.Redeliver()
	equal(t, "redelivered", pushed(), []uint64{missed})

	equal(t, "stopping", f.Stop(me).Do(), nil)
	later(gmailsim.Mail{})
	equal(t, "after stopping", pushed(), nil)
	equal(t, "status of a push on demand", must(f.box.Push(t.Context(), 905)), http.StatusOK)
	equal(t, "on demand", pushed(), []uint64{905})

	must(watch(gmailsim.Topic))
	pushed()
	f.wait(7 * 24 * time.Hour)
	later(gmailsim.Mail{})
	equal(t, "after expiry", pushed(), nil)

	for name, claims := range map[string]gmailsim.PushClaims{"key": {WrongKey: true}, "issuer": {Issuer: "https://example.org"}, "expiry": {Expires: start}} {
		claims.Audience = "postern"
		if _, err := verifier.Verify(t.Context(), f.sim.PushToken(claims)); err == nil {
			t.Errorf("a token with the wrong %s was verified", name)
		}
	}
}
