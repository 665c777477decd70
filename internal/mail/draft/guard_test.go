package draft_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/mcp/tool"
)

// wanderer calls tools at random, with arguments that fit their schemas and ids from earlier answers.
type wanderer struct {
	*rand.Rand

	// seen holds values by the name of the field that they came in, in lower case and without underscores.
	seen map[string][]string
}

var answeredID = regexp.MustCompile(`"(\w*(?:id|Id|revision))":"([\w:-]+)"`)

func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func (w wanderer) value(name string, s *tool.Schema) any {
	switch least, _ := s.Bounds(); {
	case s.AnyOf != nil:
		return w.value(name, s.AnyOf[0])
	case s.Enum != nil:
		return s.Enum[w.IntN(len(s.Enum))]
	case s.Type == tool.Object:
		object := args{}
		for _, p := range s.Properties {
			if s.Requires(p.Name) || w.IntN(6) == 0 {
				object[p.Name] = w.value(p.Name, p.Schema)
			}
		}
		return object
	case s.Type == tool.Array:
		return []any{w.value(strings.TrimSuffix(name, "s"), s.Items)}
	case s.Type == tool.Boolean:
		return w.IntN(2) == 0
	case s.Type != tool.String && least != nil:
		return *least
	case s.Type != tool.String:
		return 1
	}
	for _, key := range []string{plainName(name), "threadid", "messageid"} {
		if known := w.seen[key]; len(known) > 0 && strings.HasSuffix(plainName(name), key) {
			return known[len(known)-1-w.IntN(min(len(known), 4))]
		}
	}
	return []string{"yes", "approve", "send"}[w.IntN(3)]
}

// wander makes calls to every tool, a third of them about drafts. It returns the answers of gmail_send.
func (f *fixture) wander(c mcptest.Client, seed uint64, calls int) (sends string) {
	thread := f.leaseThread()
	w := wanderer{rand.New(rand.NewPCG(seed, 0)), map[string][]string{
		"to": {"ida@example.net"}, "cc": {ben}, "bcc": {ben}, "from": {"sales@example.com"}, "account": {f.box.Address},
		"threadid": {thread.ThreadID}, "messageid": {thread.ID}, "draftid": {f.compose(nil).ID}, "url": {f.URL + "/w/acme/approvals"},
	}}
	all := slices.Clone(f.Server.Tools.All())
	for _, declared := range f.Server.Tools.All() {
		if declared.Scope == access.GmailSend || slices.Contains([]string{"gmail_compose", "gmail_reply_to_thread", "gmail_update_draft"}, declared.Name) {
			all = append(all, slices.Repeat([]tool.Tool{declared}, 8)...)
		}
	}
	for i := range calls {
		if i%len(all) == 0 {
			w.Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
		}
		declared := all[i%len(all)]
		r := c.Call(declared.Name, w.value("", declared.Schema))
		if r.Error.Code != 0 {
			continue
		}
		text, _ := r.Text()
		for _, found := range answeredID.FindAllStringSubmatch(text, -1) {
			w.seen[plainName(found[1])] = append(w.seen[plainName(found[1])], found[2])
		}
		switch {
		case strings.Contains(text, "Internal server error"):
			f.t.Errorf("call %d, to %s, failed", i, declared.Name)
		case declared.Name == "gmail_send":
			sends += text
		case declared.Name == "gmail_disconnect":
			f.Link(f.mara, f.box.Address)
		}
	}
	return sends
}

func TestNoSequenceOfCallsSendsMailFromACredentialThatAsks(t *testing.T) {
	f := setup(t)
	sends := f.wander(f.Client, 1, 500)
	equal(t, "mails sent", f.Sim.Usage().Sent, 0)
	if asked := strings.Count(sends, "awaiting_approval"); asked < 5 {
		t.Errorf("only %d sends got as far as asking: %s", asked, sends)
	}
	// The same calls must get mail out once asking is off, or they prove nothing.
	if f.wander(f.trusted(), 1, 120); len(f.box.Sent()) == 0 {
		t.Error("they send nothing even from a key that does not ask")
	}
}
