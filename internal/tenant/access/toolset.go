package access

import "slices"

// Toolset is a family of tools that is granted together. Clients call it an appId.
type Toolset string

// The toolsets.
const (
	WorkspaceTools Toolset = "workspace"
	TasksTools     Toolset = "tasks"
	CalendarTools  Toolset = "calendar"
	DriveTools     Toolset = "drive"
	ChatTools      Toolset = "chat"
	MessagesTools  Toolset = "messages"
	MailTools      Toolset = "mail"
	CallTools      Toolset = "call"
	TeamsTools     Toolset = "teams"
	UsersTools     Toolset = "users"
	GmailTools     Toolset = "gmail"
	PDFTools       Toolset = "pdf"
	WebhooksTools  Toolset = "webhooks"
)

type toolsetFacts struct {
	toolset  Toolset
	label    string
	scopes   []Scope
	module   bool
	personal bool
}

var toolsets = []toolsetFacts{
	{toolset: WorkspaceTools, label: "Records", scopes: []Scope{WorkspaceRead, WorkspaceWrite, WorkspaceDelete}},
	{toolset: TasksTools, label: "Tasks", scopes: []Scope{TasksRead, TasksWrite}, module: true},
	{toolset: CalendarTools, label: "Calendar", scopes: []Scope{CalendarRead, CalendarWrite}, module: true},
	{toolset: DriveTools, label: "Drive", scopes: []Scope{DriveRead, DriveWrite}, module: true},
	{toolset: ChatTools, label: "Chat", scopes: []Scope{MessagesRead, MessagesWrite}, module: true},
	{toolset: MessagesTools, label: "Messages", scopes: []Scope{MessagesRead, MessagesWrite}, module: true},
	{toolset: MailTools, label: "Mail", scopes: []Scope{MailRead, MailWrite}, module: true, personal: true},
	{toolset: CallTools, label: "Calls", scopes: []Scope{CallsRead, CallsWrite}, module: true},
	{toolset: TeamsTools, label: "Teams", scopes: []Scope{TeamsRead, TeamsWrite}, module: true},
	{toolset: UsersTools, label: "Users", scopes: []Scope{UsersRead}, module: true},
	{toolset: GmailTools, label: "Gmail", scopes: []Scope{GmailRead, GmailWrite, GmailSend, GmailDelete}, personal: true},
	{toolset: PDFTools, label: "PDF forms", scopes: []Scope{PDFWrite}, personal: true},
	{toolset: WebhooksTools, label: "Webhooks", scopes: []Scope{WebhooksRead, WebhooksWrite}, personal: true},
}

// Toolsets returns every toolset, in the order that lists and pages use.
func Toolsets() []Toolset {
	all := make([]Toolset, len(toolsets))
	for i, facts := range toolsets {
		all[i] = facts.toolset
	}
	return all
}

func (t Toolset) facts() toolsetFacts {
	for _, facts := range toolsets {
		if facts.toolset == t {
			return facts
		}
	}
	return toolsetFacts{}
}

// Label is the toolset's name for people.
func (t Toolset) Label() string { return t.facts().label }

// Scopes returns the scopes that open t, lowest level first.
func (t Toolset) Scopes() []Scope { return slices.Clone(t.facts().scopes) }

// IsModule reports whether a withheld tool of t says so, instead of passing for unknown.
func (t Toolset) IsModule() bool { return t.facts().module }

// IsPersonal reports whether s reaches what belongs to one member, such as their
// mailbox. Only that member may grant it.
func (s Scope) IsPersonal() bool {
	return slices.ContainsFunc(toolsets, func(facts toolsetFacts) bool {
		return facts.personal && slices.Contains(facts.scopes, s)
	})
}
