package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const largeAttachment = 20 << 20

// draftCalls measures each call on a draft, without a file and with a large one.
func draftCalls(ctx context.Context, b *bench) error {
	g, err := b.newGmailSite(ctx)
	if err != nil {
		return err
	}
	t := &table{
		title:   "Drafts",
		note:    fmt.Sprintf("In the simulator, with %s of latency a call. Times are medians, and include the simulator's own work.", gmailLatency),
		columns: []string{"Call", "File", "Gmail calls", "Units", "ms"},
	}
	for _, size := range []int{0, b.scaled(largeAttachment)} {
		costs := g.newCosts()
		var steps []draftStep
		for range 1 + b.Rounds {
			u, err := g.newSender(ctx) // with a quota of their own
			if err != nil {
				return err
			}
			steps = u.draftSteps(size)
			for _, step := range steps {
				if err := costs.take(ctx, step.tool, u.call(step.tool, step.arguments, holds(step.answer)).send); err != nil {
					return err
				}
			}
		}
		for _, step := range steps {
			cost, _ := costs.of(step.tool)
			t.add("`"+step.tool+"`", humanize.IBytes(uint64(size)), fmt.Sprint(cost.Calls), fmt.Sprint(cost.Units), wholeMillis(cost.took))
		}
	}
	return b.print(t)
}

// newSender is newMailUser with a key that sends without asking.
func (g *gmailSite) newSender(ctx context.Context) (mailUser, error) {
	u, err := g.newMailUser(ctx)
	if err != nil {
		return u, err
	}
	member, err := g.Credentials.Authenticate(ctx, u.token)
	if err != nil {
		return u, err
	}
	member.Credential = nil
	key, err := g.Credentials.CreateKey(ctx, member, credential.NewKey{Name: "Sender", Scopes: access.GmailTools.Scopes(), NoApproval: true})
	u.token = key.Token
	return u, err
}

// draftStep is a call, and a text that its answer must hold.
type draftStep struct{ tool, arguments, answer string }

// draftSteps saves a draft with a file of some size, and returns the calls of its life.
func (u mailUser) draftSteps(size int) (steps []draftStep) {
	mail := gmailsim.Mail{To: "ida@example.net", Subject: "Scans", Text: "Here they are."}
	if size > 0 {
		mail.Files = []gmailsim.File{{Name: "scans.bin", Type: "application/octet-stream", Data: make([]byte, size)}}
	} else {
		steps = []draftStep{
			{"gmail_compose", `{"to":"ida@example.net","subject":"Hello","body":"Hello."}`, `"body":"Hello."`},
			{"gmail_reply_to_thread", fmt.Sprintf(`{"thread_id":%q,"body":"On Friday."}`, u.box.Search("in:inbox")[0].ThreadID), `"subject":"Re: About order`},
		}
	}
	id := u.box.SaveDraft(mail).DraftID
	return append(steps,
		draftStep{"gmail_get_draft", fmt.Sprintf(`{"draft_id":%q}`, id), `"subject":"Scans"`},
		draftStep{"gmail_update_draft", fmt.Sprintf(`{"draft_id":%q,"body":"All of them."}`, id), `"body":"All of them."`},
		draftStep{"gmail_send", fmt.Sprintf(`{"draft_id":%q}`, id), `"status":"sent"`})
}

func holds(text string) func(jsontext.Value) error {
	return func(content jsontext.Value) error {
		if !bytes.Contains(content, []byte(text)) {
			return fmt.Errorf("wrong answer: %.300s has no %s", content, text)
		}
		return nil
	}
}
