package webhook

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Test is the type of the event that a person sends from the page. Nobody subscribes to it.
const Test event.Type = "webhook.test"

var errNoWebhook = fault.New(fault.NotFound, "There is no such webhook.")

// ScopeFor returns the scope that a credential needs for events of type t.
func ScopeFor(t event.Type) access.Scope {
	switch t {
	case event.RecordCreated, event.RecordUpdated, event.RecordDeleted, event.ImportCompleted:
		return access.WorkspaceRead
	case event.TaskCreated, event.TaskCompleted:
		return access.TasksRead
	case event.MailReceived, event.MailGap:
		return access.GmailRead
	case event.PDFSigned:
		return access.PDFWrite
	case event.ApprovalRequested, Test:
		return access.WebhooksWrite
	}
	return "" // from a newer replica, and no credential has it
}

// hears reports whether p may read any event of type t.
func hears(p access.Principal, t event.Type) bool {
	return p.Opens(ScopeFor(t)) || t.IsMail() && p.Opens(access.MailRead)
}

// mayRead is hears for one event. Those that are for one member reach no other's webhook in the first place.
func mayRead(p access.Principal, t event.Type, object string) bool {
	return hears(p, t) && (ScopeFor(t) != access.WorkspaceRead || p.Can(access.Read, object))
}

// chooseTypes returns the named types in their usual order, or for no names all that p can get.
func chooseTypes(p access.Principal, named []event.Type, hasMailbox bool) ([]event.Type, error) {
	refuse := func(code fault.Code, format string, args ...any) *fault.Error {
		return fault.New(code, format, args...).On("event_types")
	}
	for _, t := range named {
		switch {
		case !slices.Contains(event.Types(), t):
			return nil, refuse(fault.ValueInvalid, "There is no event type %.60q.", t).Expecting("any of: %s.", strings.Join(texts(event.Types()), ", "))
		case !hears(p, t):
			return nil, refuse(fault.AccessDenied, "The events %s need the scope %s, which this key or app may not use.", t, ScopeFor(t))
		case t.IsMail() && !hasMailbox:
			return nil, refuse(fault.ValueInvalid, "The events %s need a linked mailbox.", t).Then("gmail_connect")
		}
	}
	return slices.DeleteFunc(event.Types(), func(t event.Type) bool {
		if len(named) > 0 {
			return !slices.Contains(named, t)
		}
		return !hears(p, t) || t.IsMail() && !hasMailbox
	}), nil
}

func texts(types []event.Type) []string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = string(t)
	}
	return names
}

// lookUp returns a webhook whoever it belongs to, and whether p runs it: it is p's member's,
// or p is a signed-in person who speaks for its service member.
func lookUp(tx *db.Tx, p access.Principal, id uuid.UUID) (w Webhook, runs bool, err error) {
	found, err := find(tx, `id = $1`, id)
	switch {
	case err != nil:
		return Webhook{}, false, err
	case len(found) == 0:
		return Webhook{}, false, errNoWebhook
	case found[0].MemberID == p.Member.ID || p.Credential != nil:
		return found[0], found[0].MemberID == p.Member.ID, nil
	}
	people, err := roster.Load(tx, p)
	if err != nil {
		return Webhook{}, false, err
	}
	member, err := people.Member(found[0].MemberID)
	return found[0], credential.SpeaksFor(people.Actor, member), err
}

// own returns a webhook that p runs. Any other is refused like one that does not exist.
func own(tx *db.Tx, p access.Principal, id uuid.UUID) (Webhook, error) {
	w, runs, err := lookUp(tx, p, id)
	if err == nil && !runs {
		return Webhook{}, errNoWebhook
	}
	return w, err
}

// oversees reports whether p sees that others' webhooks exist, and may end them as they may revoke their credentials.
func oversees(p access.Principal) bool { return p.Credential == nil && p.May(access.ManageCredentials) }
