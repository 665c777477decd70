package draft

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// The codes that tell why a draft can no longer be read or changed.
const (
	CodeSent      fault.Code = "DRAFT_SENT"
	CodeDiscarded fault.Code = "DRAFT_DISCARDED"
	CodeSending   fault.Code = "DRAFT_SENDING"
)

// state is how far a send or a discard has come. The values are stored.
type state string

const (
	sending    state = "sending"
	sent       state = "sent"
	unsent     state = "unsent"
	discarding state = "discarding"
	discarded  state = "discarded"
)

// fate is the latest send or discard of a draft. Its State is empty if there was none.
type fate struct {
	DraftID, ThreadID, MessageID       string
	State                              state
	HistoryID                          uint64
	Failure                            string
	MemberID, CredentialID, ApprovalID uuid.UUID
	At                                 time.Time
}

func (s *Service) newFate(p access.Principal, to state, d backend.Draft) fate {
	return fate{
		DraftID: d.ID, ThreadID: d.Message.ThreadID, State: to, HistoryID: d.Message.HistoryID,
		MemberID: p.Member.ID, CredentialID: p.CredentialID(), At: s.now(),
	}
}

const fateColumns = `state, thread_id, history_id, message_id, failure, member_id, credential_id, approval_id, at`

func (s *Service) fateOf(ctx context.Context, box *mailbox.Mailbox, draftID string) (fate, error) {
	f := fate{DraftID: draftID}
	if inbox.CheckID("draft", draftID) != nil {
		return f, errNoDraft
	}
	err := s.db.TenantBatch(ctx, box.Workspace, func(batch *pgx.Batch) {
		batch.Queue(`SELECT `+fateColumns+` FROM draft_fates WHERE mailbox_id = $1 AND draft_id = $2`, box.ID, draftID).QueryRow(func(row pgx.Row) error {
			return row.Scan(&f.State, &f.ThreadID, &f.HistoryID, &f.MessageID, &f.Failure, &f.MemberID, &f.CredentialID, &f.ApprovalID, &f.At)
		})
	})
	if err != nil && !db.IsNoRows(err) {
		return f, fmt.Errorf("read what became of a draft: %w", err)
	}
	return f, nil
}

// begin records the intent. It fails if the mailbox has been disconnected meanwhile.
func (f fate) begin(tx *db.Tx, box *mailbox.Mailbox) error {
	return tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO draft_fates (workspace_id, mailbox_id, draft_id, `+fateColumns+`) VALUES ($1, $2, $3, $4, $5, $6, '', '', $7, $8, $9, $10)
			ON CONFLICT (workspace_id, mailbox_id, draft_id) DO UPDATE SET (`+fateColumns+`) = ($4, $5, $6, '', '', $7, $8, $9, $10)`,
			box.Workspace, box.ID, f.DraftID, string(f.State), f.ThreadID, f.HistoryID, f.MemberID, f.CredentialID, f.ApprovalID, f.At)
	})
}

// end records the outcome.
func (f fate) end(tx *db.Tx, box *mailbox.Mailbox) error {
	return tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`UPDATE draft_fates SET (state, thread_id, message_id, failure) = ($3, $4, $5, $6) WHERE mailbox_id = $1 AND draft_id = $2`,
			box.ID, f.DraftID, string(f.State), f.ThreadID, f.MessageID, f.Failure)
	})
}

// actor stands in the audit log for whoever began f.
func (f fate) actor(box *mailbox.Mailbox) access.Principal {
	return access.Principal{
		Workspace: access.Workspace{ID: box.Workspace}, Member: access.Member{ID: f.MemberID}, Credential: &access.Credential{ID: f.CredentialID},
	}
}

var errDiscarded = fault.New(CodeDiscarded, "This draft was discarded, and not sent.").Then("gmail_compose or gmail_reply_to_thread, for a new one")

// refusal is the answer to a call that needs the draft still to be one.
func (f fate) refusal() error {
	switch f.State {
	case sent:
		return fault.New(CodeSent, "This draft was sent at %s, as message %s. Do not write it again.", f.At.Format(time.RFC3339), f.MessageID).
			Then(`gmail_get_thread {"thread_id":%q}`, f.ThreadID)
	case sending:
		return fault.New(CodeSending, "This draft is being sent, and the outcome is not known yet. Do not write it again.").
			Then(`gmail_send {"draft_id":%q}, which tells the outcome and never sends twice`, f.DraftID)
	case discarded:
		return errDiscarded
	default:
		return nil
	}
}

func (f fate) fetch(ctx context.Context, box *mailbox.Mailbox, format backend.Format) (held, error) {
	d, err := box.GetDraft(ctx, f.DraftID, format)
	if errors.Is(err, backend.ErrNotFound) && f.State == discarding {
		err = errDiscarded
	}
	return held{Draft: d, content: rawmail.Parse(d.Message.Raw)}, err
}
