package views

import (
	"fmt"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// layerName fits a layer into a table cell.
func layerName(layer access.Verdict) string {
	switch {
	case layer&access.ByPolicy != 0:
		return "Policy"
	case layer == access.ByEnd:
		return "Ended"
	case layer == access.ByMemberRole:
		return "Member's role"
	case layer == access.ByCredentialRole:
		return "Credential's role"
	case layer == access.ByLevel:
		return "Level"
	default:
		return "Scope"
	}
}

// layerReason says why one layer refuses c something that needs scope.
func layerReason(layer access.Verdict, c credential.Credential, scope access.Scope) string {
	policy := c.Member.Policy
	switch layer {
	case access.ByEnd:
		return fmt.Sprintf("This %s is %s.", c.Kind, c.Status)
	case access.ByPolicyClient:
		return "This client is not among those that may connect."
	case access.ByPolicyKeyAge:
		return "This key is older than " + Count(policy.MaxKeyDays, "day", "days") + ", and works again once it is rotated."
	case access.ByMemberRole:
		return roleLabel(c.Member.Role) + " does not allow it."
	case access.ByCredentialRole:
		return "Narrowing to " + roleLabel(*c.Role) + " takes it away."
	case access.ByPolicyRole:
		return "The compulsory role " + policy.Role.Name + " takes it away."
	case access.ByLevel:
		return fmt.Sprintf("It needs %s, and this %s is at %s.", capitalised(string(scope.Level())), c.Kind, capitalised(string(c.Level)))
	case access.ByPolicyLevel:
		return fmt.Sprintf("It needs %s, and only admins may go above %s.", capitalised(string(scope.Level())), capitalised(string(policy.MaxLevel)))
	case access.ByPolicyScope:
		return string(scope) + " is switched off."
	default:
		return fmt.Sprintf("This %s was not given %s.", c.Kind, scope)
	}
}

// deciding returns the layers worth showing. Beside one that stops a credential outright, no other matters.
func deciding(p access.Principal, verdict access.Verdict) []access.Verdict {
	if standing := p.Standing(); standing != access.Allowed {
		return standing.Layers()[:1]
	}
	return verdict.Layers()
}

// policyLimits lists what the policy asks of p's credential, whether or not it bites.
func policyLimits(p access.Principal) []string {
	var limits []string
	if client := p.Credential.Client; client != nil && p.Policy.OnlyListed {
		limits = append(limits, "listed clients only")
	} else if client == nil && p.Policy.MaxKeyDays > 0 {
		limits = append(limits, "keys last at most "+Count(p.Policy.MaxKeyDays, "day", "days"))
	}
	if level := p.HighestLevel(); level != access.LevelFull {
		limits = append(limits, "no level above "+capitalised(string(level)))
	}
	if role := p.CompulsoryRole(); role != nil {
		limits = append(limits, "narrowed to "+role.Name)
	}
	if len(p.Policy.Off) > 0 {
		limits = append(limits, inWords(Texts[string](p.Policy.Off))+" switched off")
	}
	return limits
}
