package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

const shownCandidates = 5

// lookups holds, for one object, the records under each key of the ways to name
// them. The nil attribute stands for references.
type lookups map[*Attribute]map[string][]uuid.UUID

// handles returns the attributes that can name one of o's records, the surest first.
func (o *Object) handles() []*Attribute {
	return append(slices.DeleteFunc(o.uniqueAttributes(), func(a *Attribute) bool { return a == o.Title() }), o.Title())
}

// keyOfName returns the key that name would have as a value of a, or "" if it cannot be one.
func (a *Attribute) keyOfName(name string) string {
	stored, err := typeOf(a).parse(a, quote(name))
	if err != nil {
		return ""
	}
	return a.key(stored)
}

// referenceIn returns the id in name, if it is the reference to a record.
func referenceIn(name string) (uuid.UUID, bool) {
	if !strings.HasPrefix(name, string(ref.Record)+":") {
		return uuid.Nil, false
	}
	r, err := ref.Parse(name)
	return r.ID, err == nil
}

// resolveLinks turns the names in the drafts' links into ids.
func (w *writer) resolveLinks(drafts []*draft) error {
	if err := w.lookUpPeople(drafts); err != nil {
		return err
	}
	found, err := w.lookUpRelated(drafts)
	if err != nil {
		return err
	}
	for _, d := range drafts {
		for _, a := range d.object.Attributes {
			if !a.IsLink() || d.patch[a.Name] == nil || d.refusal != nil {
				continue
			}
			d.patch[a.Name], err = w.resolve(a, d.patch[a.Name], found)
			if d.refusal = err; err != nil && fault.CodeOf(err) == "" {
				return err
			}
		}
	}
	return nil
}

func (w *writer) resolve(a *Attribute, names jsontext.Value, found map[*Object]lookups) (jsontext.Value, error) {
	items := itemsOf(names)
	for i, item := range items {
		var id uuid.UUID
		var err error
		if a.Type == User {
			id, err = w.people.find(a, textOf(item), fault.ValueInvalid)
		} else {
			target := w.schema.named(a.Target)
			id, err = w.findRelated(a, target, textOf(item), found[target])
		}
		if err != nil {
			return nil, err
		}
		items[i] = quote(id.String())
	}
	return a.join(items), nil
}

// lookUpPeople finds every member that the drafts name, in one round trip.
func (w *writer) lookUpPeople(drafts []*draft) error {
	var names []string
	for _, d := range drafts {
		for _, a := range d.object.Attributes {
			if a.Type == User {
				names = append(names, textsOf(itemsOf(d.patch[a.Name]))...)
			}
		}
	}
	return w.people.load(names)
}

// lookUpRelated finds every record that the drafts' relations may mean, in one round trip.
func (w *writer) lookUpRelated(drafts []*draft) (map[*Object]lookups, error) {
	found := map[*Object]lookups{}
	for _, d := range drafts {
		for _, a := range d.object.Attributes {
			if a.Type != Relation || !w.p.Can(access.Read, a.Target) {
				continue
			}
			target := w.schema.named(a.Target)
			for _, item := range itemsOf(d.patch[a.Name]) {
				if found[target] == nil {
					found[target] = lookups{}
				}
				found[target].want(target, textOf(item))
			}
		}
	}
	if len(found) == 0 {
		return found, nil
	}
	err := w.tx.Batch(func(batch *pgx.Batch) {
		for target, wanted := range found {
			if ids := wanted[nil]; ids != nil {
				w.queueReferences(batch, target, ids)
			}
			wanted.queueNames(batch, target, fmt.Sprintf("LIMIT %d", shownCandidates))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("look up related records: %w", err)
	}
	return found, nil
}

func (l lookups) want(target *Object, name string) {
	add := func(a *Attribute, key string) {
		if l[a] == nil {
			l[a] = map[string][]uuid.UUID{}
		}
		l[a][key] = nil
	}
	if id, ok := referenceIn(name); ok {
		add(nil, id.String())
		return
	}
	for _, a := range target.handles() {
		if key := a.keyOfName(name); key != "" {
			add(a, key)
		}
	}
}

// queueNames finds the records under every wanted key but the references. limit is a LIMIT clause for each key, or empty.
func (l lookups) queueNames(batch *pgx.Batch, target *Object, limit string) {
	for a, ids := range l {
		if a != nil {
			queueKeyLookup(batch, target, a, slices.Collect(maps.Keys(ids)), limit, func(key string, id uuid.UUID) { ids[key] = append(ids[key], id) })
		}
	}
}

// queueReferences also finds records in the trash, because a record may keep a link that it has.
func (w *writer) queueReferences(batch *pgx.Batch, target *Object, ids map[string][]uuid.UUID) {
	batch.Queue(`SELECT r.id, r.trashed_at IS NOT NULL FROM unnest($2::text[]::uuid[]) w(id)`+recordWithID+`WHERE r.object_id = $3`,
		w.p.Workspace.ID, slices.Collect(maps.Keys(ids)), target.ID,
	).Query(func(rows pgx.Rows) error {
		var id uuid.UUID
		var trashed bool
		_, err := pgx.ForEachRow(rows, []any{&id, &trashed}, func() error {
			ids[id.String()], w.inTrash[id] = []uuid.UUID{id}, trashed
			return nil
		})
		return err
	})
}

func (l lookups) candidates(target *Object, name string) []uuid.UUID {
	if id, ok := referenceIn(name); ok {
		return l[nil][id.String()]
	}
	for _, a := range target.handles() {
		if ids := l[a][a.keyOfName(name)]; len(ids) > 0 {
			return ids
		}
	}
	return nil
}

func (w *writer) findRelated(a *Attribute, target *Object, name string, found lookups) (uuid.UUID, error) {
	if err := w.p.Require(access.Read, target.Name); err != nil {
		return uuid.Nil, err
	}
	ids := found.candidates(target, name)
	_, isReference := referenceIn(name)
	switch {
	case len(ids) == 1:
		return ids[0], nil
	case len(ids) > 1:
		references := make([]string, len(ids))
		for i, id := range ids {
			references[i] = ref.ToRecord(id).String()
		}
		return uuid.Nil, fault.New(fault.ValueInvalid, "%s: several %s are called %.60q.", a.Name, target.Name, name).
			Expecting("a unique value, or a reference such as %s.", strings.Join(references, " or ")).On(a.Name)
	case w.createRelated && !isReference:
		return w.createNamed(target, name, found)
	default:
		return uuid.Nil, fault.New(fault.ValueInvalid, "%s: %s has no record%s.", a.Name, target.Name, called(name, ref.Record)).
			Expecting("%s.", a.Form()).Then("search").On(a.Name)
	}
}

func (w *writer) createNamed(target *Object, name string, found lookups) (uuid.UUID, error) {
	title, d := target.Title(), &draft{object: target}
	if err := d.parse(w.p, Values{title.Name: quote(name)}, nil); err != nil {
		return uuid.Nil, err
	}
	if err := w.stage(d); err != nil {
		return uuid.Nil, err
	}
	w.related++
	found[title][title.keyOfName(name)] = []uuid.UUID{d.stored.id}
	return d.stored.id, nil
}

// linksToTrash reports whether a relation's new value adds a record that is in the trash.
func (w *writer) linksToTrash(value, old jsontext.Value) bool {
	return len(w.inTrash) > 0 && slices.ContainsFunc(itemsOf(value), func(item jsontext.Value) bool {
		return w.inTrash[decode[uuid.UUID](item)] && !strings.Contains(string(old), string(item))
	})
}
