package mcp_test

import (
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

func TestEveryModuleToolWorksUnderBothSpellings(t *testing.T) {
	t.Parallel()
	s := servertest.StartGmail(t)
	var called, declared []string
	// Each spelling is sent to the address that lists the other.
	for slug, run := range map[string]struct {
		query string
		spell *strings.Replacer
	}{"dotted": {"", strings.NewReplacer()}, "undotted": {"?names=dotted", undotted}} {
		owner := s.Workspace(slug)
		s.Link(owner, owner.Email).Deliver(gmailsim.Mail{From: "ida@harbour.example", Subject: "Invoice", Text: "Please pay."})
		client := mcptest.New(t, s.URL+mcp.Path+run.query, s.Key(owner).Token)
		called = client.UseModules(run.spell.Replace)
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
