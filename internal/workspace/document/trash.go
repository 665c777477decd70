package document

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// Delete moves a record, a document or a file to the trash. It needs the right to delete the record.
func (s *Service) Delete(ctx context.Context, p access.Principal, reference string) (deleted record.Deleted, err error) {
	target, err := ref.Parse(reference)
	if err != nil {
		return deleted, err
	}
	if !target.InDrive() {
		deleted, err = s.records.Delete(ctx, p, reference)
		return deleted, s.explain(ctx, p, target, "delete", err)
	}
	err = s.edit(ctx, p, target, access.Delete, func(e *editor) error {
		if err := e.item.checkLive(); err != nil {
			return err
		}
		if err := e.trash(e.item); err != nil {
			return err
		}
		deleted = record.Deleted{Deleted: true, ID: target, RestorableUntil: e.item.RestorableUntil()}
		return e.audit(string(target.Kind)+".delete", target)
	})
	return deleted, s.explain(ctx, p, target, "delete", err)
}

func (e *editor) trash(item Item) error {
	if item.File != nil {
		item.File.TrashedAt = &e.now
	} else {
		item.Document.TrashedAt = &e.now
	}
	return e.save(item, removed, "")
}

// restore refuses a file whose document is in the trash.
func (e *editor) restore(item Item) (record.Outcome, error) {
	switch {
	case item.File != nil && item.Document.TrashedAt != nil:
		return "", errInTrash(item.Document.Ref())
	case item.TrashedAt() == nil:
		return record.Unchanged, nil
	}
	return record.Updated, e.bringBack(item)
}

// bringBack makes a document's folder again if it has gone.
func (e *editor) bringBack(item Item) (err error) {
	if item.File != nil {
		item.File.TrashedAt = nil
		return e.save(item, restored, "")
	}
	d := item.Document
	if d.Folder, _, err = e.ensureFolder(d.Folder); err != nil {
		return err
	}
	d.TrashedAt = nil
	return e.save(item, restored, "")
}

// Write is record.Service.Write, except that a restore also takes documents and files.
// The records among them come back first, since their drives are hidden until they do.
func (s *Service) Write(ctx context.Context, p access.Principal, request record.Write) (record.Written, error) {
	records := request
	records.Items = nil
	var places []int // of the records in the request
	targets := map[int]ref.Ref{}
	for i, item := range request.Items {
		if target, err := ref.Parse(item.Ref); err == nil && target.InDrive() {
			targets[i] = target
		} else {
			records.Items, places = append(records.Items, item), append(places, i)
		}
	}
	if request.Action != record.Restore || len(targets) == 0 || len(request.Items) > record.MaxBatch {
		return s.records.Write(ctx, p, request)
	}

	written, err := s.restoreRecords(ctx, p, records, places)
	if err != nil {
		return record.Written{}, err
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error { return s.restoreItems(tx, p, request, targets, &written) })
	if err != nil && !errors.Is(err, errDryRun) {
		if len(request.Items) == 1 {
			err = s.explain(ctx, p, targets[0], "restore", err)
		}
		return record.Written{}, err
	}
	slices.SortFunc(written.Records, func(a, b record.Stored) int { return a.Index - b.Index })
	slices.SortFunc(written.Errors, func(a, b record.Refusal) int { return a.Index - b.Index })
	return written, nil
}

// errDryRun rolls a transaction back once its result is known.
var errDryRun = errors.New("dry run")

func (s *Service) restoreRecords(ctx context.Context, p access.Principal, request record.Write, places []int) (record.Written, error) {
	if len(places) == 0 {
		return record.Written{DryRun: request.DryRun}, nil
	}
	written, err := s.records.Write(ctx, p, request)
	if refusal, ok := fault.As(err); ok && len(places) == 1 {
		audit.RefusedMember(ctx, refusal.Code)
		written, err = record.Written{Errors: []record.Refusal{{Reason: *refusal}}, DryRun: request.DryRun}, nil
	}
	for i, stored := range written.Records {
		written.Records[i].Index = places[stored.Index]
	}
	for i, refusal := range written.Errors {
		written.Errors[i].Index = places[refusal.Index]
	}
	return written, err
}

func (s *Service) restoreItems(tx *db.Tx, p access.Principal, request record.Write, targets map[int]ref.Ref, written *record.Written) error {
	order, err := restoreOrder(tx, p, targets)
	if err != nil {
		return err
	}
	change := audit.Change{Action: "document.restore"}
	for _, i := range order {
		stored := record.Stored{Index: i, ID: targets[i]}
		e, err := s.hold(tx, p, stored.ID, access.Update)
		if err == nil {
			stored.Outcome, err = e.restore(e.item)
		}
		if refusal, ok := fault.As(err); ok && len(request.Items) > 1 {
			audit.RefusedMember(tx.Context(), refusal.Code)
			written.Errors = append(written.Errors, record.Refusal{Index: i, Reason: *refusal})
			continue
		} else if err != nil {
			return err
		}
		stored.Version = e.item.Document.Version
		written.Records = append(written.Records, stored)
		change.Objects = append(change.Objects, e.object.Name)
		change.Targets = append(change.Targets, ref.ToRecord(e.record).String(), stored.ID.String())
	}
	if request.DryRun {
		return errDryRun
	}
	if change.Objects == nil {
		return nil
	}
	change.Objects = slices.Compact(slices.Sorted(slices.Values(change.Objects)))
	change.Targets = slices.Compact(slices.Sorted(slices.Values(change.Targets)))
	return audit.Append(tx, p, change)
}

// restoreOrder takes records in the order that keeps two batches from deadlocking, and a document before its files.
func restoreOrder(tx *db.Tx, p access.Principal, targets map[int]ref.Ref) ([]int, error) {
	var ids []uuid.UUID
	for _, target := range targets {
		ids = append(ids, target.ID)
	}
	documents, err := load(tx, p.Workspace.ID, query{where: owning, ids: ids})
	items := itemsOf(documents)
	key := func(i int) string {
		if item, ok := items[targets[i].ID]; ok {
			return item.Document.RecordID.String() + targets[i].String()
		}
		return ""
	}
	return slices.SortedFunc(maps.Keys(targets), func(a, b int) int { return cmp.Or(cmp.Compare(key(a), key(b)), a-b) }), err
}
