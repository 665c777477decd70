package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// Why a request is void.
const (
	editedSince = "The draft was edited after the request."
	goneSince   = "The draft was sent or discarded in Gmail."
	unlinked    = "Its mailbox was disconnected."
)

// subjectOf is the same through every link to one account.
func subjectOf(box *mailbox.Mailbox, draftID string) string {
	return strings.ToLower(box.Address) + " " + draftID
}

func (h held) digest() string { return approval.Digest(h.Message.Raw) }

// ask requests approval of h as it is. Only its preview is kept: the bytes stay at Gmail, and the digest vouches for them.
func (s *Service) ask(tx *db.Tx, p access.Principal, box *mailbox.Mailbox, h held) (approval.Request, error) {
	question := approval.Question{Kind: approval.Send, Subject: subjectOf(box, h.ID), Digest: h.digest()}
	r, _, err := approval.Ask(tx, p, question)
	if err == nil && r.State == approval.Approved { // its send was never settled, because the mailbox was erased meanwhile
		if err = approval.Settle(tx, r.ID, notSent); err == nil {
			r, _, err = approval.Ask(tx, p, question)
		}
	}
	if err != nil {
		return r, err
	}
	sealed, err := s.seal(r.ID, previewOf(h.content, box.Address))
	if err != nil {
		return r, err
	}
	return r, tx.Exec(`INSERT INTO draft_previews (workspace_id, approval_id, mailbox_id, draft_id, message_id, sealed) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (workspace_id, approval_id) DO UPDATE SET message_id = $5, sealed = $6`, p.Workspace.ID, r.ID, box.ID, h.ID, h.Message.ID, sealed).Error
}

// asked is a pending request to send.
type asked struct {
	ApprovalID, MailboxID uuid.UUID
	DraftID, MessageID    string
	Sealed                []byte

	digest string
	as     access.Principal
}

var errNoPreview = fault.New(fault.NotFound, "This is no request to send mail, or its mailbox was disconnected.")

// hold returns a request that p may decide, if its credential may still send.
func (s *Service) hold(ctx context.Context, p access.Principal, id uuid.UUID) (a asked, err error) {
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		r, as, err := approval.Hold(tx, p, id)
		if err != nil {
			return err
		}
		if err := tx.Raw(`SELECT * FROM draft_previews WHERE approval_id = ?`, id).Scan(&a).Error; err != nil {
			return fmt.Errorf("read a request to send: %w", err)
		}
		a.digest, a.as = r.Digest, as
		return nil
	})
	if err == nil && a.Sealed == nil {
		return a, errNoPreview
	}
	return a, err
}

// Previews reads what those of p's requests that are to send mail would send, in one round trip.
// The function that it returns gives that of one of them, or why it cannot be approved.
func (s *Service) Previews(ctx context.Context, p access.Principal, requests []approval.Asked) (func(approval.Asked) (Preview, error), error) {
	sealed := map[uuid.UUID][]byte{}
	if ids := approval.IDsOf(requests, approval.Send); ids != nil {
		err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
			batch.Queue(`SELECT approval_id, sealed FROM draft_previews WHERE approval_id = ANY ($1)`, ids).Query(func(rows pgx.Rows) error {
				var a asked
				_, err := pgx.ForEachRow(rows, []any{&a.ApprovalID, &a.Sealed}, func() error {
					sealed[a.ApprovalID] = a.Sealed
					return nil
				})
				return err
			})
		})
		if err != nil {
			return nil, fmt.Errorf("read the requests to send: %w", err)
		}
	}
	return func(r approval.Asked) (preview Preview, err error) {
		switch _, err := r.As(p); {
		case err != nil:
			return Preview{}, err
		case sealed[r.ID] == nil:
			return Preview{}, errNoPreview
		case s.unseal(r.ID, sealed[r.ID], &preview) != nil:
			return Preview{}, fault.New(fault.Conflict, "This mail was sealed under a key that the server no longer has. Ask the assistant to send it again.")
		}
		return preview, nil
	}, nil
}

