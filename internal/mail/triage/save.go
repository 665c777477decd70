package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Judgment is an opinion of one thread.
type Judgment struct {
	Opinion

	ThreadID string
	// LastMessageID is the newest message that the assistant saw. Left out, it is the newest when Postern last read the thread.
	LastMessageID string
}

// Saved says which judgments went into the ledger.
type Saved struct {
	Count int `json:"saved"`

	Outcome

	Note string `json:"note,omitzero"`
}

type judged struct {
	mailbox uuid.UUID
	verdict
}

var errNotItsMessage = fault.New(fault.ValueInvalid, "last_message_id is not a message of this thread.").Then("Take it from inbox_search or gmail_get_thread.")

// Save puts judgments in the ledger, each in place of any before it. A thread that was just listed or read costs no quota.
func (s *Service) Save(ctx context.Context, p access.Principal, account string, judgments []Judgment) (Saved, error) {
	ids := make([]string, len(judgments))
	for i, j := range judgments {
		ids[i] = j.ThreadID
	}
	// Every mailbox's cache is tried before Gmail, where a look in the wrong one costs as much as a find.
	saving := saving{Service: s, judgments: judgments}
	errs, err := s.inTheirMailboxes(ctx, p, account, ids, nil, func(box *mailbox.Mailbox, pending []int) ([]error, error) {
		return saving.asLastRead(ctx, box, pending, pick(ids, pending))
	})
	if err == nil && len(saving.rows) < len(ids) {
		errs, err = s.inTheirMailboxes(ctx, p, account, ids, errs, func(box *mailbox.Mailbox, pending []int) ([]error, error) {
			return saving.asNow(ctx, box, pending)
		})
	}
	if err != nil {
		return Saved{}, err
	}
	outcome, err := outcomeOf(ctx, ids, errs)
	if err == nil && len(saving.rows) > 0 {
		err = s.store(ctx, p, saving.rows, len(outcome.ThreadIDs))
	}
	saved := Saved{Count: len(outcome.ThreadIDs), Outcome: outcome}
	if slices.ContainsFunc(judgments, func(j Judgment) bool { return j.Importance < 0 || j.Importance > 1 }) {
		saved.Note = "importance runs from 0 to 1, unlike importance_prior. It was saved as given, so it sorts apart from the verdicts on that scale."
	}
	return saved, err
}

// saving gathers the verdicts of one call.
type saving struct {
	*Service

	judgments []Judgment
	rows      []judged
}

func (s *saving) asLastRead(ctx context.Context, box *mailbox.Mailbox, pending []int, ids []string) ([]error, error) {
	cached, err := s.inbox.AsLastRead(ctx, box, ids)
	if err != nil {
		return nil, err
	}
	threads := make([]inbox.Got[inbox.Outline], len(pending))
	for n, i := range pending {
		if threads[n].Value = cached[ids[n]]; len(s.judgments[i].saw(threads[n].Value)) == 0 {
			threads[n].Err = errElsewhere
		}
	}
	return s.add(ctx, box, pending, threads)
}

func (s *saving) asNow(ctx context.Context, box *mailbox.Mailbox, pending []int) ([]error, error) {
	named := make([]backend.Thread, len(pending))
	for n, i := range pending {
		named[n].ID = s.judgments[i].ThreadID
	}
	threads, err := s.inbox.Outlines(ctx, box, named)
	if err != nil {
		return nil, err
	}
	return s.add(ctx, box, pending, threads)
}

func (s *saving) add(ctx context.Context, box *mailbox.Mailbox, pending []int, threads []inbox.Got[inbox.Outline]) ([]error, error) {
	identities, err := box.Identities(ctx)
	if err != nil {
		return nil, err
	}
	o, errs := owner{identities: identities, now: s.now()}, make([]error, len(threads))
	for n, thread := range threads {
		var v verdict
		if errs[n] = thread.Err; errs[n] == nil {
			v, errs[n] = o.judge(s.judgments[pending[n]], thread.Value)
		}
		if errs[n] == nil {
			s.rows = append(s.rows, judged{box.ID, v})
		}
	}
	return errs, nil
}

// saw returns the part of a thread that j is about: none, if j names a message that is not in it.
func (j Judgment) saw(thread inbox.Outline) []inbox.Entry {
	if j.LastMessageID != "" {
		thread.Entries = thread.Entries[:slices.IndexFunc(thread.Entries, func(e inbox.Entry) bool { return e.ID == j.LastMessageID })+1]
	}
	return conversation(thread)
}

func (o owner) judge(j Judgment, thread inbox.Outline) (verdict, error) {
	messages := j.saw(thread)
	switch {
	case len(conversation(thread)) == 0:
		return verdict{}, errOnlyADraft
	case len(messages) == 0:
		return verdict{}, errNotItsMessage
	}
	v := verdict{Heading: o.heading(messages), Opinion: j.Opinion, At: o.now.Truncate(time.Second), inInbox: anyHas(thread.Entries, backend.LabelInbox)}
	for _, e := range messages {
		v.Seen = append(v.Seen, e.ID)
	}
	return v, nil
}

// What was done about a thread stands, unless the new verdict is on newer mail.
const storeVerdict = `
INSERT INTO mail_verdicts AS old (workspace_id, mailbox_id, thread_id, last_message_id, in_inbox, sealed, expires_at)
SELECT workspace_id, id, $2, $3, $4, $5, $6 FROM mailboxes WHERE id = $1 FOR KEY SHARE
ON CONFLICT (workspace_id, mailbox_id, thread_id) DO UPDATE SET
    last_message_id = excluded.last_message_id, in_inbox = excluded.in_inbox, sealed = excluded.sealed, expires_at = excluded.expires_at,
    archived = old.archived AND (old.last_message_id = excluded.last_message_id OR NOT excluded.in_inbox),
    done     = old.done AND old.last_message_id = excluded.last_message_id,
    replied  = old.replied AND old.last_message_id = excluded.last_message_id`

func (s *Service) store(ctx context.Context, p access.Principal, rows []judged, count int) error {
	slices.SortStableFunc(rows, func(a, b judged) int { return strings.Compare(a.ThreadID, b.ThreadID) }) // so that two writers cannot deadlock
	change, sealed := audit.Change{Action: "ledger.save", Details: threadCount(count)}, make([][]byte, len(rows))
	for i, row := range rows {
		plain, err := json.Marshal(row.verdict, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return fmt.Errorf("encode a verdict: %w", err)
		}
		sealed[i] = s.secret.Seal(verdictPurpose, sealedUnder(row.mailbox, row.ThreadID), plain)
		if ref := mailbox.Ref(row.mailbox); !slices.Contains(change.Targets, ref) {
			change.Targets = append(change.Targets, ref)
		}
	}
	stillLinked := func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() == 0 {
			return mailbox.ErrNotConnected
		}
		return nil
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := tx.Batch(func(batch *pgx.Batch) {
			for i, row := range rows {
				batch.Queue(storeVerdict, row.mailbox, row.ThreadID, row.LastMessageID, row.inInbox, sealed[i], db.Now().Add(inbox.Retention)).Exec(stillLinked)
			}
		}); err != nil {
			return fmt.Errorf("write the ledger: %w", err)
		}
		return audit.Append(tx, p, change)
	})
}
