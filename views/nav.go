package views

import (
	"context"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/storage"
)

// NavLink is a link in the sidebar.
type NavLink struct {
	Link
	Icon Glyph
}

// navTo returns the link to a page at the top of the workspace.
func navTo(ctx context.Context, label, page string, icon Glyph) NavLink {
	return NavLink{Link{label, here(ctx, page)}, icon}
}

// workLinks returns the pages that a team runs its week on.
func workLinks(ctx context.Context) (links []NavLink) {
	links = append(links, navTo(ctx, "Tasks", "tasks", iconTasks))

	links = append(links, navTo(ctx, "Calendar", "calendar", iconCalendar))

	links = append(links, navTo(ctx, "Chat", "chat", iconChat))

	links = append(links, navTo(ctx, "Calls", "calls", iconPhone))

	links = append(links, navTo(ctx, "Teams", "teams", iconTeams))

	links = append(links, navTo(ctx, "Signatures", "signatures", iconPen))
	return links
}

// connectionLinks returns the pages about what reaches into the workspace, and out of it.
func connectionLinks(ctx context.Context) (links []NavLink) {
	links = append(links, navTo(ctx, "Connected apps", "apps", IconPlug), navTo(ctx, "API keys", "keys", IconKey))
	links = append(links, navTo(ctx, "Mailboxes", "mailboxes", iconMailbox))

	links = append(links, navTo(ctx, "Webhooks", "webhooks", IconWebhook))
	return links
}

// workspaceLinks returns the pages about the workspace itself that the principal may open.
func workspaceLinks(ctx context.Context) (links []NavLink) {
	p := frameOf(ctx).Principal
	links = append(links, navTo(ctx, "Activity", "activity", IconClock), navTo(ctx, "History", "history", iconUndo))
	if p.May(access.ReadPeople) || p.May(access.ManageMembers) {
		links = append(links, navTo(ctx, "Members", "members", IconPeople))
	}
	if p.May(access.ManageRoles) {
		links = append(links, navTo(ctx, "Roles", "roles", IconShield))
	}
	if p.May(access.ManageSchema) {
		links = append(links, navTo(ctx, "Schema", "schema", iconSchema))
	}
	if p.IsAdmin() {
		links = append(links, navTo(ctx, "Policy", "policy", IconLock))
	}
	if storage.VisibleTo(p) {
		links = append(links, navTo(ctx, "Storage", "storage", iconStorage))
	}
	return links
}
