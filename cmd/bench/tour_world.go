package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/oauth"
)

// world is a workspace with rows of every kind: leads, tasks, events, calls, messages, files, places in teams and audit entries.
// It has fewer, in proportion, of what people have fewer of.
type world struct {
	*filled

	sim *gmailsim.Simulator
	box *gmailsim.Account
	// trustedKey is the owner's, and needs no approval.
	trustedKey string
	browser    http.Header
	// known is what every visit starts with.
	known  map[string]string
	visits int
}

// unmetered keeps one tour after another from being held to Gmail's quota.
const unmetered = "POSTERN_GMAIL_QUOTA=100000000"

func (b *bench) newWorld(ctx context.Context, rows int) (*world, error) {
	g, err := b.newGmailSite(ctx, unmetered)
	if err != nil {
		return nil, err
	}
	w := &world{sim: g.sim, known: map[string]string{}}
	if w.filled, err = g.seedModules(ctx, modules, rows, moduleMembers+rows/50); err != nil {
		return nil, err
	}
	// Without workers, whose polling would be counted.
	if err := b.startCounted(ctx, w.filled, launch{Gmail: g.simURL, Settings: []string{unmetered, "POSTERN_RUN=web"}}); err != nil {
		return nil, err
	}
	log, err := b.fillLog(ctx, w.site, rows)
	if err != nil {
		return nil, err
	}
	w.browser = log.header
	for _, add := range []func(context.Context, *bench) error{w.addAccess, w.addLeads, w.fillDrive, w.addMail, w.addWebhook, w.findSamples, w.addPasts} {
		if err := add(ctx, b); err != nil {
			return nil, err
		}
	}
	return w, b.settle(ctx, w.site)
}

// addAccess makes one of each thing that lets somebody in.
func (w *world) addAccess(ctx context.Context, _ *bench) error {
	key, err := w.Credentials.CreateKey(ctx, w.owner, credential.NewKey{Name: "Trusted", Scopes: access.AllScopes(), NoApproval: true})
	if err != nil {
		return err
	}
	w.trustedKey, w.known["key"] = key.Token, key.ID.String()
	role, err := w.Accounts.CreateRole(ctx, w.owner, "Reader", access.Rights{Everywhere: []access.Action{access.Read}})
	if err != nil {
		return err
	}
	w.known["role"] = role.ID.String()
	if _, w.known["invitation"], err = w.Accounts.Invite(ctx, w.owner, "new@acme.example", access.MemberRole); err != nil {
		return err
	}
	if w.known["reset"], err = w.Accounts.Operator().IssueReset(ctx, "member1@acme.example"); err != nil {
		return err
	}
	if err := w.Calendars.OpenFeed(ctx, w.owner); err != nil {
		return err
	}
	feed, err := w.Calendars.Feed(ctx, w.owner)
	if err != nil {
		return err
	}
	w.known["feed"] = feed.Token
	if _, err := w.accessToken(ctx); err != nil {
		return err
	}
	answer, err := fetchStatus(ctx, http.StatusCreated, http.MethodPost, w.postern.URL+oauth.RegisterPath, http.Header{"Content-Type": {"application/json"}},
		[]byte(`{"client_name":"Bench","redirect_uris":["`+appCallback+`"],"token_endpoint_auth_method":"none"}`))
	if err != nil {
		return err
	}
	var registered struct {
		ID string `json:"client_id"`
	}
	err = json.Unmarshal(answer, &registered)
	w.known["client"] = registered.ID
	w.known["consent"] = "response_type=code&state=benchmark&code_challenge_method=S256&code_challenge=" + strings.Repeat("A", 43) + "&redirect_uri=" + appCallback
	return err
}

// addLeads imports them, and leaves the same file uploaded and an export ready.
func (w *world) addLeads(ctx context.Context, b *bench) error {
	c := &crm{site: w.site, leads: w.rows}
	if err := c.prepareForLeads(ctx); err != nil {
		return err
	}
	file, err := b.leadsToImport(w.rows)
	if err != nil {
		return err
	}
	upload, err := w.Transfer.Upload(ctx, w.owner, "leads", "leads.csv", file)
	if err != nil {
		return err
	}
	if _, err := file.Seek(0, 0); err != nil {
		return err
	}
	if _, err := w.Transfer.Import(ctx, w.owner, transfer.Import{Object: "leads", File: file}); err != nil {
		return err
	}
	export, err := w.Transfer.BeginExport(ctx, w.owner, "contacts")
	if err != nil {
		return err
	}
	w.known["upload"], w.known["export"] = upload.String(), export.ID.String()
	return c.awaitIndexes(ctx)
}

// fillDrive gives the record that has the calls a drive which, in the larger workspace, is nearly full.
func (w *world) fillDrive(ctx context.Context, _ *bench) error {
	return w.exec(ctx, `UPDATE documents SET record_id = $2 WHERE workspace_id = $1 AND id IN (SELECT id FROM documents ORDER BY id LIMIT $3)`, w.called, min(900, w.rows/100))
}

