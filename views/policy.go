package views

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/mcp/tool"
)

const listedClients = "listed"

// policyFields are those of the policy's form, which its review carries along.
var policyFields = []string{"replaces", "admit", "clients", "level", "role", "scopes", "toolsets", "key_days", "asking"}

const alwaysAsk = "always"

// PolicyValues returns the form that PolicyFrom reads back as settings.
func PolicyValues(s policy.Settings) url.Values {
	values := url.Values{
		"replaces": {s.Replaces}, "admit": {"any"}, "clients": {strings.Join(s.Clients, "\n")},
		"level": {string(cmp.Or(s.MaxLevel, access.LevelFull))}, "role": {s.Role}, "scopes": s.Off, "toolsets": Texts[string](s.Starting),
	}
	if s.OnlyListed {
		values.Set("admit", listedClients)
	}
	if s.AlwaysAsk {
		values.Set("asking", alwaysAsk)
	}
	if s.MaxKeyDays > 0 {
		values.Set("key_days", strconv.Itoa(s.MaxKeyDays))
	}
	return values
}

// PolicyFrom returns the settings in the policy's form.
func PolicyFrom(values url.Values) (s policy.Settings, err error) {
	s = policy.Settings{
		Replaces: values.Get("replaces"), OnlyListed: values.Get("admit") == listedClients, Clients: strings.Split(values.Get("clients"), "\n"),
		MaxLevel: access.Level(values.Get("level")), Role: values.Get("role"), Off: values["scopes"], Starting: Texts[access.Toolset](values["toolsets"]),
		AlwaysAsk: values.Get("asking") == alwaysAsk,
	}
	if days := strings.TrimSpace(values.Get("key_days")); days != "" {
		if s.MaxKeyDays, err = strconv.Atoi(days); err != nil || s.MaxKeyDays == 0 {
			return s, policy.ErrKeyDays
		}
	}
	return s, nil
}

var highestLevels = []Option{
	{Value: string(access.LevelFull), Label: "Full: no limit"},
	{Value: string(access.LevelWrite), Label: "Write: no deleting or sending"},
	{Value: string(access.LevelRead), Label: "Read: no changes"},
}

// startingOptions offers the toolsets that have tools.
func startingOptions(tools []tool.Tool) (options []Option) {
	for _, toolset := range access.Toolsets() {
		if slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Toolset == toolset }) {
			options = append(options, Option{Value: string(toolset), Label: toolset.Label()})
		}
	}
	return options
}

// clientsInUse returns, for each connected client, the narrowest rule that lasts: a redirect's port or path may change.
func clientsInUse(clients []credential.Client) []access.ClientRule {
	rules := map[access.ClientRule]bool{}
	for _, c := range clients {
		client := c.Identity()
		rules[cmp.Or(client.Document, client.Destination)] = true
	}
	return slices.Sorted(maps.Keys(rules))
}

// impact is what a change of policy does to one credential.
type impact struct {
	credential.Credential

	blocked bool
	lines   []string
}

// impactsOf returns the credentials that would fare differently, blocked ones first.
func impactsOf(review policy.Review, workspace access.Workspace, tools []tool.Tool, objects []ObjectName) (impacts []impact) {
	var others []impact
	for _, c := range review.Credentials {
		next := c.Under(review.Proposed)
		before, after := c.Principal(workspace), next.Principal(workspace)
		if standing := after.Standing(); standing != access.Allowed {
			if before.Standing() == access.Allowed {
				impacts = append(impacts, impact{c, true, []string{layerReason(standing, next, "")}})
			}
			continue
		}
		lines := slices.Concat(advantages("Loses", before, after, tools, objects), advantages("Gets back", after, before, tools, objects), lifeChange(c, next), askingChange(c, next))
		if before.Standing() != access.Allowed {
			lines = []string{"Works again."}
		}
		if len(lines) > 0 {
			others = append(others, impact{c, false, lines})
		}
	}
	return append(impacts, others...)
}

// advantages says what a may do that b may not.
func advantages(verb string, a, b access.Principal, tools []tool.Tool, objects []ObjectName) (lines []string) {
	var names []string
	for i := range tools {
		if tools[i].VisibleTo(a) && !tools[i].VisibleTo(b) {
			names = append(names, tools[i].Name)
		}
	}
	if len(names) > 0 {
		lines = append(lines, verb+" "+Count(len(names), "tool", "tools")+": "+someOf(names)+".")
	}
	for _, action := range access.Actions() {
		var labels []string
		for _, object := range objects {
			// What follows from a tool's coming or going has been said.
			if a.Can(action, object.Name) && !b.Can(action, object.Name) && b.Opens(action.Scope()) {
				labels = append(labels, object.Label)
			}
		}
		if len(labels) > 0 {
			lines = append(lines, verb+" the right to "+string(action)+" "+someOf(labels)+".")
		}
	}
	return lines
}

func askingChange(now, next credential.Credential) []string {
	switch always := next.Member.Policy.AlwaysAsk; {
	case always == now.Member.Policy.AlwaysAsk, now.Asks.BeforeSend && now.Asks.BeforeSubscribe:
		return nil
	case always:
		return []string{"Asks first again."}
	default:
		return []string{"Stops asking first, as its member chose."}
	}
}

func lifeChange(now, next credential.Credential) []string {
	switch from, to := now.AgesOut(), next.AgesOut(); {
	case to != nil && (from == nil || !from.Equal(*to)):
		return []string{"Stops on " + to.UTC().Format(dateLayout) + ", unless it is rotated."}
	case to == nil && from != nil:
		return []string{"No longer stops before its own expiry."}
	default:
		return nil
	}
}

func someOf(names []string) string {
	const shown = 6
	if len(names) > shown+1 {
		names = append(names[:shown:shown], Number(len(names)-shown)+" more")
	}
	return inWords(names)
}
