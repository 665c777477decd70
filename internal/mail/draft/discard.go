package draft

import (
	"context"
	"errors"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Discard deletes a draft for good. A repeat succeeds; one on a draft that was sent does not.
func (s *Service) Discard(ctx context.Context, p access.Principal, ref Ref) error {
	return s.inEach(ctx, p, access.GmailDelete, ref, func(box *mailbox.Mailbox) error {
		return s.holding(ctx, box, ref.ID, func(ctx context.Context) error {
			f, err := s.fateOf(ctx, box, ref.ID)
			if err != nil || f.State == discarded {
				return err
			}
			if err := f.refusal(); err != nil {
				return err
			}
			if f.State != discarding {
				// Only a draft that was seen to exist counts as discarded when it is found gone.
				h, err := f.fetch(ctx, box, backend.Minimal)
				if err != nil {
					return err
				}
				f = s.newFate(p, discarding, h.Draft)
				if err := s.record(ctx, box, func(tx *db.Tx) error { return f.begin(tx, box) }); err != nil {
					return err
				}
			}
			return s.finishDiscard(ctx, p, box, f)
		})
	})
}

func (s *Service) finishDiscard(ctx context.Context, p access.Principal, box *mailbox.Mailbox, f fate) error {
	err := box.DeleteDraft(ctx, f.DraftID)
	lost := errors.Is(err, backend.ErrOutcomeUnknown)
	if lost {
		err = box.DeleteDraft(ctx, f.DraftID)
	}
	if err != nil && !errors.Is(err, backend.ErrNotFound) {
		if !lost { // it is still a draft, which the member may yet send from Gmail
			f.State = unsent
			err = errors.Join(err, s.record(ctx, box, func(tx *db.Tx) error { return f.end(tx, box) }))
		}
		return err
	}
	f.State = discarded
	return s.record(ctx, box, func(tx *db.Tx) error {
		if err := f.end(tx, box); err != nil {
			return err
		}
		if err := approval.Void(tx, approval.Send, subjectOf(box, f.DraftID), "The draft was discarded."); err != nil {
			return err
		}
		if err := triage.Discarded(tx, box.ID, f.DraftID); err != nil {
			return err
		}
		return audit.Append(tx, p, changeOf("draft.discard", box))
	})
}
