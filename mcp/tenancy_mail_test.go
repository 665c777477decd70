package mcp_test

import (
	"regexp"
	"testing"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

// takesMailIDs reports whether a tool's ids are Gmail's, which no table of ours issues.
func takesMailIDs(declared tool.Tool) bool {
	return declared.Toolset == access.GmailTools || declared.Toolset == access.MailTools
}

// freshDraft matches the fields that differ between any two new drafts.
const freshDraft = `"(draft_id|thread_id|revision)\\?":\\?"[\w-]+`

var mailIDName = regexp.MustCompile(`(?i)(thread|message|draft)_?ids?$`)

// A mailbox is its member's alone, so even an admin of the same workspace is a stranger to it.
func TestAnotherMemberCannotTellOurMailFromNone(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("-short leaves out thousands of probes")
	}
	s := servertest.StartGmail(t, func(c *server.Config) { c.GmailQuota = 1_000_000 })
	us := s.Workspace("acme")
	them := s.Member(us, access.AdminRole)
	ours := s.Link(us, "mara@example.com")
	ours.SetLimits(gmailsim.Limits{})
	s.Link(them, "ida@example.com").SetLimits(gmailsim.Limits{})
	owner, stranger := connect(t, s.Server, s.Key(us).Token), connect(t, s.Server, s.Key(them).Token)

	for _, declared := range s.Tools.All() {
		if !takesMailIDs(declared) || !anywhere(declared.Schema, func(p tool.Property) bool { return mailIDName.MatchString(p.Name) }) {
			continue
		}
		t.Run(declared.Name, func(t *testing.T) {
			ids := []sampleID{{value: ours.Deliver(gmailsim.Mail{}).ID}, {value: ours.SaveDraft(gmailsim.Mail{To: "ben@example.org"}).DraftID}}
			owner.Call("inbox_search", `{}`).OK() // so that the cache has something to leak
			ours.ResetUsage()
			if leak := firstDifference(t, stranger, declared, ids); leak != "" || ours.Usage().Calls > 0 {
				t.Errorf("it leaks, or calls our mailbox %d times: %s", ours.Usage().Calls, leak)
			}
			if firstDifference(t, owner, declared, ids) == "" {
				t.Error("no probe reached an id, even for its owner")
			}
		})
	}
}
