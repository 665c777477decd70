package draft

import (
	"context"
	"errors"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// The statuses of a send, beside that of one that awaits approval.
const (
	StatusSent    = "sent"
	StatusUnknown = "outcome_unknown"
)

// Outcome is how far a send has come.
type Outcome struct {
	Status      string    `json:"status"`
	ApprovalURL string    `json:"approval_url,omitzero"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	MessageID   string    `json:"message_id,omitzero"`
	ThreadID    string    `json:"thread_id,omitzero"`
	SentAt      time.Time `json:"sent_at,omitzero"`
	Note        string    `json:"note,omitzero"`
}

func (f fate) outcome() Outcome {
	if f.State == sent {
		return Outcome{Status: StatusSent, MessageID: f.MessageID, ThreadID: f.ThreadID, SentAt: f.At.Truncate(time.Second)}
	}
	return Outcome{
		Status: StatusUnknown, ThreadID: f.ThreadID,
		Note: "Gmail's answer was lost, and Postern is finding out. Do not write the mail again. Repeat this call for the outcome: it never sends twice.",
	}
}

// Send sends a draft, or asks its member to if p must ask. Repeated, it tells the outcome.
// A revision, if given, must be the draft's.
func (s *Service) Send(ctx context.Context, p access.Principal, ref Ref, revision string) (outcome Outcome, err error) {
	err = s.inEach(ctx, p, access.GmailSend, ref, func(box *mailbox.Mailbox) error {
		return s.holding(ctx, box, ref.ID, func(ctx context.Context) (err error) {
			outcome, err = s.send(ctx, p, box, ref.ID, revision)
			return err
		})
	})
	return outcome, err
}

func (s *Service) send(ctx context.Context, p access.Principal, box *mailbox.Mailbox, draftID, revision string) (Outcome, error) {
	f, err := s.fateOf(ctx, box, draftID)
	if err != nil {
		return Outcome{}, err
	}
	if f.State == sending {
		// A call that came to learn an outcome never starts another send.
		if f, err = s.findOut(ctx, box, f); f.State == unsent && err == nil {
			return Outcome{}, fault.New(fault.Conflict, "%s", f.Failure).Then("gmail_send, to try again")
		}
		return f.outcome(), err
	}
	if f.State == sent {
		return f.outcome(), nil
	}
	if err := f.refusal(); err != nil {
		return Outcome{}, err
	}
	h, err := f.fetch(ctx, box, backend.Raw)
	if err != nil {
		return Outcome{}, err
	}
	if err := h.checkRevision(revision); err != nil {
		return Outcome{}, err
	}
	if countRecipients(h.content) == 0 {
		return Outcome{}, fault.New(fault.ValueInvalid, "The draft has no recipient.").Then("gmail_update_draft with to")
	}

	var asking bool
	var request approval.Request
	attempt := s.newFate(p, sending, h.Draft)
	err = s.record(ctx, box, func(tx *db.Tx) (err error) {
		if asking, err = approval.MustAsk(tx, p, approval.Send); err != nil {
			return err
		}
		if asking {
			request, err = s.ask(tx, p, box, h)
			return err
		}
		return intend(tx, box, attempt)
	})
	switch {
	case err != nil:
		return Outcome{}, err
	case !asking:
		return s.deliver(ctx, box, attempt, h)
	}
	awaiting := s.approvals.Awaiting(p, request)
	outcome := Outcome{Status: awaiting.Status, ApprovalURL: awaiting.URL, ExpiresAt: awaiting.ExpiresAt, Note: "Not sent. Give the member this link."}
	if f.Failure != "" {
		outcome.Note += " An earlier try failed: " + f.Failure
	}
	return outcome, nil
}

// intend records a send before Gmail hears of it, with the job that learns its outcome should this process not.
func intend(tx *db.Tx, box *mailbox.Mailbox, f fate) error {
	if err := f.begin(tx, box); err != nil {
		return err
	}
	return tx.Enqueue(OutcomeJob{Workspace: box.Workspace, Mailbox: box.ID, Draft: f.DraftID})
}

// deliver asks Gmail, once, to send h's very bytes in the place of whatever the draft holds by now.
func (s *Service) deliver(ctx context.Context, box *mailbox.Mailbox, f fate, h held) (Outcome, error) {
	message, err := box.SendDraft(ctx, h.ID, backend.Outgoing{Raw: h.Message.Raw, ThreadID: h.Message.ThreadID})
	switch refusal, refused := fault.As(err); {
	case err == nil:
		f.State, f.MessageID, f.ThreadID = sent, message.ID, message.ThreadID
	case errors.Is(err, backend.ErrOutcomeUnknown):
		f, _ = s.findOut(ctx, box, f) // the job looks again
		return f.outcome(), nil
	case refused:
		f.State, f.Failure = unsent, refusal.Message
	default:
		f.State, f.Failure = unsent, notSent
	}
	// An error would have the caller write a sent mail again. Its intent stands, so the job settles it, or logs why not.
	if err := s.settle(ctx, box, f); err != nil && f.State != sent {
		return Outcome{}, err
	}
	return f.outcome(), err
}

// settle records that f is sent, or unsent.
func (s *Service) settle(ctx context.Context, box *mailbox.Mailbox, f fate) error {
	return s.record(ctx, box, func(tx *db.Tx) error {
		if err := f.end(tx, box); err != nil {
			return err
		}
		if err := approval.Settle(tx, f.ApprovalID, f.Failure); err != nil || f.State != sent {
			return err
		}
		if err := approval.Void(tx, approval.Send, subjectOf(box, f.DraftID), "The draft has been sent."); err != nil {
			return err
		}
		if err := triage.Sent(tx, box.ID, f.DraftID); err != nil {
			return err
		}
		return audit.Append(tx, f.actor(box), changeOf("draft.send", box))
	})
}
