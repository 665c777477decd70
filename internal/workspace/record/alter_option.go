package record

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// AddOption puts an option after an attribute's others. It touches no record.
func (s *Service) AddOption(ctx context.Context, p access.Principal, at Path, option string) error {
	return s.alterAttribute(ctx, p, "option.create", at, access.Read, func(al *alteration, a *Attribute) error {
		al.note(a, audit.Is("option", option))
		a.Options = append(a.Options, option)
		return a.checkOptions("option")
	})
}

// alterOption is alterAttribute for one option, whose place it passes on.
func (s *Service) alterOption(ctx context.Context, p access.Principal, action string, at Path, option string, need access.Action, fn func(*alteration, *Attribute, int) error) error {
	return s.alterAttribute(ctx, p, action, at, need, func(al *alteration, a *Attribute) error {
		place := slices.Index(a.Options, option)
		if place < 0 {
			return fault.New(fault.NotFound, "%s has no option %.60q.", a.Label, option)
		}
		al.note(a, audit.Is("option", option))
		return fn(al, a, place)
	})
}

// MoveOption puts an option in another place, counted from 0, and so changes how records sort.
func (s *Service) MoveOption(ctx context.Context, p access.Principal, at Path, option string, place int) error {
	return s.alterOption(ctx, p, "option.move", at, option, access.Read, func(al *alteration, a *Attribute, _ int) error {
		if place < 0 || place >= len(a.Options) {
			return fault.New(fault.ValueInvalid, "%s has no such place.", a.Label)
		}
		al.note(a, audit.Is("place", strconv.Itoa(place+1)))
		return al.setOptions(a, reordered(a.Options, option, place))
	})
}

const renameInHistory = `
UPDATE record_changes c SET before = jsonb_set(c.before, ARRAY[$3::text], CASE jsonb_typeof(c.before -> $3) WHEN 'string' THEN $5::jsonb ELSE
	(SELECT jsonb_agg(CASE item WHEN $4::jsonb THEN $5::jsonb ELSE item END) FROM jsonb_array_elements(c.before -> $3) item) END)
FROM records r
WHERE c.workspace_id = $1 AND c.before -> $3 @> $4::jsonb AND r.workspace_id = $1 AND r.id = c.record_id AND r.object_id = $2`

// RenameOption renames an option in every record and in their history. It needs the right to update them.
func (s *Service) RenameOption(ctx context.Context, p access.Principal, at Path, option, name string) error {
	return s.alterOption(ctx, p, "option.rename", at, option, access.Update, func(al *alteration, a *Attribute, place int) error {
		a.Options[place] = name
		if err := a.checkOptions("rename"); err != nil || name == option {
			return err
		}
		al.note(a, audit.Moved("name", option, name))
		for i, removed := range al.object.removed.Options {
			if removed.Attribute == a.Name && removed.MovedTo == option {
				al.object.removed.Options[i].MovedTo = name
			}
			// It was removed and then added again. History, from which it is restored, cannot tell the two apart.
			if removed.Attribute == a.Name && removed.Name == option {
				al.object.removed.Options[i].Name = name
			}
		}
		err := al.walk(a.hasOption(place), func(rows []*row) error {
			for _, r := range rows {
				r.data[a.Name] = a.replaceOption(r.data[a.Name], option, name)
			}
			return al.rewrite(rows)
		})
		if err != nil {
			return err
		}
		return al.tx.Unscoped(func() error { // tenants cannot change history
			return al.exec(renameInHistory, p.Workspace.ID, al.object.ID, a.Name, string(quote(option)), string(quote(name)))
		})
	})
}

// replaceOption returns a value with another option in place of old, or with none for "".
func (a *Attribute) replaceOption(value jsontext.Value, old, other string) jsontext.Value {
	var items []jsontext.Value
	for _, item := range itemsOf(value) {
		if text := textOf(item); text != old {
			items = append(items, quote(text))
		} else if other != "" {
			items = append(items, quote(other))
		}
	}
	return a.join(items)
}

