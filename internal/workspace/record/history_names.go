package record

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Actor is who made a change, and through which client.
type Actor struct {
	// Member is nil for the operator.
	Member *Link
	// Credential is the nil id for the browser and the command line.
	Credential uuid.UUID
	// IsKey tells an API key from a connected app.
	IsKey bool
	// Client is the credential's name. Like a member's, another's needs the right to read people.
	Client string
}

// Diff is one attribute's value before and after, in the forms of Record.Values.
type Diff struct {
	Attribute *Attribute
	From, To  jsontext.Value
}

// Sides returns the two values, each as a record that holds nothing else.
func (d Diff) Sides() (from, to Record) {
	return Record{Values: Values{d.Attribute.Name: d.From}}, Record{Values: Values{d.Attribute.Name: d.To}}
}

type author struct{ member, credential uuid.UUID }

// names hands out actors and diffs that hold bare ids, and then names them all in one round trip.
type names struct {
	w      *writer
	actors map[author]*Actor
	diffs  []*Diff
}

func (w *writer) newNames() *names { return &names{w: w, actors: map[author]*Actor{}} }

func (n *names) actor(by author) *Actor {
	if n.actors[by] == nil {
		n.actors[by] = &Actor{Credential: by.credential}
	}
	return n.actors[by]
}

func (n *names) diff(a *Attribute, from, to jsontext.Value) *Diff {
	d := &Diff{Attribute: a, From: from, To: to}
	if a.IsLink() {
		n.diffs = append(n.diffs, d)
		return d
	}
	from, fromErr := a.refit(from)
	to, toErr := a.refit(to)
	if fromErr == nil && toErr == nil {
		d.From, d.To = from, to
	} else {
		// The attribute had another type or other options then.
		d.Attribute = &Attribute{Name: a.Name, Label: a.Label, Type: Text, Many: true}
	}
	return d
}

// named is a member, a credential or a record.
type named struct {
	// kind is a credential's, or else the id of a record's object.
	kind, name string
	trashed    bool
}

const namedThings = `
SELECT id, '', name, false FROM members WHERE workspace_id = $1 AND id = ANY ($2)
UNION ALL SELECT id, kind, name, false FROM credentials WHERE workspace_id = $1 AND id = ANY ($2)
UNION ALL SELECT r.id, r.object_id::text, r.title, r.trashed_at IS NOT NULL FROM unnest($2::uuid[]) w(id)` + recordWithID

func (w *writer) lookUpNames(ids map[uuid.UUID]bool) (map[uuid.UUID]named, error) {
	found := make(map[uuid.UUID]named, len(ids))
	if len(ids) == 0 {
		return found, nil
	}
	err := w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(namedThings, w.p.Workspace.ID, slices.Collect(maps.Keys(ids))).Query(func(rows pgx.Rows) error {
			var id uuid.UUID
			var thing named
			_, err := pgx.ForEachRow(rows, []any{&id, &thing.kind, &thing.name, &thing.trashed}, func() error {
				found[id] = thing
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("look up names: %w", err)
	}
	return found, nil
}

// fits reports whether a link of a may name thing.
func (w *writer) fits(a *Attribute, thing named) bool {
	if a.Type == User {
		return thing.kind == "" && thing.name != ""
	}
	target := w.schema.named(a.Target)
	return target != nil && thing.kind == target.ID.String()
}

func (n *names) load() error {
	ids := map[uuid.UUID]bool{}
	for by := range n.actors {
		ids[by.member], ids[by.credential] = true, true
	}
	for _, d := range n.diffs {
		for _, item := range slices.Concat(itemsOf(d.From), itemsOf(d.To)) {
			ids[decode[uuid.UUID](item)] = true
		}
	}
	found, err := n.w.lookUpNames(ids)
	if err != nil {
		return err
	}
	p := n.w.p
	for by, actor := range n.actors {
		if by.member != uuid.Nil {
			actor.Member = new(linkTo(p, User, by.member, found[by.member].name))
		}
		actor.IsKey = found[by.credential].kind == "key"
		if by.member == p.Member.ID || p.May(access.ReadPeople) || p.May(access.ManageCredentials) {
			actor.Client = found[by.credential].name
		}
	}
	for _, d := range n.diffs {
		d.From, d.To = n.show(d.Attribute, d.From, found), n.show(d.Attribute, d.To, found)
	}
	return nil
}

func (n *names) show(a *Attribute, stored jsontext.Value, found map[uuid.UUID]named) jsontext.Value {
	items := itemsOf(stored)
	for i, item := range items {
		id := decode[uuid.UUID](item)
		thing := found[id]
		if !n.w.fits(a, thing) {
			thing = named{trashed: true}
		}
		link := linkTo(n.w.p, a.Type, id, thing.name)
		link.Trashed = thing.trashed
		items[i] = encode(link)
	}
	if len(items) > 1 {
		return encode(items) // the attribute may have held several then
	}
	return a.join(items)
}
