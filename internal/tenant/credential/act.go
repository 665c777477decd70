package credential

import (
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// ActAs returns who a request with c would act as, if c is p's own and works. Nobody
// may act as another's, not even an admin: the call would stand in that member's name.
func (c Credential) ActAs(p access.Principal) (access.Principal, error) {
	as := c.Principal(p.Workspace)
	switch {
	case p.Credential != nil || c.Member.ID != p.Member.ID:
		return access.Principal{}, fault.New(fault.AccessDenied, "You can try a call only as one of your own keys or connections.")
	case as.Standing() != access.Allowed:
		return access.Principal{}, fault.New(fault.Conflict, "%s has ended or is blocked by policy, so it can make no call.", c.Name)
	}
	return as, nil
}
