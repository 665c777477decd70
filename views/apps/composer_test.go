package apps_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/views/apps/apptest"
	"github.com/postern-mcp/postern/web/webtest"
)

// composing is a person at the composer, and a model that works on the same drafts.
type composing struct {
	*apptest.Host

	t     *testing.T
	s     *servertest.Gmail
	mara  servertest.User
	box   *gmailsim.Account
	model mcptest.Client
	// The model's own key sends at once, and asking is one that does not.
	trusted, asking string
	id              string
}

func TestComposer(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t, func(c *server.Config) { c.GmailQuota = 1 << 30 })
	c := &composing{t: t, s: s, mara: s.Workspace("acme")}
	s.Sim.AddAccount("mara@example.com", "Mara Lind").SetLimits(gmailsim.Limits{})
	c.box = s.Link(c.mara, "mara@example.com")
	key, err := s.Credentials.CreateKey(t.Context(), c.mara.Principal, credential.NewKey{Name: "Trusted", Scopes: access.AllScopes(), NoApproval: true})
	if err != nil {
		t.Fatal(err)
	}
	c.trusted, c.asking = key.Token, s.Key(c.mara).Token
	c.model, c.Host = mcptest.New(t, s.MCPURL(), c.trusted), apptest.New(t, s.URL, c.trusted)

	// They share one browser, so each goes on where the last left it.
	c.editsAReplyAndSendsItThroughApproval()
	c.losesNeitherTextInAConflict()
	c.neverShowsAFailedSendAsSent()
	c.keepsSentOverALateSave()
	c.neverEditsPartOfABody()
	c.showsHostileAndLongTextAsText()
	c.offersOnlyWhatItsCredentialMayDo()
}

func (c *composing) open(token, tool, arguments string) {
	c.t.Helper()
	c.Use(token)
	var d draft.Draft
	if err := json.Unmarshal([]byte(c.Run(tool, arguments)), &d); err != nil {
		c.t.Fatal(err)
	}
	c.id = d.ID
	c.Until(`/Saved|Read only/.test(document.querySelector("iframe").contentDocument.querySelector("[data-slot=status]").textContent)`)
}

func (c *composing) compose() {
	c.t.Helper()
	c.open(c.trusted, "gmail_compose", `{"to":"ida@example.net","subject":"Pickup","body":"At nine."}`)
}

// add types at the end of a field, and stays in it.
func (c *composing) add(field, text string) {
	c.t.Helper()
	webtest.Eval[bool](c.Chromium, fmt.Sprintf(
		`(e => (e.focus(), e.setSelectionRange(1e9, 1e9), true))(document.querySelector("iframe").contentDocument.querySelector("#draft-%s"))`, field))
	c.Press(text)
}

func (c *composing) press(slot string) {
	c.t.Helper()
	button := "#composer [data-slot=" + slot + "]"
	c.AwaitGone(button + "[aria-busy]")
	c.Click(button)
}

func (c *composing) modelSets(field, text string) {
	c.t.Helper()
	c.model.Call("gmail_update_draft", map[string]string{"draft_id": c.id, field: text}).OK()
}

func (c *composing) awaitSaved() (d draft.Draft) {
	c.t.Helper()
	c.AwaitText("[data-slot=status]", "Saved in Gmail")
	return c.stored()
}

func (c *composing) stored() (d draft.Draft) {
	c.t.Helper()
	c.model.Call("gmail_get_draft", map[string]string{"draft_id": c.id}).Into(&d)
	return d
}

