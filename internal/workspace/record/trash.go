package record

import (
	"context"
	"time"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// TrashRetention is how long a deleted record can be restored.
const TrashRetention = 30 * 24 * time.Hour

// Deleted is the result of Delete.
type Deleted struct {
	Deleted         bool      `json:"deleted"`
	ID              ref.Ref   `json:"id"`
	RestorableUntil time.Time `json:"restorable_until"`
}

// Delete moves a record to the trash. Links to it stay, marked, until it is purged.
func (s *Service) Delete(ctx context.Context, p access.Principal, reference string) (Deleted, error) {
	var deleted Deleted
	err := s.write(ctx, p, func(w *writer) error {
		before, err := w.lockOne(reference, access.Delete)
		if err != nil {
			return err
		}
		after := before.next(w.now, p.Member.ID)
		after.trashedAt = &w.now
		if err := w.record(change{action: actionTrash, before: before, after: after}); err != nil {
			return err
		}
		deleted = Deleted{Deleted: true, ID: ref.ToRecord(after.id), RestorableUntil: w.now.Add(TrashRetention).Truncate(time.Second)}
		return w.commitOne("record.delete", after)
	})
	return deleted, err
}

// restore refuses a record whose unique value another has taken in the meantime.
func (w *writer) restore(request Write, drafts []*draft) error {
	if err := w.target(request, drafts); err != nil {
		return err
	}
	var values []uniqueValue
	for _, d := range standing(drafts) {
		values = append(values, d.object.uniqueValues(w.rows[d.id].data)...)
	}
	if err := w.findHolders(values); err != nil {
		return err
	}
	for _, d := range standing(drafts) {
		before := w.rows[d.id]
		if !before.trashed() {
			d.stored, d.outcome = before, Unchanged
			continue
		}
		d.stored, d.outcome = before.next(w.now, w.p.Member.ID), Updated
		d.stored.trashedAt = nil
		d.refusal = w.record(change{action: actionRestore, before: before, after: d.stored})
	}
	return nil
}