// addMail links a mailbox whose newest thread is long, and ends in a PDF.
func (w *world) addMail(ctx context.Context, _ *bench) error {
	w.box = w.sim.AddAccount(ownerEmail, "Owner")
	w.box.SetLimits(gmailsim.Limits{})
	deliver(w.box, inboxSize+w.rows/100)
	for n := range listSize + w.rows/1000 {
		w.box.SaveDraft(gmailsim.Mail{To: "ida@example.net", Subject: fmt.Sprint("Draft ", n), Text: "Not yet finished."})
	}
	last := w.box.Deliver(gmailsim.Mail{Subject: "Registration", Text: "May we register you as a supplier?"})
	for n := range w.rows / 2000 {
		last = w.box.Deliver(gmailsim.Mail{Answers: last.ID, Text: messageText(n, w.rows)})
	}
	form := gmailsim.File{Name: "form.pdf", Type: "application/pdf", Data: pdftest.Registration("Harbour")}
	last = w.box.Deliver(gmailsim.Mail{Answers: last.ID, Text: "Here is the form.", Files: []gmailsim.File{form}})
	w.known["mail"], w.known["thread"] = last.ID, last.ThreadID

	var threads []string
	for _, m := range w.box.Search("subject:order")[:listSize] {
		threads = append(threads, m.ThreadID)
	}
	w.known["threads"] = string(encode(threads))
	w.known["judgments"] = `[{"bucket":"fyi","thread_id":"` + strings.Join(threads, `"},{"bucket":"fyi","thread_id":"`) + `"}]`
	w.known["book"] = string(encode(pdftest.New(slices.Repeat([]string{"A page of terms."}, 1+w.rows/1000)...)))
	return demo.LinkMailbox(ctx, w.Mailboxes, w.sim, w.owner, ownerEmail)
}

// addWebhook makes one that has delivered many events.
func (w *world) addWebhook(ctx context.Context, _ *bench) error {
	receiver, err := newEndpoint(ctx)
	if err != nil {
		return err
	}
	key, err := w.Credentials.Authenticate(ctx, w.key)
	if err != nil {
		return err
	}
	made, err := w.Webhooks.Add(ctx, w.owner, key.CredentialID(), webhook.Request{URL: receiver.url, Types: []event.Type{event.RecordUpdated}})
	if err != nil {
		return err
	}
	w.known["receiver"], w.known["webhook"] = receiver.url, made.ID.String()
	_, err = receiver.rate(ctx, w.rows/10, func() error { return w.emit(ctx, w.rows/10) })
	return err
}

// samples are SQL for the ids of rows that the seeders made, where there is a choice the one with most on it.
var samples = map[string]string{
	"me":         `SELECT id FROM members WHERE name = 'Owner'`,
	"colleague":  `SELECT id FROM members WHERE name = 'Member 1'`,
	"app":        `SELECT id FROM credentials WHERE kind = 'connection'`,
	"company":    `SELECT id FROM records WHERE title = '` + companyName(1) + `'`,
	"rival":      `SELECT id FROM records WHERE title = '` + companyName(2) + `'`,
	"called":     `SELECT id FROM records WHERE title = 'Called'`,
	"oldLead":    `SELECT id FROM records WHERE title LIKE '% ` + rareSurname + `' ORDER BY id LIMIT 1`,
	"import":     `SELECT id FROM record_batches ORDER BY created DESC, id DESC LIMIT 1`,
	"oldTask":    `SELECT id FROM tasks WHERE title = 'Task 22'`,
	"oldTeam":    `SELECT id FROM teams WHERE name = 'Team 1'`,
	"channel":    `SELECT id FROM chat_channels WHERE name = 'channel-0'`,
	"oldMessage": `SELECT id FROM chat_messages WHERE replies > 0 ORDER BY id LIMIT 1`,
	"series":     `SELECT e.id FROM events e JOIN members m ON m.id = organizer_id WHERE m.name = 'Owner' AND rule = 'FREQ=WEEKLY' ORDER BY e.id LIMIT 1`,
	"fifty":      `SELECT json_agg('record:' || id) FROM (SELECT id FROM records ORDER BY id DESC LIMIT 50) r`,
	"twenty":     `SELECT json_agg(id) FROM (SELECT id FROM members WHERE name ~ '^Member 1?[0-9]$') m`,
}

func (w *world) findSamples(ctx context.Context, _ *bench) error {
	_, pool := w.DB.Drivers()
	for name, query := range samples {
		var id string
		if err := pool.QueryRow(ctx, `SELECT (`+query+`)::text`).Scan(&id); err != nil {
			return fmt.Errorf("find $%s: %w", name, err)
		}
		w.known[name] = id
	}
	return nil
}

// past is what a working day leaves behind, on the same few things.
var past = []step{
	{tool: "write", arguments: `{"action":"update","refs":["record:$oldLead"],"data":{"notes":"Called on day $n."}}`},
	{tool: "write", arguments: `{"action":"create","object":"leads","data":{"name":"Mistake $n"}}`, keep: "mistake=id"},
	{tool: "delete", arguments: `{"ref":"record:$mistake"}`},
	{tool: "tasks_add_comment", arguments: `{"taskId":"$oldTask","content":"Chased on day $n."}`},
	{tool: "messages_send_message", arguments: `{"channelId":"$channel","threadId":"$oldMessage","content":"News of day $n."}`},
	{tool: "teams_add_member", arguments: `{"teamId":"$oldTeam","userId":"member$n@acme.example"}`, prepare: func(ctx context.Context, v *visit) error {
		if _, err := v.Credentials.CreateKey(ctx, v.owner, credential.NewKey{Name: v.fill("Script $n"), Scopes: []access.Scope{access.WorkspaceRead}}); err != nil {
			return err
		}
		topic, err := memory.TopicPage(v.fill("Topic $n"))
		if err != nil {
			return err
		}
		return v.Memory.Add(ctx, v.owner, topic, "Quotes are valid for 30 days.")
	}},
}

func (w *world) addPasts(ctx context.Context, b *bench) error {
	for range 1 + w.rows/500 {
		v, err := b.newVisit(w, w.postern)
		if err != nil {
			return err
		}
		for _, s := range past {
			if _, err := v.take(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}
