package gmailsim

import (
	"fmt"
	"net/http"
)

// Error is a refusal in Google's form.
type Error struct {
	Status          int
	Reason, Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d %s: %s", e.Status, e.Reason, e.Message) }

// The refusals that Google documents, for a [Fault]. Some name the Cloud project or a Google URL,
// as the real ones do.
//
//nolint:errname // They are answers to choose from, not errors to compare with.
var (
	NotFound          = &Error{http.StatusNotFound, "notFound", "Requested entity was not found."}
	Unauthorized      = &Error{http.StatusUnauthorized, "authError", "Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie or other valid authentication credential. See https://developers.google.com/identity/sign-in/web/devconsole-project."}
	InsufficientScope = &Error{http.StatusForbidden, "insufficientPermissions", "Request had insufficient authentication scopes."}
	RateLimited       = &Error{http.StatusForbidden, "userRateLimitExceeded", "User Rate Limit Exceeded"}
	QuotaExceeded     = &Error{http.StatusForbidden, "rateLimitExceeded", "Quota exceeded for quota metric 'Total Query Cost' and limit 'Units per minute per user' of service 'gmail.googleapis.com' for consumer 'project_number:" + projectNumber + "'."}
	DailyLimit        = &Error{http.StatusForbidden, "dailyLimitExceeded", "Daily Limit Exceeded"}
	DomainPolicy      = &Error{http.StatusForbidden, "domainPolicy", "The domain administrators have disabled Gmail apps."}
	TooManyConcurrent = &Error{http.StatusTooManyRequests, "rateLimitExceeded", "Too many concurrent requests for user."}
	// SendingLimit's {retry} becomes the time three hours on. No Retry-After header repeats it.
	SendingLimit = &Error{http.StatusTooManyRequests, "rateLimitExceeded", "User-rate limit exceeded.  Retry after {retry} (Mail sending)"}
	BackendError = &Error{http.StatusInternalServerError, "backendError", "Backend Error"}
	Unavailable  = &Error{http.StatusServiceUnavailable, "backendError", "The service is currently unavailable."}
)

func invalid(format string, args ...any) *Error {
	return &Error{http.StatusBadRequest, "invalidArgument", fmt.Sprintf(format, args...)}
}

func forbidden(message string) *Error { return &Error{http.StatusForbidden, "forbidden", message} }

var statusNames = map[int]string{
	http.StatusBadRequest: "INVALID_ARGUMENT", http.StatusUnauthorized: "UNAUTHENTICATED", http.StatusForbidden: "PERMISSION_DENIED",
	http.StatusNotFound: "NOT_FOUND", http.StatusConflict: "ABORTED", http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
	http.StatusInternalServerError: "INTERNAL", http.StatusServiceUnavailable: "UNAVAILABLE",
}

type errorReply struct {
	Error errorBody `json:"error"`
}

type errorBody struct {
	Code    int           `json:"code"`
	Message string        `json:"message"`
	Errors  []errorDetail `json:"errors"`
	Status  string        `json:"status,omitempty"`
	Details []errorDetail `json:"details,omitempty"`
}

type errorDetail struct {
	Type    string `json:"@type,omitempty"`
	Message string `json:"message,omitempty"`
	Domain  string `json:"domain"`
	Reason  string `json:"reason"`
}

func (e *Error) reply(message string) errorReply {
	body := errorBody{Code: e.Status, Message: message, Status: statusNames[e.Status], Errors: []errorDetail{{Message: message, Domain: "global", Reason: e.Reason}}}
	if e.Reason == InsufficientScope.Reason {
		body.Details = []errorDetail{{Type: "type.googleapis.com/google.rpc.ErrorInfo", Domain: "googleapis.com", Reason: "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}}
	}
	return errorReply{body}
}
