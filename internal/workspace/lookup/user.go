package lookup

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

type userResult struct {
	Ref     ref.Ref `json:"ref"`
	Name    string  `json:"name"`
	Email   string  `json:"email,omitzero"`
	Role    string  `json:"role,omitzero"`
	Service bool    `json:"service,omitzero"`
	Removed bool    `json:"removed,omitzero"`
}

func (rd *reading) user(ctx context.Context, asked ref.Ref) (jsontext.Value, error) {
	if _, isRecord := rd.found[asked.ID]; isRecord {
		return nil, wrongKind(asked, ref.ToRecord(asked.ID))
	}
	person, ok, err := rd.member(ctx, asked)
	if !ok {
		err = cmp.Or(rd.refuseItem(ctx, asked), err)
	}
	switch {
	case err != nil:
		return nil, err
	case !ok:
		return nil, fault.New(fault.NotFound, "There is no such user.").Then(`search with kinds ["user"]`)
	}
	return encode(userResult{Ref: asked, Name: person.Name, Email: person.Email, Role: person.Role, Service: person.Service, Removed: person.Removed}), nil
}

func (rd *reading) member(ctx context.Context, asked ref.Ref) (person account.Person, ok bool, err error) {
	if rd.members == nil {
		if rd.members, err = rd.accounts.People(ctx, rd.p, append([]uuid.UUID{rd.p.Member.ID}, rd.ids...)); err != nil {
			return person, false, err
		}
	}
	if i := slices.IndexFunc(rd.members, func(p account.Person) bool { return p.ID == asked.ID }); i >= 0 {
		return rd.members[i], true, nil
	}
	return person, false, nil
}
