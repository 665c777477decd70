package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// The kinds of answer, beside a tool's own refusals.
const (
	succeeded    = "Success"
	unanswered   = "No answer"
	unavailable  = "503, try again"
	unauthorised = "401"
	unexplained  = "Internal error"
)

const (
	callPatience = 10 * time.Second
	retryPause   = 100 * time.Millisecond
	callTries    = 5
)

var slugs = regexp.MustCompile(`tenant\d{4}`)

// worker is one client. It sends each call to the next replica, dead or alive, as a proxy would.
type worker struct {
	fleet  *fleet
	tenant *tenant
	token  string
	dice   *rand.Rand

	id, serial int
	turn       atomic.Int64
	// last is a reference to its newest record.
	last string
}

// chores each report whether they got done.
var chores = []struct {
	name  string
	share int // of a hundred
	do    func(*worker, context.Context) bool
}{
	{"create a record", 20, (*worker).createRecord},
	{"update a record", 10, (*worker).updateRecord},
	{"create a task", 8, (*worker).createTask},
	{"post a message", 8, (*worker).postMessage},
	{"query", 15, reading("query", `{"object":"contacts","sorts":[{"attribute":"created_at","direction":"desc"}],"limit":10}`)},
	{"search", 10, reading("search", `{"query":"lead","limit":10}`)},
	{"list tasks", 7, reading("tasks_list_tasks", `{"limit":10}`)},
	{"list messages", 7, reading("messages_list_messages", `{"channelId":"general","limit":10}`)},
	{"list mail", 3, reading("gmail_list_inbox", `{}`)},
	{"read another workspace's record", 5, (*worker).readNeighbour},
	{"send a mail", 4, (*worker).sendMail},
	{"revoke a key", 3, (*worker).revokeKey},
}

// work does chores by lot until stop closes.
func (w *worker) work(ctx context.Context, stop <-chan struct{}) error {
	for {
		lot := w.dice.IntN(100)
		for _, chore := range chores {
			if lot -= chore.share; lot < 0 {
				chore.do(w, ctx)
				break
			}
		}
		select {
		case <-stop:
			return ctx.Err()
		default:
		}
	}
}

// doEverything fails if a chore cannot be done. A mailbox may first have to wait out a refusal.
func (w *worker) doEverything(ctx context.Context) error {
	for _, chore := range chores {
		if !eventually(ctx, func() bool { return chore.do(w, ctx) }) {
			return fmt.Errorf("with nothing broken, a client of %s cannot %s", w.tenant.slug, chore.name)
		}
	}
	return nil
}

// text returns one that no other write has.
func (w *worker) text() string {
	w.serial++
	return fmt.Sprintf("Lead %d.%d of %s", w.id, w.serial, w.tenant.slug)
}

func (w *worker) createRecord(ctx context.Context) bool {
	name := w.text()
	arguments := fmt.Sprintf(`{"action":"create","object":"contacts","data":{"name":%q},"idempotency_key":%[1]q}`, name)
	for range callTries {
		if w.writeRecord(ctx, arguments) {
			return true
		}
	}
	return false
}

func (w *worker) updateRecord(ctx context.Context) bool {
	return w.last != "" && w.writeRecord(ctx, fmt.Sprintf(`{"action":"update","refs":[%q],"data":{"notes":%q}}`, w.last, w.text()))
}

func (w *worker) writeRecord(ctx context.Context, arguments string) bool {
	var written record.Written
	if !w.call(ctx, "write", arguments, &written) {
		return false
	}
	stored, l := written.Records[0], w.fleet.ledger
	w.last = stored.ID.String()
	w.tenant.newest.Store(new(w.last))
	l.update(func() { l.versions = append(l.versions, recordVersion{w.last, stored.Version, w.tenant.slug}) })
	return true
}

func (w *worker) createTask(ctx context.Context) bool {
	return w.writeText(ctx, "tasks_create_task", `{"title":%q}`)
}

func (w *worker) postMessage(ctx context.Context) bool {
	return w.writeText(ctx, "messages_send_message", `{"channelId":"general","content":%q}`)
}

func (w *worker) writeText(ctx context.Context, tool, format string) bool {
	text, l := w.text(), w.fleet.ledger
	done := w.call(ctx, tool, fmt.Sprintf(format, text), nil)
	if done {
		l.update(func() { l.texts = append(l.texts, text) })
	}
	return done
}

func reading(tool, arguments string) func(*worker, context.Context) bool {
	return func(w *worker, ctx context.Context) bool { return w.call(ctx, tool, arguments, nil) }
}

// readNeighbour leaves it to ask to see whether the answer holds the record.
func (w *worker) readNeighbour(ctx context.Context) bool {
	other := w.fleet.tenants[w.dice.IntN(len(w.fleet.tenants))]
	reference := other.newest.Load()
	if other == w.tenant || reference == nil {
		return false
	}
	kind, _ := w.ask(ctx, w.token, "read", fmt.Sprintf(`{"refs":[%q]}`, *reference))
	return kind == succeeded || kind == refusal(fault.NotFound)
}

