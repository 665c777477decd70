// Package tools declares Postern's tools, one file for each family. A tool only
// turns its arguments into a call to a service, which authorises it.
package tools

import (
	"slices"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/suite/drive"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/lookup"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/tool"
)

// Services are what the tools call.
type Services struct {
	Records   *record.Service
	Webhooks  *webhook.Service
	Documents *document.Service
	Lookup    *lookup.Service
	Memory    *memory.Service
	Mailboxes *mailbox.Service
	Watches   *watch.Service
	Chat      *chat.Service
	Calendars *calendar.Service
	Calls     *call.Service
	Tasks     *task.Service
	Teams     *team.Service
	Users     *people.Service
	Drive     *drive.Service
	Inbox     *inbox.Service
	Triage    *triage.Service
	Drafts    *draft.Service
	PDFs      *pdf.Service
}

// All returns every tool, in the order that clients list them.
func All(s Services) []tool.Tool {
	return slices.Concat(
		workspaceTools(s),
		taskTools(s.Tasks),
		calendarTools(s.Calendars),
		driveTools(s.Drive),
		chatTools(s.Chat),
		mailTools(s.Inbox), []tool.Tool{composeDraftTool(s.Drafts)},
		callTools(s.Calls),
		teamTools(s.Teams),
		userTools(s.Users),
		mailboxTools(s.Mailboxes),
		inboxTools(s.Inbox),
		triageTools(s.Triage),
		draftTools(s.Drafts),
		pdfTools(s.PDFs),
		webhookTools(s.Webhooks),
		watchTools(s.Watches),
	)
}

func workspaceTools(s Services) []tool.Tool {
	return []tool.Tool{
		searchTool(s.Lookup), queryTool(s.Lookup), readTool(s.Lookup),
		writeTool(s.Documents), editContentTool(s.Records), organizeTool(s.Documents), deleteTool(s.Documents), proposeMemoryTool(s.Memory),
	}
}
