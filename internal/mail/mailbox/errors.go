package mailbox

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
)

// The codes of Gmail's refusals.
const (
	NotConfigured  fault.Code = "GMAIL_NOT_CONFIGURED"
	NotConnected   fault.Code = "GMAIL_NOT_CONNECTED"
	Reconnect      fault.Code = "GMAIL_RECONNECT_REQUIRED"
	QuotaExceeded  fault.Code = "GMAIL_QUOTA_EXCEEDED"
	Unavailable    fault.Code = "GMAIL_UNAVAILABLE"
	Blocked        fault.Code = "GMAIL_BLOCKED"
	OutcomeUnknown fault.Code = "GMAIL_OUTCOME_UNKNOWN"
)

var (
	// ErrNotConnected refuses a member who has no mailbox.
	ErrNotConnected = fault.New(NotConnected, "Gmail account not connected. Call gmail_connect first.").Then("gmail_connect")

	errNotConfigured = fault.New(NotConfigured, "This server is not set up for Gmail.").
				Then("Ask its operator to set POSTERN_GOOGLE_CLIENT_ID and POSTERN_GOOGLE_CLIENT_SECRET.")
)

// refusal says why a link in this state cannot be used.
func (s State) refusal(address string) *fault.Error {
	reason := "Google has ended Postern's access to %s, and what Postern kept of its mail is erased. Link it again."
	switch s {
	case ScopeMissing:
		reason = "Google's permission for %s does not cover Gmail. Link it again, and leave the Gmail box ticked."
	case Unreadable:
		reason = "The token for %s was sealed under a key that this server no longer has. Link it again."
	default:
	}
	return fault.New(Reconnect, reason, address).Then("gmail_connect")
}

// explainedError is a refusal for the caller, and the failure behind it for errors.Is.
type explainedError struct {
	refusal *fault.Error
	failure *backend.Error
}

func (e *explainedError) Error() string   { return e.refusal.Error() }
func (e *explainedError) Unwrap() []error { return []error{e.refusal, e.failure} }

// listers name the tool that gives the ids of each noun.
var listers = map[string]string{
	"message": "gmail_list_inbox", "thread": "gmail_list_inbox", "attachment": "gmail_get_thread", "draft": "gmail_list_drafts",
}

// explain puts a failure in Postern's own words. The noun is what the call was about.
func explain(failure *backend.Error, address, noun string, now time.Time) error {
	var refusal *fault.Error
	switch is := func(kind error) bool { return errors.Is(failure, kind) }; {
	case is(backend.ErrNotFound):
		refusal = fault.New(fault.NotFound, "There is no such %s.", noun).Then("%s", listers[noun])
	case is(backend.ErrInvalid):
		refusal = fault.New(fault.ValueInvalid, "Gmail refused the %s as invalid, and changed nothing.", noun).Then("Correct the arguments, or start again without a cursor.")
	case is(backend.ErrExists):
		refusal = fault.New(fault.Conflict, "The %s conflicts with another in Gmail.", noun).Then("Read it again, and repeat the call.")
	case is(backend.ErrTooLarge):
		refusal = fault.New(fault.TooLarge, "The message is larger than Gmail takes.").Expecting("at most 25 MB of files")
	case is(backend.ErrHistoryExpired):
		refusal = fault.New(fault.ValueInvalid, "Gmail no longer has the history since that id.").Then("Repeat the call without it.")
	case is(backend.ErrRateLimited):
		refusal = fault.New(QuotaExceeded, "Gmail's quota for %s is spent for now.", address).Then("Try again %s.", when(failure.RetryAt, now))
	case is(backend.ErrOutcomeUnknown):
		refusal = fault.New(OutcomeUnknown, "Gmail's answer was lost, so the change may or may not have been made.").Then("Check with gmail_list_drafts before repeating the call.")
	case is(backend.ErrRevoked):
		refusal = Revoked.refusal(address)
	case is(backend.ErrScopeMissing):
		refusal = ScopeMissing.refusal(address)
	case is(backend.ErrBlocked):
		refusal = fault.New(Blocked, "Google does not let this server use %s.", address).
			Then("Ask the account's Google Workspace admin, or this server's operator, whose log has the reason.")
	default:
		refusal = fault.New(Unavailable, "Gmail did not answer.").Then("Try again in a minute.")
	}
	return &explainedError{refusal: refusal, failure: failure}
}

func when(at, now time.Time) string {
	switch wait := at.Sub(now); {
	case wait <= 0:
		return "in a minute"
	case wait <= 2*time.Minute:
		return fmt.Sprintf("in %.0f s", math.Ceil(wait.Seconds()))
	default:
		return "after " + at.UTC().Format(time.RFC3339)
	}
}
