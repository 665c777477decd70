package record

import (
	"maps"
	"slices"

	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// events returns what webhooks hear of the recorded changes. An import has one event for all its rows.
func (w *writer) events() []event.Event {
	if w.kind == ImportBatch {
		return nil
	}
	events := make([]event.Event, 0, len(w.changes))
	for _, c := range w.changes {
		told := event.Change{Ref: ref.ToRecord(c.after.id).String(), Object: c.after.object.Name, Version: c.after.version}
		kind, changed := event.RecordUpdated, c.replaced
		switch was, is := c.before != nil && !c.before.trashed(), !c.after.trashed(); {
		case !was && !is:
			continue // to a receiver, a record in the trash is gone
		case !was:
			kind, changed, told.Restored = event.RecordCreated, c.after.data, c.before != nil
		case !is:
			kind, changed = event.RecordDeleted, nil
		}
		told.Changed, told.Targets = c.after.object.namesIn(changed)
		events = append(events, event.New(w.p, kind, told))
	}
	return events
}

// namesIn returns the attributes that values has, and the target of each relation among them.
func (o *Object) namesIn(values Values) (names []string, targets map[string]string) {
	names, targets = []string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		a := o.Attribute(name)
		if a == nil {
			continue
		}
		if names = append(names, name); a.Type == Relation {
			targets[name] = a.Target
		}
	}
	return names, targets
}

func (im *importer) event() event.Event {
	rows := event.Rows{Created: im.result.Created, Updated: im.result.Updated, Unchanged: im.result.Unchanged}
	return event.New(im.p, event.ImportCompleted, event.Change{Ref: "batch:" + im.batchID.String(), Object: im.object.Name, Rows: &rows})
}
