package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// people finds the member that the value of a User names. It reads only those that it is asked for.
type people struct {
	p    access.Principal
	send db.Sender
	// byName holds whom each key that has been looked up stands for, as a reference, an address or a name.
	byName map[string][]person
}

type person struct {
	id      uuid.UUID
	removed bool
}

func newPeople(p access.Principal, send db.Sender) *people {
	return &people{p: p, send: send, byName: map[string][]person{}}
}

// find prefers a present member to a removed one. Anything but a reference, or
// "me", needs the right to read people, or it would tell who is a member.
func (all *people) find(a *Attribute, name string, code fault.Code) (uuid.UUID, error) {
	name = asReference(name)
	key := search.FoldCase(name)
	if key == "me" && all.p.Member.ID != uuid.Nil {
		return all.p.Member.ID, nil
	}
	if r, err := ref.Parse(name); err != nil || r.Kind != ref.User {
		if err := all.p.RequirePermission(access.ReadPeople); err != nil {
			return uuid.Nil, err
		}
	}
	if err := all.load([]string{name}); err != nil {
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

// asReference takes a bare id, as the modules' tools give it, and leaves any other name as it is.
func asReference(name string) string {
	if id, err := uuid.Parse(name); err == nil {
		return ref.ToUser(id).String()
	}
	return name
}

// load looks up the names that are new, in one round trip.
func (all *people) load(names []string) error {
	wanted := map[string][]person{}
	var ids []uuid.UUID
	var texts, addresses []string
	for _, name := range names {
		name = asReference(name)
		key := search.FoldCase(name)
		if _, known := all.byName[key]; known || key == "me" && all.p.Member.ID != uuid.Nil {
			continue
		}
		wanted[key] = nil
		if r, err := ref.Parse(key); err == nil && r.Kind == ref.User {
			ids = append(ids, r.ID)
		} else if utf8.ValidString(name) && !strings.ContainsRune(name, 0) {
			texts, addresses = append(texts, name), append(addresses, strings.ToLower(name))
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	err := all.send(func(batch *pgx.Batch) {
		// fold_name drops accents too, so it finds all that a key stands for, and perhaps more.
		batch.Queue(`SELECT id, removed_at IS NOT NULL, name, email FROM members WHERE workspace_id = $1
			AND (id = ANY ($2) OR email = ANY ($3) OR folded_name = ANY (ARRAY(SELECT fold_name(t) FROM unnest($4::text[]) t)))`,
			all.p.Workspace.ID, ids, addresses, texts,
		).Query(func(rows pgx.Rows) error {
			var member person
			var name, email string
			_, err := pgx.ForEachRow(rows, []any{&member.id, &member.removed, &name, &email}, func() error {
				for _, key := range slices.Compact([]string{ref.ToUser(member.id).String(), search.FoldCase(name), search.FoldCase(email)}) {
					if found, ok := wanted[key]; ok {
						wanted[key] = append(found, member)
					}
				}
				return nil
			})
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("load members: %w", err)
	}
	maps.Copy(all.byName, wanted)
	return nil
}

func textsOf(items []jsontext.Value) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = textOf(item)
	}
	return texts
}