// RemoveOption takes an option from every record, and gives them moveTo instead unless that is "".
// Each change is in its record's history, and RestoreOption takes them back. It needs the right to update the records.
func (s *Service) RemoveOption(ctx context.Context, p access.Principal, at Path, option, moveTo string) error {
	return s.alterOption(ctx, p, "option.remove", at, option, access.Update, func(al *alteration, a *Attribute, place int) error {
		others := slices.Delete(slices.Clone(a.Options), place, place+1)
		switch {
		case len(others) == 0:
			return fault.New(fault.Conflict, "%s needs at least one option. Add another first, or remove the attribute.", a.Label)
		case moveTo != "" && !slices.Contains(others, moveTo):
			return fault.New(fault.ValueInvalid, "%s has no other option %.60q.", a.Label, moveTo)
		case moveTo == "" && a.Required:
			alone := a.hasOption(place)
			if a.IsList() {
				alone += " AND cardinality(" + a.Column + ") = 1"
			}
			refusal := fault.New(fault.Conflict, "%s is required, so these records need another option. Choose one to move them to.", a.Label)
			if err := al.refuseAny(a, alone, "id", refusal); err != nil {
				return err
			}
		}
		w := newWriter(al.tx, p, al.schema)
		removed := RemovedOption{Attribute: a.Name, Name: option, At: w.now, Place: place, Batch: w.batchID, MovedTo: moveTo}
		err := al.walk(a.hasOption(place), func(rows []*row) error {
			removed.Records += len(rows)
			return w.setEach(rows, a, func(r *row) jsontext.Value { return a.replaceOption(r.data[a.Name], option, moveTo) })
		})
		if err != nil {
			return err
		}
		if removed.Records > 0 {
			al.object.removed.Options = append(al.object.removed.Options, removed)
			al.note(a, audit.Is("records", strconv.Itoa(removed.Records)), audit.Is("moved to", moveTo))
		}
		return al.setOptions(a, others)
	})
}

// setEach stores a new version of each record for which value gives another one.
func (w *writer) setEach(rows []*row, a *Attribute, value func(*row) jsontext.Value) error {
	for _, before := range rows {
		after := before.next(w.now, w.p.Member.ID)
		if replaced := after.apply(Values{a.Name: value(before)}); len(replaced) > 0 {
			if err := w.record(change{action: actionUpdate, before: before, after: after, replaced: replaced}); err != nil {
				return err
			}
		}
	}
	return w.flush()
}

// RestoreOption brings back the option that was removed as batch, and gives it to the records
// that had it. A record that holds one option only and has been given another since keeps that.
func (s *Service) RestoreOption(ctx context.Context, p access.Principal, at Path, batch uuid.UUID) error {
	return s.alterAttribute(ctx, p, "option.restore", at, access.Update, func(al *alteration, a *Attribute) error {
		all := &al.object.removed.Options
		i := slices.IndexFunc(*all, func(o RemovedOption) bool { return o.Attribute == a.Name && o.Batch == batch })
		if i < 0 || !a.HasOptions() {
			return fault.New(fault.NotFound, "%s has no such removed option.", a.Label)
		}
		removed := (*all)[i]
		*all = slices.Delete(*all, i, i+1)
		al.note(a, audit.Is("option", removed.Name))

		if !slices.ContainsFunc(a.Options, func(option string) bool { return search.FoldCase(option) == search.FoldCase(removed.Name) }) {
			a.Options = append(a.Options, removed.Name)
			if err := a.checkOptions(""); err != nil {
				return err
			}
			if err := al.setOptions(a, reordered(a.Options, removed.Name, removed.Place)); err != nil {
				return err
			}
		}
		w := newWriter(al.tx, p, al.schema)
		return al.walkIDs(`SELECT record_id FROM record_changes WHERE workspace_id = $1 AND batch_id = $2`, []any{batch}, func(rows []*row) error {
			had, err := al.valuesBefore(batch, rows)
			if err != nil {
				return err
			}
			return w.setEach(rows, a, func(r *row) jsontext.Value { return removed.returnedTo(a, r.data[a.Name], had[r.id][a.Name]) })
		})
	})
}

// valuesBefore returns what a batch replaced in each of the records.
func (al *alteration) valuesBefore(batchID uuid.UUID, rows []*row) (map[uuid.UUID]Values, error) {
	ids := make([]uuid.UUID, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	had := make(map[uuid.UUID]Values, len(rows))
	err := al.tx.Batch(func(batch *pgx.Batch) {
		// The first OFFSET keeps it a probe by record: by batch, each would read the whole batch.
		batch.Queue(`SELECT w.id, c.before FROM unnest($2::uuid[]) w(id)
			CROSS JOIN LATERAL (SELECT batch_id, before FROM record_changes WHERE workspace_id = $1 AND record_id = w.id OFFSET 0) c
			WHERE c.batch_id = $3`, al.p.Workspace.ID, ids, batchID,
		).Query(func(found pgx.Rows) error {
			var id uuid.UUID
			var before []byte
			_, err := pgx.ForEachRow(found, []any{&id, &before}, func() error {
				var values Values
				err := json.Unmarshal(before, &values)
				had[id] = values
				return err
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read what the records had: %w", err)
	}
	return had, nil
}

// returnedTo returns the value for a record that has now, and had the option in had.
func (removed RemovedOption) returnedTo(a *Attribute, now, had jsontext.Value) jsontext.Value {
	if sameValue(now, a.replaceOption(had, removed.Name, removed.MovedTo)) {
		if value, err := a.refit(had); err == nil {
			return value
		}
	}
	if a.IsList() {
		if value, err := a.refit(encode(append(itemsOf(now), quote(removed.Name)))); err == nil {
			return value
		}
	}
	return now
}
