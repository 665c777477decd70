package record

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// people finds the member that the value of a User names. It loads them on first use.
type people struct {
	p    access.Principal
	send func(func(*pgx.Batch)) error
	// byName holds members under their reference, address and name.
	byName map[string][]person
}

type person struct {
	id      uuid.UUID
	removed bool
}

func newPeople(p access.Principal, send func(func(*pgx.Batch)) error) *people {
	return &people{p: p, send: send}
}

// find prefers a present member to a removed one. Anything but a reference, or
// "me", needs the right to read people, or it would tell who is a member.
func (all *people) find(a *Attribute, name string, code fault.Code) (uuid.UUID, error) {
	if id, err := uuid.Parse(name); err == nil { // as the modules' tools give it
		name = ref.ToUser(id).String()
	}
	key := search.FoldCase(name)
	if key == "me" && all.p.Member.ID != uuid.Nil {
		return all.p.Member.ID, nil
	}
	if r, err := ref.Parse(name); err != nil || r.Kind != ref.User {
		if err := all.p.RequirePermission(access.ReadPeople); err != nil {
			return uuid.Nil, err
		}
	}
	if err := all.load(); err != nil {
		return uuid.Nil, err
	}
	found := all.byName[key]
	if present := slices.DeleteFunc(slices.Clone(found), func(p person) bool { return p.removed }); len(present) > 0 {
		found = present
	}
	switch len(found) {
	case 1:
		return found[0].id, nil
	case 0:
		return uuid.Nil, fault.New(code, "%s: there is no member%s.", a.Name, called(name, ref.User)).Expecting("%s.", a.Form()).On(a.Name)
	default:
		return uuid.Nil, fault.New(code, "%s: several members are called %.60q.", a.Name, name).Expecting("user:<id> or an e-mail address.").On(a.Name)
	}
}

// called names what was not found, unless it is a reference: the refusal
// of a hidden id and of a missing one must be the same bytes.
func called(name string, kind ref.Kind) string {
	if r, err := ref.Parse(name); err == nil && r.Kind == kind {
		return " with that id"
	}
	return fmt.Sprintf(" called %.60q", name)
}

func (all *people) load() error {
	if all.byName != nil {
		return nil
	}
	all.byName = map[string][]person{}
	err := all.send(func(batch *pgx.Batch) {
		batch.Queue(`SELECT id, removed_at IS NOT NULL, name, email FROM members WHERE workspace_id = $1`, all.p.Workspace.ID).
			Query(func(rows pgx.Rows) error {
				var member person
				var name, email string
				_, err := pgx.ForEachRow(rows, []any{&member.id, &member.removed, &name, &email}, func() error {
					for _, key := range slices.Compact([]string{ref.ToUser(member.id).String(), search.FoldCase(name), search.FoldCase(email)}) {
						all.byName[key] = append(all.byName[key], member)
					}
					return nil
				})
				return err
			})
	})
	if err != nil {
		return fmt.Errorf("load members: %w", err)
	}
	return nil
}
