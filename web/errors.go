package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/views"
)

// errNoPage is the one answer for whatever is missing or hidden, so that the two look alike.
var errNoPage = fault.New(fault.NotFound, "There is nothing at this address, or you do not have access to it.")

var errorTitles = map[int]string{
	http.StatusUnauthorized:          "Sign in first",
	http.StatusForbidden:             "Not allowed",
	http.StatusNotFound:              "Not found",
	http.StatusRequestEntityTooLarge: "Too large",
	http.StatusTooManyRequests:       "Too many attempts",
	http.StatusInternalServerError:   "Something went wrong",
	http.StatusServiceUnavailable:    "Briefly unavailable",
}

// statusOf returns the status of a page that shows a refusal.
func statusOf(refusal *fault.Error) int {
	switch refusal.Code {
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.AccessDenied:
		return http.StatusForbidden
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Conflict, fault.Duplicate, fault.StaleVersion:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.Throttled:
		return http.StatusTooManyRequests
	default:
		return http.StatusUnprocessableEntity
	}
}

// unreadable is the error for a body that could not be read or parsed.
func unreadable(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return err
	}
	return fault.New(fault.ValueInvalid, "The form did not arrive whole. Go back and send it again.")
}

// explain returns what a person may be told of err.
func explain(err error) (status int, message string) {
	if refusal, ok := fault.As(err); ok {
		return statusOf(refusal), refusal.Error()
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("This form takes at most %d MB.", tooLarge.Limit>>20)
	}
	switch {
	case errors.Is(err, echo.ErrNotFound):
		return explain(errNoPage)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		return http.StatusMethodNotAllowed, "This address cannot be opened that way."
	case db.IsUnavailable(err):
		return http.StatusServiceUnavailable, "Postern cannot reach its database. Try again in a moment."
	default:
		return http.StatusInternalServerError, "The fault is on our side, and has been logged. Try again in a moment."
	}
}

// errorHandler answers a person's failed request with a page, and passes a program's on to other.
func (h *Handler) errorHandler(other echo.HTTPErrorHandler) echo.HTTPErrorHandler {
	return func(err error, c echo.Context) {
		if visitOf(c) == nil {
			if !isStrayBrowser(c.Request(), err) {
				other(err, c)
				return
			}
			h.beginVisit(c)
		}
		h.showError(c, err)
	}
}

// isStrayBrowser reports whether a browser asked for an address that no route serves.
func isStrayBrowser(r *http.Request, err error) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return (errors.Is(err, echo.ErrNotFound) || errors.Is(err, echo.ErrMethodNotAllowed)) &&
		strings.Contains(r.Header.Get("Accept"), "text/html") && first != "mcp" && first != ".well-known"
}

func (h *Handler) showError(c echo.Context, err error) {
	ctx := c.Request().Context()
	status, message := explain(err)
	if status >= http.StatusInternalServerError {
		// The route's pattern, because its path may hold a token.
		h.Log.ErrorContext(ctx, "page failed", "route", c.Path(), "error", err)
	}
	if c.Response().Committed {
		// Breaking the connection is the only way left to say that a download is not whole.
		panic(http.ErrAbortHandler)
	}
	c.Response().Header().Del("Content-Disposition")
	if status == http.StatusServiceUnavailable {
		c.Response().Header().Set("Retry-After", "5")
	}
	title, ok := errorTitles[status]
	if !ok {
		title = "That did not work"
	}
	if h.render(c, status, views.ErrorPage(title, message)) != nil {
		_ = c.String(status, message) // the client may be gone, and then there is nobody to tell
	}
}
