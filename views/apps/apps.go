// Package apps renders the MCP App views. Each is one page that holds its own styles and script,
// loads nothing, and is the same for every workspace: all that it shows comes from tool results.
//
// Markup is here, as screens and as <template>s with data-slot parts. static/apps fills them.
package apps

import (
	"github.com/postern-mcp/postern/mcp/tool"
)

// All returns every view.
func All() []tool.View {
	return []tool.View{
		{URI: tool.InboxView, Title: "Inbox", Page: inbox()},

		{URI: tool.ComposerView, Title: "Composer", Page: composer()},

		{URI: tool.SigningView, Title: "Signing", Page: signing()},

		{URI: tool.SettingsView, Title: "Settings", Page: settings()},
	}
}
