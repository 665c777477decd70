package activity

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// view is one viewer, and the present names of what entries refer to.
type view struct {
	viewer      access.Principal
	members     map[uuid.UUID]roster.Member
	credentials map[uuid.UUID]credential.Label
	roles       []roster.Role
	// objects holds the labels of those that the viewer may read.
	objects map[string]string
	// records is nil in an export, which holds no titles.
	records   record.Found
	retention int
}

func (s *Service) viewOf(ctx context.Context, p access.Principal) (*view, error) {
	v := &view{objects: map[string]string{}}
	err := roster.Read(ctx, s.db, p, func(r *roster.Roster) (err error) {
		v.viewer, v.roles = r.Actor, r.Roles
		members, err := r.Members()
		if err != nil {
			return err
		}
		v.members = map[uuid.UUID]roster.Member{}
		for _, m := range members {
			v.members[m.ID] = m
		}
		if v.credentials, err = credential.Labels(r); err != nil {
			return err
		}
		v.retention, err = audit.Retention(r.Tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	objects, err := s.records.Objects(ctx, v.viewer)
	for _, object := range objects {
		v.objects[object.Name] = object.Label
	}
	return v, err
}

func (v *view) seesAll() bool { return v.viewer.May(access.ManageAudit) }

func (v *view) sees(member uuid.UUID) bool { return v.viewer.Member.ID == member || v.seesAll() }

// Choices are what the viewer may filter by, in order of name.
type Choices struct {
	Members     []roster.Member
	Credentials []credential.Label
}

func (v *view) choices() (c Choices) {
	for id, member := range v.members {
		if v.sees(id) {
			c.Members = append(c.Members, member)
		}
	}
	for _, label := range v.credentials {
		if v.sees(label.MemberID) {
			c.Credentials = append(c.Credentials, label)
		}
	}
	slices.SortFunc(c.Members, func(a, b roster.Member) int { return byName(a.Name, b.Name, a.ID, b.ID) })
	slices.SortFunc(c.Credentials, func(a, b credential.Label) int { return byName(a.Name, b.Name, a.ID, b.ID) })
	return c
}

func byName(a, b string, aID, bID uuid.UUID) int {
	return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), slices.Compare(aID[:], bID[:]))
}