// PreviewFile returns one of the files of a Preview.
func (s *Service) PreviewFile(ctx context.Context, p access.Principal, id uuid.UUID, attachmentID string) (document.Outside, error) {
	a, err := s.hold(ctx, p, id)
	if err != nil {
		return document.Outside{}, err
	}
	box, err := s.mailboxes.OpenID(ctx, a.as, access.GmailSend, a.MailboxID)
	if err != nil {
		return document.Outside{}, err
	}
	h, err := s.fetchAsked(ctx, box, a)
	if err != nil {
		return document.Outside{}, err
	}
	files := h.content.Files()
	i := slices.IndexFunc(files, hasID(attachmentID))
	if i < 0 {
		return document.Outside{}, fault.New(fault.NotFound, "The mail has no such file.")
	}
	return document.Outside{Name: files[i].Name, Type: files[i].Type, Data: files[i].Data}, nil
}

// fetchAsked returns the draft if it is still the bytes that were asked about, and otherwise voids the request.
func (s *Service) fetchAsked(ctx context.Context, box *mailbox.Mailbox, a asked) (held, error) {
	h, err := s.fetch(ctx, box, a.DraftID, backend.Raw)
	reason := editedSince
	switch {
	case errors.Is(err, backend.ErrNotFound):
		reason = goneSince
	case err != nil || h.digest() == a.digest:
		return h, err
	}
	if err := s.record(ctx, box, func(tx *db.Tx) error { return approval.VoidRequest(tx, a.ApprovalID, reason) }); err != nil {
		return held{}, err
	}
	return held{}, fault.New(fault.StaleVersion, "%s Nothing was sent.", reason)
}

// Approval is a person's yes to the content whose digest they were shown. A nil Subject or Body stays as shown.
type Approval struct {
	ID            uuid.UUID
	Digest        string
	Subject, Body *string
}

// Approve sends what was asked, with p's corrections, as the credential that asked. p is a signed-in browser.
func (s *Service) Approve(ctx context.Context, p access.Principal, yes Approval) (outcome Outcome, err error) {
	a, err := s.hold(ctx, p, yes.ID)
	if err != nil {
		return Outcome{}, err
	}
	if yes.Digest != a.digest {
		return Outcome{}, fault.New(fault.StaleVersion, "This changed after the page was opened, so nothing was sent. Read it again.")
	}
	corrections, err := Fields{Subject: yes.Subject, Body: yes.Body}.parse()
	if err != nil {
		return Outcome{}, err
	}
	box, err := s.mailboxes.OpenID(ctx, a.as, access.GmailSend, a.MailboxID)
	if err != nil {
		return Outcome{}, err
	}
	err = s.holding(ctx, box, a.DraftID, func(ctx context.Context) (err error) {
		outcome, err = s.sendApproved(ctx, p, box, a, corrections)
		return err
	})
	return outcome, err
}

func (s *Service) sendApproved(ctx context.Context, p access.Principal, box *mailbox.Mailbox, a asked, corrections setting) (Outcome, error) {
	h, err := s.fetchAsked(ctx, box, a)
	if err != nil {
		return Outcome{}, err
	}
	if corrections.subject != nil && *corrections.subject == strings.TrimSpace(h.content.Header("Subject")) {
		corrections.subject = nil
	}
	// Corrections are saved first, so that a send that fails does not lose them.
	corrections.applyTo(h.content)
	corrected, err := s.save(ctx, p, box, &h)
	if err != nil {
		return Outcome{}, err
	}
	attempt := s.newFate(a.as, sending, h.Draft)
	attempt.ApprovalID = a.ApprovalID
	err = s.record(ctx, box, func(tx *db.Tx) error {
		if corrected {
			if err := approval.Correct(tx, p, a.ApprovalID, a.digest, h.digest()); err != nil {
				return err
			}
		}
		if _, err := approval.Approve(tx, p, a.ApprovalID, h.digest()); err != nil {
			return err
		}
		return intend(tx, box, attempt)
	})
	if err != nil {
		return Outcome{}, err
	}
	return s.deliver(ctx, box, attempt, h)
}
