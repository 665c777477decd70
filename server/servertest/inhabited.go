package servertest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/webhook/webhooktest"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/web/webtest"
)

// Inhabited is a running server with the demo's workspaces, of which acme uses every feature. Its TestMain must call pdfengine.ServeIfChild.
type Inhabited struct {
	*Gmail

	// Owner is acme's, and Key one of theirs that has every scope and never expires.
	Owner User
	Key   credential.Issued
	// Neighbour is globex.
	Neighbour demo.Workspace
	Mailbox   *gmailsim.Account
	// Receiver gets the owner's mail events, signed with its secret and the one before.
	Receiver *webhooktest.Receiver
	Webhook  webhook.Subscribed
	// Draft is the call that made a draft, with an idempotency key.
	Draft string
}

// StartInhabited returns an Inhabited.
func StartInhabited(tb testing.TB) *Inhabited {
	tb.Helper()
	ctx, h := tb.Context(), &Inhabited{Gmail: StartGmail(tb, AllowLoopback)}
	made, err := demo.Seed(ctx, h.DemoServices())
	h.check(err)
	_, err = demo.AddMail(ctx, h.Sim, h.SimURL, made)
	h.check(err)
	h.Owner, h.Neighbour = User{Email: made[0].Owner.Email, Password: made[0].Owner.Password}, made[1]
	h.Owner.Principal, err = h.Accounts.Operator().As(ctx, made[0].Slug, h.Owner.Email)
	h.check(err)
	h.Key, err = h.Credentials.CreateKey(ctx, h.Owner.Principal, credential.NewKey{Name: "Lasting", Scopes: access.AllScopes(), Lifetime: credential.Forever})
	h.check(err)
	h.check(h.Calendars.OpenFeed(ctx, h.Owner.Principal))
	h.useMail()
	h.signForm()
	return h
}

// Call calls a tool. It takes the tool's name and its arguments in one format.
func (s *Server) Call(token, format string, args ...any) mcptest.Response {
	s.tb.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return mcptest.New(s.tb, s.MCPURL(), token).Call(name, arguments)
}

func (h *Inhabited) useMail() {
	h.tb.Helper()
	h.Mailbox = h.Sim.Account(h.Owner.Email)
	h.Receiver, h.Webhook = h.Subscribe(h.Owner, h.Key.ID, event.MailReceived)
	rotated, err := h.Webhooks.Rotate(h.tb.Context(), h.Owner.Principal, h.Webhook.ID, time.Hour)
	h.check(err)
	h.Receiver.Secret = rotated.Secret
	h.Call(h.Key.Token, `gmail_watch_start {}`).OK()
	mail := h.Mailbox.Deliver(gmailsim.Mail{Subject: "Walrus sighting", Text: "By the pier."})
	h.Receiver.Next()
	h.Call(h.Key.Token, `gmail_get_thread {"thread_id":%q}`, mail.ThreadID).OK()
	h.Call(h.Key.Token, `inbox_save_curation {"judgments":[{"thread_id":%q,"bucket":"fyi","summary":"A walrus was seen"}]}`, mail.ThreadID).OK()
	h.Draft = `gmail_compose {"to":"ida@example.net","subject":"Pickup","body":"At nine.","idempotency_key":"pickup"}`
	h.Call(h.Key.Token, "%s", h.Draft).OK()
}

func (h *Inhabited) signForm() {
	h.tb.Helper()
	var (
		opened pdf.Description
		asked  pdf.Requested
	)
	form := base64.StdEncoding.EncodeToString(pdftest.Registration("Harborlight"))
	h.Call(h.Key.Token, `pdf_open {"source":{"filename":"registration.pdf","data_base64":%q},"render_pages":[]}`, form).Into(&opened)
	h.Call(h.Key.Token, `pdf_edit {"doc_id":%q,"ops":[{"op":"set_field","name":"f1","value":"Acme"}]}`, opened.DocID).OK()
	h.Call(h.Key.Token, `pdf_request_signature {"doc_id":%q,"placement":{"field_name":"f9"}}`, opened.DocID).Into(&asked)
	browser := webtest.NewBrowser(h.tb, h.URL)
	browser.SignIn(h.Owner.Email, h.Owner.Password)
	browser.Get(asked.URL).Submit("Sign", webtest.Fields{"name": {"The owner"}, "consent": {"yes"}}).Expect(http.StatusOK, "Signature record")
}
