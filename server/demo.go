package server

import "github.com/postern-mcp/postern/internal/demo"

// DemoServices returns what the sample data is made with.
func (s *Server) DemoServices() demo.Services {
	return demo.Services{
		Accounts: s.Accounts, Credentials: s.Credentials, Records: s.Records, Documents: s.Documents, Memory: s.Memory, Webhooks: s.Webhooks,
		Mailboxes: s.Mailboxes, Triage: s.Triage, Drafts: s.Drafts,
		Chat: s.Chat, Tasks: s.Tasks, Teams: s.Teams,
		Calendars: s.Calendars, Calls: s.Calls, Profiles: s.Profiles,
	}
}