// sendMail asks two replicas at once to send one draft, and asks again until it hears that it has gone.
func (w *worker) sendMail(ctx context.Context) bool {
	var made draft.Draft
	subject, l := w.text(), w.fleet.ledger
	if !w.call(ctx, "gmail_compose", fmt.Sprintf(`{"to":"ida@example.net","subject":%q,"body":"Hello."}`, subject), &made) {
		return false
	}
	l.update(func() { l.drafts[subject] = made.ID })
	var gone atomic.Bool
	send := func() {
		var outcome draft.Outcome
		if w.call(ctx, "gmail_send", fmt.Sprintf(`{"draft_id":%q}`, made.ID), &outcome) && outcome.Status == draft.StatusSent {
			gone.Store(true)
			l.update(func() { l.sent[subject] = outcome.MessageID })
		}
	}
	var both sync.WaitGroup
	both.Go(send)
	both.Go(send)
	both.Wait()
	if !gone.Load() {
		send()
	}
	return gone.Load()
}

// revokeKey makes a key and revokes it as `postern key` does. Each replica sees the key before, and straight after.
func (w *worker) revokeKey(ctx context.Context) bool {
	credentials, l := w.fleet.Credentials, w.fleet.ledger
	key, err := credentials.CreateKey(ctx, w.tenant.owner, credential.NewKey{Name: "Passing", Scopes: []access.Scope{access.UsersRead}})
	if err == nil {
		for range fleetSize {
			w.use(ctx, key.Token, "users_get_me", `{}`)
		}
		err = credentials.Revoke(ctx, w.tenant.owner, key.ID)
	}
	if err != nil {
		l.note(&l.explained, db.IsUnavailable(err), "key: %v", err)
		return false
	}
	l.update(func() { l.revoked = append(l.revoked, revokedKey{w, key.Token}) })
	for range fleetSize {
		w.tryRevoked(ctx, key.Token)
	}
	return true
}

func (w *worker) tryRevoked(ctx context.Context, token string) {
	if kind, _ := w.ask(ctx, token, "users_get_me", `{}`); kind != unanswered && kind != unavailable {
		w.fleet.ledger.note(&w.fleet.ledger.refused, kind == unauthorised, "a revoked key of %s got %q", w.tenant.slug, kind)
	}
}

// call reports whether a call with w's key succeeded. Its result goes into result, unless that is nil.
func (w *worker) call(ctx context.Context, tool, arguments string, result any) bool {
	kind, content := w.use(ctx, w.token, tool, arguments)
	return kind == succeeded && (result == nil || json.Unmarshal(content, result) == nil)
}

// use is ask with a key that is good.
func (w *worker) use(ctx context.Context, token, tool, arguments string) (kind string, content jsontext.Value) {
	kind, content = w.ask(ctx, token, tool, arguments)
	if l := w.fleet.ledger; kind != unanswered {
		l.note(&l.explained, kind != unexplained && kind != unauthorised, "%s: %s: %.200s", tool, kind, content)
	}
	return kind, content
}

// ask makes one call, and looks in its answer for the marks of other workspaces.
func (w *worker) ask(ctx context.Context, token, tool, arguments string) (kind string, content jsontext.Value) {
	replica := w.fleet.replicas[(w.id+int(w.turn.Add(1)))%fleetSize].Load()
	r := client{replica, token, modern}.call(tool, arguments, nil)
	patient, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	body, _ := fetch(patient, http.MethodPost, r.url, r.header, r.body) // the body says what the status does
	kind, content = classify(body)

	l, stranger := w.fleet.ledger, ""
	l.update(func() { l.answers[kind]++ })
	if kind == unanswered || kind == unavailable {
		_ = sleep(ctx, retryPause) // the caller sees ctx end
		return kind, nil
	}
	for _, slug := range slugs.FindAll(body, -1) {
		if string(slug) != w.tenant.slug {
			stranger = string(slug)
		}
	}
	l.note(&l.apart, stranger == "", "%s showed %s something of %s", tool, w.tenant.slug, stranger)
	return kind, content
}

func classify(body []byte) (kind string, content jsontext.Value) {
	var message struct {
		Error struct {
			Code int `json:"code"`
		} `json:"error"`
		Result struct {
			Content jsontext.Value `json:"structuredContent"`
			Texts   []struct {
				Text string `json:"text"`
			} `json:"content"`
		} `json:"result"`
	}
	if json.Unmarshal(body, &message) != nil {
		return unanswered, nil
	}
	var refused fault.Error
	switch result := message.Result; {
	case result.Content != nil:
		return succeeded, result.Content
	case len(result.Texts) > 0 && json.Unmarshal([]byte(result.Texts[0].Text), &refused) == nil && refused.Code != "":
		return refusal(refused.Code), body
	}
	return cmp.Or(map[int]string{http.StatusServiceUnavailable: unavailable, http.StatusUnauthorized: unauthorised}[message.Error.Code], unexplained), body
}

func refusal(code fault.Code) string { return "Refused with `" + string(code) + "`" }
