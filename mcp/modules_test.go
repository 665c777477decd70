package mcp_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

const (
	driveReads    = "drive.get-file-info drive.search-files"
	messageReads  = "chat.get-thread-context chat.list-channels chat.search-messages messages.list-messages"
	messageWrites = "messages.send-message"
)

// moduleTools is written out, so that it does not follow a mistake in a declaration.
var moduleTools = map[access.Scope]string{
	"tasks:read":     "tasks.get-my-tasks tasks.list-tasks",
	"tasks:write":    "tasks.add-comment tasks.complete-task tasks.create-task tasks.update-task",
	"calendar:read":  "calendar.check-availability calendar.list-events",
	"calendar:write": "calendar.cancel-event calendar.create-event calendar.update-event",
	"drive:read":     driveReads,
	"files:read":     driveReads,
	"drive:write":    "drive.upload-file",
	"files:write":    "drive.upload-file",
	"messages:read":  messageReads,
	"channels:read":  messageReads,
	"messages:write": messageWrites,
	"channels:write": messageWrites,
	"mail:read":      "mail.read-email mail.search-mail",
	"mail:write":     "mail.compose-draft",
	"calls:read":     "call.get-call call.list-calls",
	"calls:write":    "call.log-call call.schedule-call",
	"teams:read":     "teams.list-members teams.list-teams",
	"teams:write":    "teams.add-member teams.create-team teams.remove-member",
	"users:read":     "users.get-me users.get-user users.search-users",
}

var undotted = strings.NewReplacer(".", "_", "-", "_")

func TestEachModuleScopeAloneListsExactlyItsTools(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	for scope, dotted := range moduleTools {
		token := s.Key(owner, scope).Token
		for query, want := range map[string]string{"?names=dotted": dotted, "": undotted.Replace(dotted)} {
			listed := mcptest.New(t, s.URL+mcp.Path+query, token).Names()
			if slices.Sort(listed); strings.Join(listed, " ") != want {
				t.Errorf("%s at /mcp%s lists %v, want %s", scope, query, listed, want)
			}
		}
	}
	for _, scope := range access.AllScopes() {
		if moduleTools[scope] != "" {
			continue
		}
		for _, name := range mcptest.New(t, s.URL+mcp.Path+"?names=dotted", s.Key(owner, scope).Token).Names() {
			if strings.Contains(name, ".") {
				t.Errorf("%s lists %s", scope, name)
			}
		}
	}
}

