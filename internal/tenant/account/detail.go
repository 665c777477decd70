package account

import (
	"maps"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// roleDetails tells the audit log how a role changed. For a new one, was is zero.
func roleDetails(was, now roster.Role) []audit.Detail {
	details := slices.Concat(
		audit.Moved("name", was.Name, now.Name),
		audit.Moved("every object", sortedWords(was.Rights.Everywhere), sortedWords(now.Rights.Everywhere)),
		audit.Moved("permissions", sortedWords(was.Rights.Permissions), sortedWords(now.Rights.Permissions)))
	objects := slices.AppendSeq(slices.Collect(maps.Keys(was.Rights.Objects)), maps.Keys(now.Rights.Objects))
	slices.Sort(objects)
	for _, object := range slices.Compact(objects) {
		for _, detail := range audit.Moved(object, sortedWords(was.Rights.Objects[object]), sortedWords(now.Rights.Objects[object])) {
			detail.Object = object
			details = append(details, detail)
		}
	}
	if was.Name == "" {
		for i := range details {
			details[i].From = ""
		}
	}
	return details
}

func sortedWords[T ~string](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	slices.Sort(words)
	return strings.Join(words, ", ")
}

func (i Invitation) details() []audit.Detail {
	return slices.Concat(audit.Is("address", i.Email), audit.Is("role", i.Role.Name))
}
