package record

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// MaxBatch is the most records in one Write.
const MaxBatch = 100

// Action is what a Write does with its items.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Upsert  Action = "upsert"
	Restore Action = "restore"
)

// Write is a batch of changes. Create and Upsert need Object; Update and Restore need each item's Ref.
type Write struct {
	Action Action
	Object string
	Items  []Item
	// Match names the unique attribute by which Upsert finds a record to update.
	Match string
	// DryRun gives the result and changes nothing.
	DryRun         bool
	IdempotencyKey string
}

// Item is one member of a Write.
type Item struct {
	Ref  string
	Data Values
	// Version, unless zero, refuses the item if the record has changed since.
	Version int
	// Clear, unless nil, names the only attributes to empty: empty values in Data are then ignored.
	Clear []string
}

// Written is the result of a Write. Each item is in exactly one of its lists.
type Written struct {
	Records []Stored  `json:"records"`
	Errors  []Refusal `json:"errors"`
	DryRun  bool      `json:"dry_run,omitzero"`
}

// Stored is an item that was accepted.
type Stored struct {
	Index int `json:"index"`
	// ID is missing for a record that a dry run would create.
	ID      ref.Ref `json:"id,omitzero"`
	Version int     `json:"version"`
	Outcome Outcome `json:"outcome"`
}

// Refusal is an item that was not.
type Refusal struct {
	Index  int         `json:"index"`
	Reason fault.Error `json:",embed"`
}

// receipt is what an idempotency key remembers: the result, and the rights that it took.
type receipt struct {
	Written Written
	Rights  map[string][]access.Action
}

// Write runs a batch in order. A refused item is reported in place and the rest
// are stored; if there is only one, its refusal is the error.
func (s *Service) Write(ctx context.Context, p access.Principal, request Write) (Written, error) {
	if err := request.check(); err != nil {
		return Written{}, err
	}
	if request.Action == Create || request.Action == Upsert {
		actions := map[Action][]access.Action{Create: {access.Create}, Upsert: {access.Create, access.Update}}[request.Action]
		if _, _, err := s.open(ctx, p, request.Object, actions...); err != nil {
			return Written{}, err
		}
	}
	if request.DryRun {
		request.IdempotencyKey = ""
	}
	var done receipt
	err := s.write(ctx, p, func(w *writer) (err error) {
		w.adds = true
		var replayed bool
		done, replayed, err = idempotency.Once(w.tx, p, request.IdempotencyKey, request, func() (receipt, error) { return w.run(request) })
		switch {
		case err != nil:
			return err
		case replayed:
			return done.authorise(p)
		case request.DryRun:
			return errDryRun
		}
		return audit.Append(w.tx, p, done.change(request.Action))
	})
	if err != nil {
		return Written{}, err
	}
	return done.Written, nil
}

func (request Write) check() error {
	creates := request.Action == Create || request.Action == Upsert
	switch {
	case !creates && request.Action != Update && request.Action != Restore:
		return fault.New(fault.ValueInvalid, "There is no action %.60q.", request.Action)
	case len(request.Items) == 0:
		return fault.New(fault.ValueInvalid, "There is nothing to %s.", request.Action).
			Expecting("items:[{data}] to create or upsert; items:[{ref, data}], or refs and data, to update; refs to restore.")
	case len(request.Items) > MaxBatch:
		return fault.New(fault.TooLarge, "A write takes at most %d records.", MaxBatch)
	case creates && request.Object == "":
		return fault.New(fault.ValueInvalid, "To %s records, name their object.", request.Action).Then("read schema:*")
	case request.Match != "" && request.Action != Upsert:
		return fault.New(fault.ValueInvalid, `match is only for action "upsert".`)
	}
	return nil
}

func (w *writer) run(request Write) (receipt, error) {
	drafts := make([]*draft, len(request.Items))
	for i := range drafts {
		drafts[i] = &draft{}
	}
	var err error
	switch request.Action {
	case Create, Upsert:
		err = w.create(request, drafts)
	case Update:
		err = w.update(request, drafts)
	case Restore:
		err = w.restore(request, drafts)
	}
	if err != nil {
		return receipt{}, err
	}
	if len(drafts) == 1 && drafts[0].refusal != nil {
		return receipt{}, drafts[0].refusal
	}
	if len(w.changes) > 1 {
		w.kind = WriteBatch
	}
	return w.receiptFor(request, drafts), w.flush()
}

