package record

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Pick is whose value a merged record gets.
type Pick string

// The picks. Both is for lists and long texts.
const (
	PickInto Pick = "into"
	PickFrom Pick = "from"
	PickBoth Pick = "both"
)

// Merge joins two records of one object. Into is kept, and From goes to the trash.
type Merge struct {
	Into, From uuid.UUID
	// IntoVersion and FromVersion are those that the picks were made on.
	IntoVersion, FromVersion int
	// Picks are by attribute. One without gets its UsualPick.
	Picks map[string]Pick
}

// Combines reports whether PickBoth is open to the attribute.
func (a *Attribute) Combines() bool { return a.IsList() || a.IsLongText() }

// UsualPick returns the pick that loses least of two values.
func (a *Attribute) UsualPick(into, from jsontext.Value) Pick {
	switch {
	case into == nil:
		return PickFrom
	case from != nil && a.Combines() && !sameValue(into, from):
		return PickBoth
	default:
		return PickInto
	}
}

// MayMerge reports whether p may merge records of the named object.
func MayMerge(p access.Principal, object string) bool {
	return p.Can(access.Read, object) && p.Can(access.Update, object) && p.Can(access.Delete, object)
}

// Merge gives Into the picked values and all that hangs on From, and points every relation that named
// From at Into, whatever p's rights on the records that hold them. It returns the batch, which can be undone.
func (s *Service) Merge(ctx context.Context, p access.Principal, request Merge) (batch uuid.UUID, err error) {
	err = s.write(ctx, p, func(w *writer) error {
		w.kind, batch = MergeBatch, w.batchID
		into, from, err := w.lockPair(request)
		if err != nil {
			return err
		}
		if err := w.join(into, from, request.Picks); err != nil {
			return err
		}
		if err := w.repoint(from, into); err != nil {
			return err
		}
		receipts := Values{}
		for _, name := range slices.Sorted(maps.Keys(s.attachments)) {
			receipt, err := s.attachments[name].Merge(w.tx, p, from.id, into.id)
			if err != nil {
				return fmt.Errorf("merge the %s: %w", name, err)
			}
			if receipt != nil {
				receipts[name] = receipt
			}
		}
		err = w.tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO record_merges (workspace_id, batch_id, object_id, from_id, into_id, receipts) VALUES ($1, $2, $3, $4, $5, $6)`,
				p.Workspace.ID, w.batchID, into.object.ID, from.id, into.id, []byte(encode(receipts)))
		})
		if err != nil {
			return err
		}
		return w.auditMerge("record.merge", into.object, into.id, from.id)
	})
	return batch, err
}

func (w *writer) auditMerge(action string, object *Object, into, from uuid.UUID) error {
	return audit.Append(w.tx, w.p, audit.Change{
		Action: action, Objects: []string{object.Name}, Targets: []string{ref.ToRecord(into).String(), ref.ToRecord(from).String()},
	})
}

func (w *writer) lockPair(request Merge) (into, from *row, err error) {
	if err := w.lock([]uuid.UUID{request.Into, request.From}); err != nil {
		return nil, nil, err
	}
	if into, err = w.permitted(request.Into, access.Update); err != nil {
		return nil, nil, err
	}
	if from, err = w.permitted(request.From, access.Delete); err != nil {
		return nil, nil, err
	}
	switch {
	case into.object != from.object || into == from:
		err = fault.New(fault.ValueInvalid, "Choose two different records of one object.")
	case !MayMerge(w.p, into.object.Name):
		err = access.Denied(access.Read, into.object.Name)
	case into.trashed() || from.trashed():
		err = errInTrash
	case into.version != request.IntoVersion || from.version != request.FromVersion:
		err = fault.New(fault.StaleVersion, "One of the records has changed since you compared them, so nothing was merged. Check the values again.")
	}
	return into, from, err
}

// join stores both records' new versions. They change together, so a unique value can pass from one to the other.
func (w *writer) join(into, from *row, picks map[string]Pick) error {
	patch, view := Values{}, into.object.seenBy(w.p)
	for _, a := range into.object.stored() {
		kept, other := into.data[a.Name], from.data[a.Name]
		pick, picked := picks[a.Name]
		hidden := view.Attribute(a.Name) == nil
		if !picked || hidden {
			pick = a.UsualPick(kept, other)
		}
		value, err := a.picked(pick, kept, other)
		if err != nil && hidden {
			continue
		} else if err != nil {
			return err
		}
		if a.Target == into.object.Name {
			value = a.withoutPair(value, into, from)
		}
		patch[a.Name] = value
	}
	joined, gone := into.next(w.now, w.p.Member.ID), from.next(w.now, w.p.Member.ID)
	replaced := joined.apply(patch)
	if err := w.check(joined, replaced); err != nil {
		return err
	}
	gone.trashedAt = &w.now
	// The kept record gets a version even if no value changed, so that its history shows the merge.
	w.recordTogether(change{action: actionTrash, before: from, after: gone}, change{action: actionMerge, before: into, after: joined, replaced: replaced})
	return w.flush()
}

func (a *Attribute) picked(pick Pick, into, from jsontext.Value) (jsontext.Value, error) {
	switch {
	case pick == PickInto:
		return into, nil
	case pick == PickFrom:
		return from, nil
	case pick != PickBoth || !a.Combines():
		return nil, fault.New(fault.ValueInvalid, "Choose one of the values of %s.", a.Label).On(a.Name)
	}
	var both jsontext.Value
	if a.IsList() {
		both = a.join(slices.Concat(itemsOf(into), itemsOf(from)))
	} else if text := appendParagraph(textOf(into), textOf(from)); text != "" {
		both = quote(text)
	}
	if len(itemsOf(both)) > MaxListLength || a.IsLongText() && len(textOf(both)) > MaxLongTextBytes {
		return nil, fault.New(fault.TooLarge, "The two values of %s are too long together. Choose one.", a.Label).On(a.Name)
	}
	return both, nil
}

// withoutPair drops the links between two duplicates, which would make the kept one link to itself.
func (a *Attribute) withoutPair(value jsontext.Value, into, from *row) jsontext.Value {
	own := quote(into.id.String())
	linksToItself := slices.ContainsFunc(itemsOf(into.data[a.Name]), func(item jsontext.Value) bool { return sameValue(item, own) })
	kept := a.join(slices.DeleteFunc(itemsOf(value), func(item jsontext.Value) bool {
		return decode[uuid.UUID](item) == from.id || sameValue(item, own) && !linksToItself
	}))
	if kept == nil && value != nil && a.Required {
		return a.join([]jsontext.Value{own})
	}
	return kept
}

// repoint moves every link from one record to the other, in the trash too.
func (w *writer) repoint(from, into *row) error {
	w.schema = w.schema.whole()
	for _, object := range w.schema.objects {
		relations := slices.DeleteFunc(slices.Clone(object.stored()), func(a *Attribute) bool { return a.Target != from.object.Name })
		linking, err := w.linkingTo(object, relations, from.id)
		if err != nil {
			return err
		}
		for ids := range slices.Chunk(linking, undoChunk) {
			if err := w.lock(ids); err != nil {
				return err
			}
			for _, id := range ids {
				if before := w.rows[id]; before != nil {
					w.repointOne(before, relations, from.id, into.id)
				}
			}
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) linkingTo(object *Object, relations []*Attribute, target uuid.UUID) (ids []uuid.UUID, err error) {
	if len(relations) == 0 {
		return nil, nil
	}
	// The trash is asked apart, because the indexes leave it out.
	var selects []string
	for _, a := range relations {
		test := a.Column + ` = $1`
		if a.Many {
			test = `$1 = ANY (` + a.Column + `)`
		}
		linking := `SELECT id FROM ` + object.keyTable() + ` WHERE ` + test
		selects = append(selects, linking+` AND NOT trashed`, linking+` AND trashed AND id <> $1`)
	}
	err = w.tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`SELECT ARRAY(`+strings.Join(selects, " UNION ")+` ORDER BY 1)`, target).QueryRow(func(row pgx.Row) error { return row.Scan(&ids) })
	})
	return ids, err
}

func (w *writer) repointOne(before *row, relations []*Attribute, from, into uuid.UUID) {
	patch := Values{}
	for _, a := range relations {
		items := itemsOf(before.data[a.Name])
		for i, item := range items {
			if decode[uuid.UUID](item) == from {
				items[i] = quote(into.String())
			}
		}
		patch[a.Name] = a.join(items)
	}
	after := before.next(w.now, w.p.Member.ID)
	if replaced := after.apply(patch); len(replaced) > 0 {
		w.recordTogether(change{action: actionUpdate, before: before, after: after, replaced: replaced})
	}
}
