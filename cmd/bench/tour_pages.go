package main

import (
	"net/http"
	"strings"

	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/oauth"
	"github.com/postern-mcp/postern/static"
	"github.com/postern-mcp/postern/web"
)

const (
	home        = "/w/acme"
	appCallback = "http://127.0.0.1/callback"
)

// unopened gives the reason for each route that the tour leaves out.
var unopened = map[string]string{
	mcp.Path:                          "it is a stream, which has no end to time",
	web.SetUpPath(":token"):           "it exists only while there is no account, and so no data",
	web.SSOCallbackPath:               "it is a step of single sign-on, which works once",
	mailbox.CallbackPath:              "it is a step of Google's consent, which works once",
	"/w/:workspace/mailboxes/connect": "it is a step of Google's consent, which works once",
	"/w/:workspace/mailboxes/finish":  "it is a step of Google's consent, which works once",
}

// Paths with nothing more to say about them.
const (
	sitePages = `/healthz /readyz /account /workspaces/new /reset/$reset /invite/$invitation /download/$download
		/mcp/server-card /.well-known/oauth-authorization-server /.well-known/oauth-protected-resource /.well-known/oauth-protected-resource/mcp`

	workspacePages = `approvals approvals/$approval approvals/$approval/files/$unsent signatures signatures/$pdf/file mailboxes
		objects/leads/records/new objects/leads/records/$oldLead objects/leads/records/$oldLead/edit objects/leads/records/$oldLead/history
		objects/companies/records/$called objects/companies/records/$company/merge
		objects/leads/import objects/leads/import/$upload objects/contacts/export/$export objects/contacts/export/$export/file
		history history/undo?record=$oldLead&version=1 drives/$lead drives/$called documents/$document files/$file
		schema/new schema/objects/leads/new memory memory/pages/topic:topic-1 memory/review
		tasks tasks?view=mine tasks?view=completed tasks?q=walrus tasks/new tasks/$oldTask tasks/$oldTask/edit tasks/projects
		chat/new chat/$channel chat/$channel/settings chat/search?q=renewal chat/threads/$oldMessage
		calendar?week=2030-01-07 calendar/new calendar/events/$series calendar/events/$series/edit calendar/sync
		calls calls/schedule calls/log calls/$call calls/$scheduled/log profile
		teams teams/$oldTeam members members/invite members/service members/$colleague/role members/$colleague/remove roles roles/new roles/$role
		apps apps/$app keys keys/new keys/$key/access keys/$key/rotate credentials/$key credentials/$key/try/query policy storage
		webhooks webhooks/new webhooks/$webhook activity activity?tool=delete activity/export.csv?outcome=failed`
)

func pageTour() []step {
	const leads = home + "/objects/leads"
	steps := []step{
		{path: "/", status: http.StatusSeeOther},
		{path: "/sign-in", status: http.StatusSeeOther},
		{path: oauth.AuthorizePath + "?client_id=$client&$consent", says: "Bench"},
		{path: home, grows: "counts each object's records"},
		{path: home + "/chat", status: http.StatusSeeOther},
		{path: leads, grows: counted},
		{path: leads + "?sort=amount&order=desc", grows: counted},
		{path: leads + "?q=" + rareWord, says: rareSurname},
		{path: leads + "/trash", says: "Mistake", grows: counted},
		{path: leads + "/matches?q=" + rareSurname, says: rareSurname},
		{path: home + "/people/members?q=member1@", says: "Member 1"},
		{path: home + "/members?q=member1@", says: "Member 1"},
		{path: home + "/objects/companies/records/$company", says: "Largest $n", grows: "counts its leads"},
		{path: home + "/objects/companies/records/$company/merge?with=$rival", grows: "counts their leads"},
		{path: home + "/history/undo?batch=$import", grows: "checks every imported lead"},
		{path: home + "/history/undo?credential=$key", grows: "checks every change of the key"},
		{path: home + "/schema"},
		{path: home + "/schema/objects/leads", grows: "counts the leads"},
		{path: home + "/schema/objects/leads/attributes/stage", grows: "counts the leads with each option"},
		{path: home + "/schema/objects/leads/attributes/stage/option?option=won", grows: "counts the leads with each option"},
		{path: "/feeds/$feed/calendar.ics", grows: "writes each of its member's events"},
		{path: home + "/activity/export.csv", grows: "writes the whole log"},
	}
	for path := range strings.FieldsSeq(sitePages) {
		steps = append(steps, step{path: path})
	}
	for path := range strings.FieldsSeq(workspacePages) {
		steps = append(steps, step{path: home + "/" + path})
	}
	for _, asset := range static.All() {
		steps = append(steps, step{path: asset.Path})
	}
	return steps
}
