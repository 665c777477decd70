package views

import "fmt"

// clientSetUp is what to paste into one MCP client, and where.
type clientSetUp struct{ client, where, text string }

// clientSetUps put the key in each client's per-user settings, never in a file
// that a project would commit. Neither a URL of ours nor a key needs escaping.
func clientSetUps(mcpURL, key string) []clientSetUp {
	fill := func(format string) string { return fmt.Sprintf(format, mcpURL, "Bearer "+key) }
	return []clientSetUp{
		{"Claude Code", "Run this in a terminal.", fill(
			`claude mcp add --transport http --scope user postern %q --header "Authorization: %s"`)},
		{"Cursor", "Add this to ~/.cursor/mcp.json.", fill(`{
  "mcpServers": {
    "postern": {
      "url": %q,
      "headers": { "Authorization": %q }
    }
  }
}`)},
		{"VS Code", "Run “MCP: Open User Configuration” from the Command Palette, and add this.", fill(`{
  "servers": {
    "postern": {
      "type": "http",
      "url": %q,
      "headers": { "Authorization": %q }
    }
  }
}`)},
		{"Codex", "Add this to ~/.codex/config.toml.", fill(`[mcp_servers.postern]
url = %q
http_headers = { "Authorization" = %q }`)},
		{"Other", "Any client that speaks Streamable HTTP needs this address and header.", fill("%s\nAuthorization: %s")},
	}
}
