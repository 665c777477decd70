package draft

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
)

var errMaybeCreated = fault.New(mailbox.OutcomeUnknown, "Gmail's answer was lost, so the draft may or may not exist.").
	Then("gmail_list_drafts, before making it again")

// create saves o as a draft: once for its idempotency key, if it has one.
func (s *Service) create(ctx context.Context, p access.Principal, o *outline, request any) (d Draft, err error) {
	if err := o.chooseSender(ctx); err != nil {
		return Draft{}, err
	}
	content, err := o.build()
	if err != nil {
		return Draft{}, err
	}
	h := held{Draft: backend.Draft{Message: backend.Message{ThreadID: o.threadID}}, content: content}
	// The key stands for an id and not for the result, which must be sealed, and erased with the mailbox.
	id, earlier := db.NewID(), creation{}
	if o.IdempotencyKey == "" {
		lasting, stop := context.WithTimeout(context.WithoutCancel(ctx), workLimit)
		defer stop()
		return s.upload(lasting, p, o, h, id, false)
	}
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) (err error) {
		id, _, err = idempotency.Once(tx, p, o.IdempotencyKey, request, func() (uuid.UUID, error) { return id, nil })
		return err
	})
	if err != nil {
		return Draft{}, err
	}
	err = s.holding(ctx, o.box, id.String(), func(ctx context.Context) error {
		err := s.record(ctx, o.box, func(tx *db.Tx) error {
			if err := tx.Raw(`SELECT sealed, at FROM draft_creations WHERE id = ?`, id).Scan(&earlier).Error; err != nil {
				return err
			}
			return tx.Exec(`INSERT INTO draft_creations (workspace_id, id, mailbox_id, at) VALUES (?, ?, ?, now()) ON CONFLICT DO NOTHING`,
				p.Workspace.ID, id, o.box.ID).Error
		})
		switch {
		case err != nil:
		case earlier.Sealed != nil:
			err = s.unseal(id, earlier.Sealed, &d)
		default:
			d, err = s.upload(ctx, p, o, h, id, !earlier.At.IsZero())
		}
		return err
	})
	return d, err
}

// creation is an earlier try with the same idempotency key. It is zero if there was none.
type creation struct {
	Sealed []byte
	At     time.Time
}

// upload makes the draft, unless an earlier try has. Its Message-ID comes from id, so
// that a draft whose making was never acknowledged can be looked for.
func (s *Service) upload(ctx context.Context, p access.Principal, o *outline, h held, id uuid.UUID, tried bool) (Draft, error) {
	messageID := id.String() + "@" + domainOf(o.sender.Address)
	h.content.SetMessageID(messageID)
	content := h.outgoing()
	if err := s.prepare(ctx, p, o.box, h.content, content); err != nil {
		return Draft{}, err
	}
	find := func() (backend.Draft, error) {
		page, err := o.box.ListDrafts(ctx, backend.Query{Search: "rfc822msgid:" + messageID, Limit: 1})
		if err != nil || len(page.Items) == 0 {
			return backend.Draft{}, err
		}
		return page.Items[0], nil
	}
	var err error
	if tried {
		h.Draft, err = find()
	}
	if err == nil && h.ID == "" {
		h.Draft, err = o.box.CreateDraft(ctx, content)
	}
	if errors.Is(err, backend.ErrOutcomeUnknown) {
		if h.Draft, err = find(); h.ID == "" {
			err = errMaybeCreated
		}
	}
	if err != nil {
		return Draft{}, err
	}

	d := h.describe(o.box)
	if d.Notes = append(d.Notes, o.notes...); o.answers && d.ThreadID != o.threadID {
		d.Notes = append(d.Notes, leftThread)
	}
	d.fit(0)
	return d, s.record(ctx, o.box, func(tx *db.Tx) error { return s.created(tx, p, o, id, d) })
}

func (s *Service) created(tx *db.Tx, p access.Principal, o *outline, id uuid.UUID, d Draft) error {
	if o.IdempotencyKey != "" {
		sealed, err := s.seal(id, d)
		if err != nil {
			return err
		}
		if err := tx.Exec(`UPDATE draft_creations SET sealed = $1 WHERE id = $2`, sealed, id).Error; err != nil {
			return err
		}
	}
	if o.answers {
		if err := triage.Drafted(tx, o.box.ID, o.threadID, d.ID); err != nil {
			return err
		}
	}
	return audit.Append(tx, p, changeOf("draft.create", o.box))
}
