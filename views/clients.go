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

// signInSetUps need no key: each client finds its way to consent from the address alone.
func signInSetUps(mcpURL string) []clientSetUp {
	const hosted = " It connects from its maker's servers, so the address must be public HTTPS."
	fill := func(format string) string { return fmt.Sprintf(format, mcpURL) }
	return []clientSetUp{
		{"Claude", "On the web or in Claude Desktop, open Connectors in the settings, add a custom connector and paste the address." + hosted, ""},
		{"Claude Code", "Run this in a terminal.", fill("claude mcp add --transport http --scope user postern %q\nclaude mcp login postern")},
		{"ChatGPT", "Switch on developer mode in the settings, create an app with the address, and choose OAuth." + hosted, ""},
		{"Cursor", "Add this to ~/.cursor/mcp.json, then connect it in Cursor's MCP settings.", fill(`{ "mcpServers": { "postern": { "url": %q } } }`)},
		{"VS Code", "Run “MCP: Add Server” from the Command Palette, choose HTTP and paste the address.", ""},
		{"Codex", "Run this in a terminal.", fill("codex mcp add postern --url %q")},
		{"Gemini CLI", "Run this in a terminal, then /mcp auth postern in Gemini.", fill("gemini mcp add --transport http --scope user postern %q")},
	}
}