func (c *composing) expect(what string, got, want any) {
	c.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Errorf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (c *composing) editsAReplyAndSendsItThroughApproval() {
	m := c.box.Deliver(gmailsim.Mail{From: "Ben Okafor <ben@example.org>", To: c.box.Address, Subject: "Lease for unit 4B", Text: "Could you send the lease?"})
	c.open(c.asking, "gmail_reply_to_thread", fmt.Sprintf(
		`{"thread_id":%q,"body":"Hi Ben,\n\nThe signed lease is attached. The keys are with the caretaker from Monday.\n\n","attachments":[{"filename":"old.txt","text":"old"}]}`, m.ThreadID))
	c.add("body", "Mara")
	c.Told("was edited") // with no key pressed but the letters
	c.expect("the end of the saved body", strings.HasSuffix(c.awaitSaved().Body, "\n\nMara"), true)

	c.press("copies")
	c.Press("zoe" + kb.Tab)
	c.AwaitText("#draft-cc-error", "not an e-mail address")
	c.press("send")
	c.AwaitText("#problem", "Not sent")
	c.Screenshot("composer-error")
	c.add("cc", "@example.com"+kb.Tab)
	c.expect("Cc", c.awaitSaved().Cc, "zoe@example.com")

	lease := filepath.Join(c.t.TempDir(), "Lease, unit 4B.pdf")
	if err := os.WriteFile(lease, []byte("%PDF-1.4"+strings.Repeat(" ", 180_000)), 0o600); err != nil {
		c.t.Fatal(err)
	}
	c.Do(chromedp.SetUploadFiles(chromedp.JSPath(`document.querySelector("iframe").contentDocument.querySelector("#draft-picker")`), []string{lease}))
	c.AwaitText(".draft-files", "Lease, unit 4B.pdf")
	c.press("remove")
	c.AwaitGone(".draft-files li + li")
	c.Screenshot("composer")

	c.press("send")
	withdrawn := c.Opened()
	c.add("body", " Lind"+kb.Tab)
	c.AwaitText("#draft-notice", "declined or withdrawn")
	c.press("send")
	link := c.Opened()
	c.Told("awaits their approval")
	c.Reopen()
	c.AwaitText("#composer [data-slot=send]", "Review and approve")
	c.Screenshot("composer-waiting")
	c.expect("mails before approval, and the same link twice", []any{len(c.box.Sent()), link == withdrawn}, []any{0, false})

	b := webtest.NewBrowser(c.t, c.s.URL)
	b.SignIn(c.mara.Email, c.mara.Password)
	c.Hold("gmail_get_draft", apptest.Request) // or the view may notice by itself, and hide the button
	b.Get(link).Expect(200, "Mara Lind", "Cc zoe", "Lease, unit 4B.pdf").Submit("Send", nil)
	c.press("check")
	c.Release()
	c.AwaitText("#draft-ended", "Sent")
	c.Told(c.id + " was sent")
	c.Reopen()
	c.AwaitText("#draft-ended", "Sent")
	c.Screenshot("composer-sent")
	c.expect("mails, and a form", []any{len(c.box.Sent()), c.Visible("#draft-form")}, []any{1, false})
}

func (c *composing) losesNeitherTextInAConflict() {
	c.compose()
	c.modelSets("subject", "The model's subject")
	c.add("body", " Mine."+kb.Tab)
	d := c.awaitSaved()
	c.expect("edits of two fields", []string{d.Subject, d.Body}, []string{"The model's subject", "At nine. Mine."})

	c.modelSets("body", "The model's text.")
	c.add("body", " More."+kb.Tab)
	c.AwaitText(".draft-clash", "The model's text.")
	c.Screenshot("composer-conflict")
	c.expect("before the person chooses", c.stored().Body, "The model's text.")
	c.press("both")
	c.expect("both", c.awaitSaved().Body, "At nine. Mine. More.\n\nThe model's text.")

	// The view's own save, whose answer was lost, is no conflict.
	c.Hold("gmail_update_draft", apptest.Reply)
	c.add("subject", "!"+kb.Tab)
	c.Break()
	c.AwaitText("[data-slot=status]", "Not saved")
	c.add("subject", "?"+kb.Tab)
	c.expect("after a lost answer", c.awaitSaved().Subject, "The model's subject!?")

	c.modelSets("subject", "Theirs")
	c.add("subject", "!")
	c.Reopen()
	c.AwaitText("#draft-subject", "The model's subject!?! / Theirs")

	c.awaitSaved()
	c.modelSets("bcc", "unseen@example.net")
	c.press("send")
	c.AwaitText("#problem", "Read it again")
	c.AwaitText("#draft-bcc", "unseen@example.net")
	c.expect("mails", len(c.box.Sent()), 1)
}

func (c *composing) neverShowsAFailedSendAsSent() {
	c.compose()
	c.box.Inject(gmailsim.Fault{Method: "drafts.send", Error: gmailsim.SendingLimit})
	c.press("send")
	c.AwaitText("#problem", "Not sent. Gmail's quota")
	c.Hold("gmail_send", apptest.Request)
	c.press("send")
	c.Break()
	c.AwaitText("#problem", "connection was lost")
	c.expect("shown as ended", c.Visible("#draft-ended"), false)

	c.Hold("gmail_send", apptest.Reply)
	c.press("send")
	c.Break()
	c.AwaitText("#draft-ended", "Sent")
	c.expect("mails", len(c.box.Sent()), 2)

	c.compose()
	c.box.Inject(gmailsim.Fault{Method: "drafts.send", Drop: gmailsim.DropRequest})
	c.press("send")
	c.AwaitText("#draft-notice", "not confirmed")
	c.Reopen()
	c.AwaitText("#draft-notice", "not confirmed")
	c.expect("shown as ended, or to send again", c.Visible("#draft-ended, #composer [data-slot=send]"), false)
}

func (c *composing) keepsSentOverALateSave() {
	c.compose()
	c.Hold("gmail_update_draft", apptest.Reply)
	c.add("body", " Last words.")
	c.press("send")
	c.AwaitHeld()
	c.expect("the last call while a save is out", c.Calls()[len(c.Calls())-1], "gmail_update_draft")
	c.Release()
	c.AwaitText("#draft-ended", "Sent")
	c.expect("the last words went", strings.Contains(string(c.box.Sent()[2].Raw), "Last words."), true)

	c.compose()
	c.Hold("gmail_update_draft", apptest.Request)
	c.add("body", " Too late."+kb.Tab)
	c.AwaitHeld()
	c.model.Call("gmail_send", map[string]string{"draft_id": c.id}).OK()
	c.Release()
	c.AwaitText("#draft-ended", "Sent")
	c.AwaitText("[data-slot=leftover]", "At nine. Too late.")
}

func (c *composing) neverEditsPartOfABody() {
	c.open(c.trusted, "gmail_compose", fmt.Sprintf(`{"to":%q,"subject":"Long","body":%q}`,
		strings.Repeat("someone@example.org,", 200), strings.Repeat("word ", 5000)+"The end"))
	c.AwaitText("[data-slot=cut]", "too long")
	webtest.Eval[bool](c.Chromium, `(e => (e.value = "", true))(document.querySelector("iframe").contentDocument.querySelector("#draft-to"))`)
	c.add("to", "ida@example.net"+kb.Tab)
	c.AwaitGone("[data-slot=cut]")
	c.AwaitText("#draft-body", "The end")
}

func (c *composing) showsHostileAndLongTextAsText() {
	const hostile = `<img src="https://track.example/1.gif" onerror="document.body.remove()"><script>alert(1)</script>`
	m := c.box.Deliver(gmailsim.Mail{From: `"<b>Ben</b>" <ben@example.org>`, Subject: hostile, Text: hostile})
	c.open(c.trusted, "gmail_reply_to_thread", fmt.Sprintf(`{"thread_id":%q,"cc":%q,"body":%q,"attachments":[{"filename":%q,"text":"a"}]}`,
		m.ThreadID, strings.Repeat("a.long.address@subdomain.example.org, ", 8), hostile+strings.Repeat("\nA line of a long message.", 1200), "<img src=x>"+strings.Repeat("long", 40)))
	c.Click("#draft-form summary")
	for _, place := range []string{"#draft-subject", "#draft-body", "[data-slot=quoted]"} {
		c.AwaitText(place, hostile)
	}
	c.AwaitText("[data-slot=cut]", "too long")
	c.Screenshot("composer-long")
	c.expect("elements from mail", c.Visible("#composer :is(img, b, script)"), false)

	c.press("discard")
	c.Press(kb.Enter)
	c.expect("the focus after keeping it", c.Focused("[data-slot=discard]"), true)
	c.press("discard")
	c.press("confirm")
	c.AwaitText("#draft-ended", "Discarded")
	told := c.Told(c.id + " was discarded")
	_, exists := c.box.Draft(c.id)
	c.expect("the draft, or its words told to the model", exists || strings.Contains(told, "track.example"), false)
}

func (c *composing) offersOnlyWhatItsCredentialMayDo() {
	const empty = `{"to":"","subject":"","body":""}`
	c.open(c.s.Key(c.mara, access.GmailRead, access.GmailWrite).Token, "gmail_compose", empty)
	c.Screenshot("composer-empty")
	c.expect("to attach, and to send or discard", []bool{c.Visible("[data-slot=attach]"), c.Visible("[data-slot=send], [data-slot=discard]")}, []bool{true, false})
	c.open(c.s.Key(c.mara, access.GmailWrite).Token, "gmail_compose", empty)
	c.expect("anything to press or type in", c.Visible("#composer :is(button, textarea:not([readonly]))"), false)

	c.Run("gmail_compose", `{"to":"nobody","subject":"","body":""}`)
	c.AwaitText("#problem", "not an e-mail address")
}
