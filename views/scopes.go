package views

import (
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func verbOf(scope access.Scope) string {
	_, verb, _ := strings.Cut(string(scope), ":")
	return verb
}

// scopeGroup is toolsets that the same scopes open, and those of the scopes that are of interest.
type scopeGroup struct {
	labels []string
	scopes []access.Scope
}

func groupScopes(keep func(access.Toolset, access.Scope) bool) []scopeGroup {
	var groups []scopeGroup
	for _, toolset := range access.Toolsets() {
		scopes := slices.DeleteFunc(toolset.Scopes(), func(s access.Scope) bool { return !keep(toolset, s) })
		if i := slices.IndexFunc(groups, func(g scopeGroup) bool { return slices.Equal(g.scopes, scopes) }); i >= 0 {
			groups[i].labels = append(groups[i].labels, toolset.Label())
		} else if len(scopes) > 0 {
			groups = append(groups, scopeGroup{labels: []string{toolset.Label()}, scopes: scopes})
		}
	}
	return groups
}

// toolsetHints explain the labels that could be taken for one another, or for Google's products.
var toolsetHints = map[access.Toolset]string{
	access.CalendarTools: "Kept in Postern",
	access.DriveTools:    "Files on records",
	access.MailTools:     "Gmail: only search, read and draft",
	access.GmailTools:    "Triage, drafts and sending",
}

// scopeGrid has a box for each scope that opens at least one of tools.
func scopeGrid(tools []tool.Tool) (columns []string, rows []GridRow) {
	served := func(scope access.Scope) bool {
		return slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Scope == scope })
	}
	for _, scope := range access.AllScopes() {
		if column := capitalised(verbOf(scope)); served(scope) && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	for _, group := range groupScopes(func(toolset access.Toolset, scope access.Scope) bool {
		return served(scope) && slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Toolset == toolset })
	}) {
		row := GridRow{Label: inWords(group.labels), Hint: toolsetHints[toolsetOf(group.scopes[0])], Cells: make([]GridCell, len(columns))}
		for _, scope := range group.scopes {
			row.Cells[slices.Index(columns, capitalised(verbOf(scope)))] = GridCell{Name: "scopes", Value: string(scope)}
		}
		rows = append(rows, row)
	}
	return columns, rows
}

// scopeSummary fits scopes into a table cell, as in "Records: read and write".
func scopeSummary(scopes []access.Scope) string {
	if len(scopes) == len(access.AllScopes()) {
		return "Every scope"
	}
	var parts []string
	for i, group := range groupScopes(func(_ access.Toolset, scope access.Scope) bool { return slices.Contains(scopes, scope) }) {
		verbs := make([]string, len(group.scopes))
		for j, scope := range group.scopes {
			verbs[j] = verbOf(scope)
		}
		if i == 2 {
			return strings.Join(parts, " · ") + " · and more"
		}
		parts = append(parts, inWords(group.labels)+": "+inWords(verbs))
	}
	return strings.Join(parts, " · ")
}

// allowedActions says what p may do with an object's records, or "" for nothing.
func allowedActions(p access.Principal, object string) string {
	allowed := slices.DeleteFunc(access.Actions(), func(action access.Action) bool { return !p.Can(action, object) })
	return strings.Join(Texts[string](allowed), ", ")
}