func (w *writer) create(request Write, drafts []*draft) (err error) {
	object := w.schema.named(request.Object)
	if object == nil { // removed a moment ago
		return w.schema.unknownObject(w.p, request.Object)
	}
	var match *Attribute
	if request.Action == Upsert {
		if match, err = object.matchable(request.Match); err != nil {
			return err
		}
	}
	for i, item := range request.Items {
		d := drafts[i]
		d.object, d.version = object, item.Version
		d.refusal = d.parse(w.p, item.Data, item.Clear)
		if item.Ref != "" {
			d.refusal = fault.New(fault.ValueInvalid, `An item to %s has no ref. To change that record, use action "update".`, request.Action)
		} else if d.refusal == nil && match != nil && d.patch[match.Name] == nil {
			d.refusal = fault.New(fault.ValueInvalid, "%s is needed to match on.", match.Name).On(match.Name)
		}
	}
	if err := w.prepare(drafts, match); err != nil {
		return err
	}
	for _, d := range standing(drafts) {
		if match != nil {
			d.id = w.holderOf(d, match)
		}
		d.refusal = w.stage(d)
	}
	return nil
}

func (o *Object) matchable(name string) (*Attribute, error) {
	if a := o.Attribute(name); a != nil && a.Unique {
		return a, nil
	}
	refusal := fault.New(fault.ValueInvalid, "%.60q is not a unique attribute of %s, so records cannot be matched on it.", name, o.Name).On("match")
	if name == "" {
		refusal.Message = "An upsert needs match, the unique attribute by which it finds a record."
	}
	if unique := o.uniqueAttributes(); len(unique) > 0 {
		return nil, refusal.Expecting("match set to one of: %s.", namesOf(unique))
	}
	return nil, refusal
}

func (w *writer) update(request Write, drafts []*draft) error {
	if err := w.target(request, drafts); err != nil {
		return err
	}
	for i, item := range request.Items {
		if d := drafts[i]; d.refusal == nil {
			d.refusal = d.parse(w.p, item.Data, item.Clear)
		}
	}
	if err := w.prepare(drafts, nil); err != nil {
		return err
	}
	for _, d := range standing(drafts) {
		d.refusal = w.stage(d)
	}
	return nil
}

// target locks the records that the items name, and refuses those that may not be updated.
func (w *writer) target(request Write, drafts []*draft) error {
	ids := make([]uuid.UUID, len(drafts))
	for i, item := range request.Items {
		drafts[i].version = item.Version
		drafts[i].id, drafts[i].refusal = recordID(item.Ref)
		if ids[i] = drafts[i].id; item.Ref == "" {
			drafts[i].refusal = fault.New(fault.ReferenceInvalid, "An item to %s needs a ref.", request.Action).Expecting("record:<id>.")
		}
	}
	if err := w.lock(ids); err != nil {
		return err
	}
	for _, d := range standing(drafts) {
		r, err := w.permitted(d.id, access.Update)
		switch {
		case err != nil:
			d.refusal = err
		case request.Object != "" && request.Object != r.object.Name:
			d.refusal = fault.New(fault.ValueInvalid, "This record is one of %s, not of %.60q.", r.object.Name, request.Object)
		default:
			d.object = r.object
		}
	}
	return nil
}

func (w *writer) receiptFor(request Write, drafts []*draft) receipt {
	done := receipt{Written: Written{DryRun: request.DryRun}, Rights: map[string][]access.Action{}}
	explained := map[string]bool{}
	for i, d := range drafts {
		if refusal, ok := fault.As(d.refusal); ok {
			reason := *refusal
			if explained[reason.Expected] { // a long list of options, a hundred times, would flood the result
				reason.Expected = ""
			}
			explained[reason.Expected] = true
			done.Written.Errors = append(done.Written.Errors, Refusal{Index: i, Reason: reason})
			audit.RefusedMember(w.tx.Context(), reason.Code)
			continue
		}
		stored, right := Stored{Index: i, ID: ref.ToRecord(d.stored.id), Version: d.stored.version, Outcome: d.outcome}, access.Update
		if d.outcome == Created {
			if right = access.Create; request.DryRun {
				stored.ID = ref.Ref{}
			}
		}
		done.Written.Records = append(done.Written.Records, stored)
		if rights := done.Rights[d.object.Name]; !slices.Contains(rights, right) {
			done.Rights[d.object.Name] = append(rights, right)
		}
	}
	return done
}

func (r receipt) authorise(p access.Principal) error {
	for object, actions := range r.Rights {
		for _, action := range actions {
			if err := p.Require(action, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r receipt) change(action Action) audit.Change {
	change := audit.Change{Action: "record." + string(action)}
	for object := range r.Rights {
		change.Objects = append(change.Objects, object)
	}
	slices.Sort(change.Objects)
	for _, stored := range r.Written.Records {
		if stored.Outcome != Unchanged {
			change.Targets = append(change.Targets, stored.ID.String())
		}
	}
	return change
}
