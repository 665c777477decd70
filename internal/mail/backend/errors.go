package backend

import (
	"errors"
	"time"
)

// The kinds of failure, for errors.Is.
var (
	ErrNotFound       = errors.New("no such item") // also for an id that is malformed
	ErrInvalid        = errors.New("the request was refused as invalid")
	ErrExists         = errors.New("the name is taken")
	ErrTooLarge       = errors.New("the message is too large")
	ErrHistoryExpired = errors.New("the history id has expired")
	ErrRateLimited    = errors.New("the mailbox's quota is spent")
	ErrUnavailable    = errors.New("the provider did not answer")
	ErrOutcomeUnknown = errors.New("the change may or may not have been made")
	ErrRevoked        = errors.New("the grant has ended")
	ErrScopeMissing   = errors.New("the grant does not cover mail")
	ErrBlocked        = errors.New("an administrator or the operator must act")
)

// Error is a failure of one kind. Its text is for the log, never for a caller.
type Error struct {
	Kind error
	// Detail is the provider's status and reason. It holds no content and no token.
	Detail string
	// RetryAt is when the provider said to come back, if it did.
	RetryAt time.Time
}

func (e *Error) Error() string { return e.Kind.Error() + ": " + e.Detail }

func (e *Error) Unwrap() error { return e.Kind }