// moduleScript calls every tool of the modules. A step's answer must hold what it says.
// Where it names something to keep, later steps get the answer's first id for that name.
var moduleScript = []struct{ tool, arguments, says, keep string }{
	{"users.get-me", `{}`, `"role":"owner"`, "$me"},
	{"users.search-users", `{"query":"owner"}`, "$me", ""},
	{"users.get-user", `{"userId":"$me"}`, `"timeZone":"UTC"`, ""},

	{"teams.create-team", `{"name":"Sales"}`, "Sales", "$team"},
	{"teams.add-member", `{"teamId":"$team","userId":"$me"}`, `"member":true`, ""},
	{"teams.list-members", `{"teamId":"$team"}`, "$me", ""},
	{"teams.remove-member", `{"teamId":"$team","userId":"$me"}`, `"member":false`, ""},
	{"teams.list-teams", `{}`, `"memberCount":0`, ""},

	{"tasks.create-task", `{"title":"Quote"}`, "Quote", "$task"},
	{"tasks.update-task", `{"taskId":"$task","assigneeId":"$me"}`, "Quote", ""},
	{"tasks.add-comment", `{"taskId":"$task","content":"Sent"}`, "Sent", ""},
	{"tasks.get-my-tasks", `{}`, "Sent", ""},
	{"tasks.complete-task", `{"taskId":"$task"}`, "COMPLETED", ""},
	{"tasks.list-tasks", `{"status":"COMPLETED"}`, "$task", ""},

	{"calendar.create-event", `{"title":"Review","start":"2099-01-05T10:00"}`, "Review", "$event"},
	{"calendar.update-event", `{"eventId":"$event","start":"2099-01-05T11:15"}`, "T11:15", ""},
	{"calendar.list-events", `{"from":"2099-01-05","to":"2099-01-05"}`, "$event", ""},
	{"calendar.check-availability", `{"userIds":["$me"],"from":"2099-01-05","to":"2099-01-05"}`, "T11:15", ""},
	{"calendar.cancel-event", `{"eventId":"$event"}`, "$event", ""},

	{"call.schedule-call", `{"title":"Renewal","start":"2099-01-06T10:00","joinUrl":"https://meet.example/a"}`, "meet.example", ""},
	{"call.log-call", `{"title":"Complaint","notes":"Resolved"}`, "Complaint", "$call"},
	{"call.get-call", `{"callId":"$call"}`, "Resolved", ""},
	{"call.list-calls", `{}`, "$call", ""},

	{"messages.send-message", `{"channelId":"general","content":"Walrus"}`, "general", "$message"},
	{"messages.list-messages", `{"channelId":"general"}`, "Walrus", ""},
	{"chat.list-channels", `{}`, "general", ""},
	{"chat.search-messages", `{"query":"walrus"}`, "$message", ""},
	{"chat.get-thread-context", `{"messageId":"$message"}`, "Walrus", ""},

	{"write", `{"action":"create","object":"companies","data":{"name":"Harbour"}}`, "record:", "$record"},
	{"drive.upload-file", `{"recordId":"$record","file":{"filename":"terms.txt","text":"Net 30"}}`, "terms.txt", "$file"},
	{"drive.search-files", `{"query":"terms"}`, "$file", ""},
	{"drive.get-file-info", `{"fileId":"$file"}`, "Harbour", ""},

	{"mail.search-mail", `{"query":"invoice"}`, "Invoice", "$mail"},
	{"mail.read-email", `{"messageId":"$mail"}`, "Please pay", ""},
	{"mail.compose-draft", `{"to":"ida@harbour.example","subject":"Paid","body":"Today."}`, "Paid", ""},
}

var firstID = regexp.MustCompile(`"(?:id|message_id|messageId)":"([^"]+)"`)

func TestEveryModuleToolWorksUnderBothSpellings(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t)
	// Each spelling is sent to the address that lists the other.
	for slug, run := range map[string]struct {
		query string
		spell *strings.Replacer
	}{"dotted": {"", strings.NewReplacer()}, "undotted": {"?names=dotted", undotted}} {
		owner := s.Workspace(slug)
		s.Link(owner, owner.Email).Deliver(gmailsim.Mail{From: "ida@harbour.example", Subject: "Invoice", Text: "Please pay."})
		client := mcptest.New(t, s.URL+mcp.Path+run.query, s.Key(owner).Token)
		var kept []string
		for _, step := range moduleScript {
			fill := strings.NewReplacer(kept...).Replace
			answer := client.Call(run.spell.Replace(step.tool), fill(step.arguments)).OK()
			if !strings.Contains(answer, fill(step.says)) {
				t.Fatalf("%s, %s: %s does not say %s", step.tool, slug, answer, fill(step.says))
			}
			if step.keep != "" {
				kept = append([]string{step.keep, firstID.FindStringSubmatch(answer)[1]}, kept...) // ahead of any name that starts it
			}
		}
	}

	var called, declared []string
	for _, step := range moduleScript {
		if strings.Contains(step.tool, ".") {
			called = append(called, step.tool)
		}
	}
	for _, t := range s.Tools.All() {
		if t.Toolset.IsModule() {
			declared = append(declared, t.DottedName)
		}
	}
	slices.Sort(called)
	slices.Sort(declared)
	if diff := cmp.Diff(declared, called); diff != "" {
		t.Errorf("the script and the modules differ:\n%s", diff)
	}
}
