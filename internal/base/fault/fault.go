// Package fault is the one error type that Postern shows to people and models.
// Any other error is a failure on our side, and its text stays in the log.
package fault

import (
	"errors"
	"fmt"
)

// Code names a kind of refusal. Clients branch on it, so the values are stable.
type Code string

// The codes of every refusal.
const (
	AccessDenied     Code = "ACCESS_DENIED"
	Conflict         Code = "CONFLICT"
	Duplicate        Code = "DUPLICATE"
	FilterInvalid    Code = "FILTER_INVALID"
	Immutable        Code = "SCHEMA_SYSTEM_ENTITY_IMMUTABLE"
	NotFound         Code = "NOT_FOUND"
	PassageAmbiguous Code = "PASSAGE_AMBIGUOUS"
	PassageNotFound  Code = "PASSAGE_NOT_FOUND"
	ReferenceInvalid Code = "REFERENCE_INVALID"
	StaleVersion     Code = "SCHEMA_CONFLICT"
	StorageFull      Code = "STORAGE_FULL"
	Throttled        Code = "THROTTLED"
	TooLarge         Code = "TOO_LARGE"
	Unauthenticated  Code = "UNAUTHENTICATED"
	ValueInvalid     Code = "VALUE_INVALID"
	WrongKind        Code = "WRONG_KIND"
)

// Error is a refusal that its reader can act on.
type Error struct {
	// Message says what is wrong, in a sentence or two.
	Message string `json:"error"`
	Code    Code   `json:"code,omitempty"`
	// Expected shows the accepted form, with an example.
	Expected string `json:"expected,omitempty"`
	// Next names the call to make instead.
	Next string `json:"next,omitempty"`
	// Field names the input at fault, so that a form can show the message beside it.
	Field string `json:"-"`
}

// New returns a refusal with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Expected == "" {
		return e.Message
	}
	return e.Message + " Expected: " + e.Expected
}

// Expecting returns a copy of e that shows the accepted form.
func (e *Error) Expecting(format string, args ...any) *Error {
	c := *e
	c.Expected = fmt.Sprintf(format, args...)
	return &c
}

// Then returns a copy of e that names the call to make instead.
func (e *Error) Then(format string, args ...any) *Error {
	c := *e
	c.Next = fmt.Sprintf(format, args...)
	return &c
}

// On returns a copy of e that blames one input field.
func (e *Error) On(field string) *Error {
	c := *e
	c.Field = field
	return &c
}

// As returns the refusal in err's chain, if there is one.
func As(err error) (*Error, bool) {
	return errors.AsType[*Error](err)
}

// CodeOf returns the code of the refusal in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := As(err); ok {
		return e.Code
	}
	return ""
}
