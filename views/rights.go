package views

import (
	"net/url"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// The fields of a role's form. Each object has its own, named by objectFieldPrefix.
const (
	everywhereField   = "everywhere"
	permissionField   = "permission"
	objectFieldPrefix = "object."
)

// RoleValues returns the form that RightsFrom reads back as rights.
func RoleValues(name string, rights access.Rights) url.Values {
	values := url.Values{"name": {name}, everywhereField: Texts[string](rights.Everywhere), permissionField: Texts[string](rights.Permissions)}
	for object, actions := range rights.Objects {
		values[objectFieldPrefix+object] = Texts[string](actions)
	}
	return values
}

// RightsFrom returns the rights ticked in a role's form.
func RightsFrom(values url.Values) access.Rights {
	rights := access.Rights{
		Everywhere:  Texts[access.Action](values[everywhereField]),
		Objects:     map[string][]access.Action{},
		Permissions: Texts[access.Permission](values[permissionField]),
	}
	for field, actions := range values {
		if object, ok := strings.CutPrefix(field, objectFieldPrefix); ok {
			rights.Objects[object] = Texts[access.Action](actions)
		}
	}
	return rights
}

// Texts converts between a form's values and a list of named strings.
func Texts[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, text := range from {
		to[i] = To(text)
	}
	return to
}

// ObjectName is an object as roles name it and as people read it.
type ObjectName struct{ Name, Label string }

// rightsGrid returns the rows of a role's grid, in which only what grantable allows can be ticked.
func rightsGrid(objects []ObjectName, grantable access.Rights) []GridRow {
	all := GridRow{Label: "All objects", Hint: "Including new ones"}
	for _, action := range access.Actions() {
		all.Cells = append(all.Cells, GridCell{Name: everywhereField, Value: string(action), Disabled: !slices.Contains(grantable.Everywhere, action)})
	}
	rows := []GridRow{all}
	for _, object := range objects {
		row := GridRow{Label: object.Label}
		for _, action := range access.Actions() {
			row.Cells = append(row.Cells, GridCell{Name: objectFieldPrefix + object.Name, Value: string(action), Disabled: !grantable.Allow(action, object.Name)})
		}
		rows = append(rows, row)
	}
	return rows
}

func actionLabels() []string {
	var labels []string
	for _, action := range access.Actions() {
		labels = append(labels, capitalised(string(action)))
	}
	return labels
}

var permissionOptions = map[access.Permission]Option{
	access.ReadPeople:        {Label: "See people", Hint: "The names and addresses of members."},
	access.ManageMembers:     {Label: "Manage members", Hint: "Invite and remove them, and change their roles."},
	access.ManageRoles:       {Label: "Manage roles", Hint: "Make, edit and delete roles."},
	access.ManageSchema:      {Label: "Manage the schema", Hint: "Change objects and their attributes."},
	access.ManageCredentials: {Label: "Manage keys and policy", Hint: "See and revoke anyone's keys and connections, make keys for service members, and set the policy."},
	access.ManageMemory:      {Label: "Manage memory", Hint: "Edit what assistants remember for the workspace."},
	access.ManageAudit:       {Label: "Manage the audit log", Hint: "Read who did what."},
}

func permissionOption(permission access.Permission, grantable access.Rights) Option {
	option := permissionOptions[permission]
	option.Value, option.Disabled = string(permission), !slices.Contains(grantable.Permissions, permission)
	return option
}

func roleLabel(role roster.Role) string {
	if role.BuiltIn {
		return capitalised(role.Name)
	}
	return role.Name
}

// roleSummary names no object, since its reader may not know them all.
func roleSummary(role roster.Role) string {
	rights := role.Rights
	if admin, _ := access.BuiltIn(access.AdminRole); rights.Owner {
		return "Everything, including making and removing owners."
	} else if rights.Cover(admin) {
		return "Everything, except making and removing owners."
	}
	var parts, manages []string
	if len(rights.Everywhere) > 0 {
		parts = append(parts, inWords(Texts[string](rights.Everywhere))+" all records")
	}
	if len(rights.Objects) > 0 {
		parts = append(parts, "rights on "+Count(len(rights.Objects), "chosen object", "chosen objects"))
	}
	for _, permission := range rights.Permissions {
		if subject, ok := strings.CutSuffix(string(permission), ":manage"); ok {
			manages = append(manages, subject)
		}
	}
	if len(parts) == 0 {
		parts = append(parts, "no records")
	}
	if len(manages) > 0 {
		parts = append(parts, "manage "+inWords(manages))
	}
	return capitalised(strings.Join(parts, "; ")) + "."
}

// inWords joins words as in "read, create and update".
func inWords(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// capitalised is for the program's own words, which are never empty and are ASCII.
func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
