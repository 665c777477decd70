package triage

import (
	"context"
	"slices"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Outcome says which threads of a batch were dealt with, and why the others were not.
type Outcome struct {
	ThreadIDs []string  `json:"thread_ids"`
	Errors    []Refusal `json:"errors"`
}

// Refusal is that of one member of a batch.
type Refusal struct {
	Index    int        `json:"index"`
	ThreadID string     `json:"thread_id"`
	Message  string     `json:"error"`
	Code     fault.Code `json:"code"`
	Next     string     `json:"next,omitzero"`
}

var errElsewhere = fault.New(fault.NotFound, "There is no such thread.").Then("inbox_search")

// inTheirMailboxes lets each thread of a batch find its own mailbox, and returns an error for each.
// Try gets the positions in ids of those not yet found, and returns an error for each of them.
// Before, if it is not nil, holds the errors of an earlier attempt, whose successes stand.
func (s *Service) inTheirMailboxes(ctx context.Context, p access.Principal, account string, ids []string, before []error,
	try func(*mailbox.Mailbox, []int) ([]error, error),
) ([]error, error) {
	errs := make([]error, len(ids))
	var pending []int
	for i, id := range ids {
		if errs[i] = inbox.CheckID("thread", id); errs[i] == nil && (before == nil || before[i] != nil) {
			pending, errs[i] = append(pending, i), errElsewhere
		}
	}
	asked := false
	_, err := mailbox.Find(ctx, s.mailboxes, p, access.GmailWrite, account, func(box *mailbox.Mailbox) (none struct{}, _ error) {
		if asked = true; len(pending) == 0 {
			return none, nil
		}
		here, err := try(box, pending)
		if err != nil {
			return none, err
		}
		for n, i := range pending {
			if fault.CodeOf(here[n]) != fault.NotFound { // a mailbox that could not be asked says more than one that lacks it
				errs[i] = here[n]
			}
		}
		if pending = slices.DeleteFunc(pending, func(i int) bool { return errs[i] == nil }); len(pending) > 0 {
			return none, errElsewhere
		}
		return none, nil
	})
	if !asked {
		return nil, err
	}
	for _, i := range pending {
		if fault.CodeOf(errs[i]) == fault.NotFound {
			errs[i] = err
		}
	}
	return errs, nil
}

// outcomeOf reports each refusal in its place. Any other error is the whole call's.
func outcomeOf(ctx context.Context, ids []string, errs []error) (outcome Outcome, _ error) {
	const longestID = 64
	for i, err := range errs {
		if refusal, ok := fault.As(err); ok {
			audit.RefusedMember(ctx, refusal.Code)
			outcome.Errors = append(outcome.Errors, Refusal{i, ids[i][:min(len(ids[i]), longestID)], refusal.Message, refusal.Code, refusal.Next})
		} else if err != nil {
			return outcome, err
		} else if !slices.Contains(outcome.ThreadIDs, ids[i]) {
			outcome.ThreadIDs = append(outcome.ThreadIDs, ids[i])
		}
	}
	return outcome, nil
}

func pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for n, i := range positions {
		picked[n] = items[i]
	}
	return picked
}
