package record

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Unique values are checked here, so that one member of a batch can be refused
// alone. The key table's unique index only catches a race, and the write then runs again.

// uniqueValue is a key that at most one record outside the trash may hold.
type uniqueValue struct {
	object    *Object
	attribute *Attribute
	key       string
}

func (o *Object) uniqueValues(data Values) []uniqueValue {
	var values []uniqueValue
	for _, a := range o.Attributes {
		if stored := data[a.Name]; a.Unique && stored != nil {
			values = append(values, uniqueValue{o, a, a.key(stored)})
		}
	}
	return values
}

// heldValues returns the unique values that r keeps from other records.
func (r *row) heldValues() []uniqueValue {
	if r == nil || r.trashed() {
		return nil
	}
	return r.object.uniqueValues(r.data)
}

// queueKeyLookup finds, for each key, the records outside the trash that have it. where may narrow them.
func queueKeyLookup(batch *pgx.Batch, o *Object, a *Attribute, keys []string, where string, found func(key string, id uuid.UUID)) {
	// OFFSET keeps each look-up an index probe, whatever the statistics say.
	sql := fmt.Sprintf(`SELECT w.key, k.id FROM unnest($1::text[]) w(key)
		CROSS JOIN LATERAL (SELECT id FROM %s WHERE %s = w.key::%s AND NOT trashed %s OFFSET 0) k`, o.keyTable(), a.Column, typeOf(a).sqlType, where)
	batch.Queue(sql, keys).Query(func(rows pgx.Rows) error {
		var key string
		var id uuid.UUID
		_, err := pgx.ForEachRow(rows, []any{&key, &id}, func() error {
			found(key, id)
			return nil
		})
		return err
	})
}

// findHolders learns which records hold the values. What this batch already knows stands.
func (w *writer) findHolders(values []uniqueValue) error {
	keys := map[uniqueValue][]string{} // by object and attribute
	for _, value := range values {
		if _, known := w.holders[value]; !known {
			w.holders[value] = uuid.Nil
			column := uniqueValue{object: value.object, attribute: value.attribute}
			keys[column] = append(keys[column], value.key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	err := w.tx.Batch(func(batch *pgx.Batch) {
		for column, wanted := range keys {
			queueKeyLookup(batch, column.object, column.attribute, wanted, "", func(key string, id uuid.UUID) {
				w.holders[uniqueValue{column.object, column.attribute, key}] = id
			})
		}
	})
	if err != nil {
		return fmt.Errorf("look up unique values: %w", err)
	}
	return nil
}

// lockHolders locks the records that hold the values, and makes sure that they still do.
func (w *writer) lockHolders(values []uniqueValue) error {
	ids := make([]uuid.UUID, len(values))
	for i, value := range values {
		ids[i] = w.holders[value]
	}
	if err := w.lock(ids); err != nil {
		return err
	}
	for i, value := range values {
		if ids[i] == uuid.Nil {
			continue
		}
		if r := w.rows[ids[i]]; r == nil || r.trashed() || value.attribute.key(r.data[value.attribute.Name]) != value.key {
			return errRaced
		}
	}
	return nil
}

// holderOf returns the record that has d's value of a unique attribute, or the nil id.
func (w *writer) holderOf(d *draft, a *Attribute) uuid.UUID {
	return w.holders[uniqueValue{d.object, a, a.key(d.patch[a.Name])}]
}

// duplicateError is a DUPLICATE refusal that knows the holder, so that an import can name its line.
type duplicateError struct {
	refusal   *fault.Error
	attribute *Attribute
	holder    uuid.UUID
}

func (e duplicateError) Error() string { return e.refusal.Error() }

func (e duplicateError) Unwrap() error { return e.refusal }

// claim moves a record's unique values from its old version to its new one.
func (w *writer) claim(before, after *row) error {
	wanted := after.heldValues()
	for _, value := range wanted {
		if holder := w.holders[value]; holder != uuid.Nil && holder != after.id {
			return duplicateError{w.duplicate(value, holder), value.attribute, holder}
		}
	}
	for _, value := range before.heldValues() {
		w.holders[value] = uuid.Nil
	}
	for _, value := range wanted {
		w.holders[value] = after.id
	}
	return nil
}

func (w *writer) duplicate(value uniqueValue, holder uuid.UUID) *fault.Error {
	name := value.attribute.Name
	if !w.p.Can(access.Read, value.object.Name) {
		return fault.New(fault.Duplicate, "Another record already has this %s.", name).On(name)
	}
	existing := ref.ToRecord(holder)
	return fault.New(fault.Duplicate, "Another record already has this %s: %s.", name, existing).Then("read %s", existing).On(name)
}
