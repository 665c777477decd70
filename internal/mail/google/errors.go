package google

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/googleapi"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// unanswered leaves out the URL, which may hold a search.
func unanswered(kind, err error) *backend.Error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return &backend.Error{Kind: kind, Detail: err.Error()}
}

// refused keeps Gmail's status and reason, but not its message, which may name the project or quote mail.
func refused(e *googleapi.Error) *backend.Error {
	var reason string
	if len(e.Errors) > 0 {
		reason = e.Errors[0].Reason
	}
	return &backend.Error{Kind: kindOf(e, reason), Detail: strings.TrimSpace(fmt.Sprintf("%d %s", e.Code, reason)), RetryAt: retryAt(e)}
}

func kindOf(e *googleapi.Error, reason string) error {
	switch e.Code {
	case http.StatusBadRequest:
		switch {
		case malformedID.MatchString(e.Message):
			return backend.ErrNotFound
		case strings.Contains(e.Message, "Mail service not enabled"):
			return backend.ErrBlocked
		}
		return backend.ErrInvalid
	case http.StatusForbidden:
		switch {
		case reason == "rateLimitExceeded" || reason == "userRateLimitExceeded":
			return backend.ErrRateLimited
		case strings.Contains(e.Body, "ACCESS_TOKEN_SCOPE_INSUFFICIENT") || reason == "insufficientPermissions":
			return backend.ErrScopeMissing
		}
		return backend.ErrBlocked
	case http.StatusNotFound:
		return backend.ErrNotFound
	case http.StatusConflict:
		return backend.ErrExists
	case http.StatusRequestEntityTooLarge:
		return backend.ErrTooLarge
	case http.StatusTooManyRequests:
		return backend.ErrRateLimited
	}
	return backend.ErrUnavailable
}

var (
	malformedID = regexp.MustCompile(`(?i)^invalid (id value|draft|attachment token)`)
	retryAfter  = regexp.MustCompile(`Retry after (\d{4}-[\d-]+T[\d:.]+Z)`)
)

func retryAt(e *googleapi.Error) time.Time {
	if seconds, err := strconv.Atoi(e.Header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if match := retryAfter.FindStringSubmatch(e.Message); match != nil {
		at, _ := time.Parse(time.RFC3339, match[1])
		return at
	}
	return time.Time{}
}
