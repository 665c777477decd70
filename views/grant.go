package views

import (
	"maps"
	"net/url"
	"slices"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/mcp/tool"
)

// GrantValues returns the form that shows grant. A toolset that is off has all its
// boxes ticked, so that switching it on grants the whole of it.
func GrantValues(grant credential.Grant) url.Values {
	values := url.Values{"level": {string(grant.Level)}, "role": {grant.Role}, "scopes": Texts[string](grant.Scopes)}
	for _, toolset := range access.Toolsets() {
		if slices.ContainsFunc(toolset.Scopes(), func(s access.Scope) bool { return slices.Contains(grant.Scopes, s) }) {
			values.Add("toolsets", string(toolset))
		} else {
			values["scopes"] = append(values["scopes"], Texts[string](toolset.Scopes())...)
		}
	}
	return values
}

// GrantOf returns the grant that a form describes: the ticked scopes of its ticked toolsets.
func GrantOf(values url.Values) credential.Grant {
	grant := credential.Grant{Level: access.Level(values.Get("level")), Role: values.Get("role")}
	for _, toolset := range access.Toolsets() {
		for _, scope := range toolset.Scopes() {
			if slices.Contains(values["toolsets"], string(toolset)) && slices.Contains(values["scopes"], string(scope)) {
				grant.Scopes = append(grant.Scopes, scope)
			}
		}
	}
	return grant
}

// The values of the "unasked" field, which are the scopes of the guarded calls.
const (
	unaskedSend      = string(access.GmailSend)
	unaskedSubscribe = string(access.WebhooksWrite)
)

// ChangeValues returns the form that shows c's present access.
func ChangeValues(c credential.Credential) url.Values {
	values := GrantValues(c.Grant())
	values.Set("replaces", c.Revision())
	if !c.Asks.BeforeSend {
		values.Add("unasked", unaskedSend)
	}
	if !c.Asks.BeforeSubscribe {
		values.Add("unasked", unaskedSubscribe)
	}
	return values
}

// ChangeOf returns the change that a form describes.
func ChangeOf(values url.Values) credential.Change {
	form := Form{Values: values}
	return credential.Change{
		Grant: GrantOf(values), Replaces: values.Get("replaces"),
		Unasked: credential.Asks{BeforeSend: form.Has("unasked", unaskedSend), BeforeSubscribe: form.Has("unasked", unaskedSubscribe)},
	}
}

func serves(tools []tool.Tool, scope access.Scope) bool {
	return slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Scope == scope })
}

func levelLabel(level access.Level) string { return capitalised(string(level)) }

func levelOptions(limits credential.Limits, tools []tool.Tool) []Option {
	options := []Option{
		{Value: string(access.LevelRead), Hint: "Looks, and changes nothing."},
		{Value: string(access.LevelWrite), Hint: "Also creates and edits."},
		{Value: string(access.LevelFull), Hint: "Also deletes."},
	}
	if serves(tools, access.GmailSend) {
		options[2].Hint = "Also deletes and sends mail."
	}
	for i, option := range options {
		level := access.Level(option.Value)
		options[i].Label, options[i].Disabled = levelLabel(level), !limits.Level.Includes(level)
	}
	return options
}

// grantGrid is scopeGrid with a switch on each row, and nothing to tick beyond limits.
func grantGrid(tools []tool.Tool, limits credential.Limits) (columns []string, rows []GridRow) {
	columns, rows = scopeGrid(tools)
	for i := range rows {
		row := &rows[i]
		row.Switch = GridCell{Name: "toolsets", Disabled: true}
		for j, cell := range row.Cells {
			if cell.Name == "" {
				continue
			}
			scope := access.Scope(cell.Value)
			row.Cells[j].Disabled = !slices.Contains(limits.Scopes, scope)
			row.Switch.Value, row.Switch.Disabled = string(toolsetOf(scope)), row.Switch.Disabled && row.Cells[j].Disabled
			if scope.IsPersonal() && !limits.Own {
				row.Hint = "Only its member can grant this"
			}
		}
	}
	return columns, rows
}

// toolsetOf returns the first toolset that scope opens, which stands for any other with the same scopes.
func toolsetOf(scope access.Scope) access.Toolset {
	all := access.Toolsets()
	return all[slices.IndexFunc(all, func(t access.Toolset) bool { return slices.Contains(t.Scopes(), scope) })]
}

// shownWithin returns form without the ticks that limits rule out, which its page could not take off.
func (f Form) shownWithin(limits credential.Limits) Form {
	f.Values = maps.Clone(f.Values)
	f.Values["scopes"] = slices.DeleteFunc(slices.Clone(f.Values["scopes"]), func(s string) bool { return !slices.Contains(limits.Scopes, access.Scope(s)) })
	return f
}

// policyNote says what the workspace's policy takes from holder's credentials, or "" for nothing.
func policyNote(holder access.Principal, tools []tool.Tool) string {
	var terms []string
	if level := holder.HighestLevel(); level != access.LevelFull {
		terms = append(terms, "allows no level above "+levelLabel(level))
	}
	if role := holder.CompulsoryRole(); role != nil {
		terms = append(terms, "narrows access to the role “"+role.Name+"”")
	}
	off := slices.DeleteFunc(access.AllScopes(), func(s access.Scope) bool { return !holder.Policy.SwitchesOff(s) || !serves(tools, s) })
	if len(off) > 0 {
		terms = append(terms, "switches off "+inWords(Texts[string](off)))
	}
	if len(terms) == 0 {
		return ""
	}
	return "This workspace's policy " + inWords(terms) + "."
}

// unaskedOptions offers each guarded call that is served, or that c does not ask about.
func unaskedOptions(c credential.Credential, limits credential.Limits, tools []tool.Tool) (options []Option) {
	var hint string
	if c.Member.Policy.AlwaysAsk {
		hint = "The workspace's policy makes it ask all the same."
	}
	offer := func(value, label string, asks bool) {
		if !asks || serves(tools, access.Scope(value)) {
			options = append(options, Option{Value: value, Label: label, Hint: hint, Disabled: asks && (!limits.Own || hint != "")})
		}
	}
	offer(unaskedSend, "Send mail without asking", c.Asks.BeforeSend)
	offer(unaskedSubscribe, "Subscribe to webhooks without asking", c.Asks.BeforeSubscribe)
	return options
}

// rolesWithinLimits returns the choices of narrowing role, of which p can pick only those that c allows them.
func (a AccessChoices) rolesWithinLimits(form Form, p access.Principal, c credential.Credential) []Option {
	options := a.roleOptions(form)
	for i, option := range options {
		var role *roster.Role
		if j := slices.IndexFunc(a.Roles, func(r roster.Role) bool { return r.Name == option.Value }); j >= 0 {
			role = &a.Roles[j]
		}
		options[i].Disabled = !c.RoleWithinLimits(p, role)
	}
	return options
}
