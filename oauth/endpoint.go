package oauth

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"
	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/ratelimit"
)

const (
	maxBody = 16 << 10
	// patience turns a database that has stopped answering into a 503, before hosted clients give up at 10 s.
	patience = 8 * time.Second
)

// endpoint limits a handler's rate, input and time, and answers its error as RFC 6749 5.2 does.
func (s *Server) endpoint(limiter *ratelimit.Limiter[netip.Prefix]) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			from, _ := netip.ParseAddr(c.RealIP()) // clients without an address share one allowance
			if wait := limiter.Take(ratelimit.Network(from), time.Now()); wait > 0 {
				return sendLater(c, http.StatusTooManyRequests, wait, "Too many requests have come from this address.")
			}
			ctx, cancel := context.WithTimeout(c.Request().Context(), patience)
			defer cancel()
			r := c.Request().WithContext(ctx)
			r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, maxBody)
			c.SetRequest(r)
			if err := next(c); err != nil {
				return s.sendError(c, err)
			}
			return nil
		}
	}
}

type errorBody struct {
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func (s *Server) sendError(c echo.Context, err error) error {
	r := c.Request()
	if refusal, ok := asRefusal(err); ok {
		if _, _, basic := r.BasicAuth(); basic && refusal.CodeField == http.StatusUnauthorized {
			c.Response().Header().Set(echo.HeaderWWWAuthenticate, `Basic realm="postern"`)
		}
		s.config.Log.InfoContext(r.Context(), "OAuth request refused", "route", c.Path(), "error", refusal.ErrorField)
		return send(c, refusal.CodeField, errorBody{refusal.ErrorField, describe(refusal)})
	}
	s.config.Log.ErrorContext(r.Context(), "OAuth request failed", "route", c.Path(), "error", err)
	if db.IsUnavailable(err) || r.Context().Err() != nil {
		return sendLater(c, http.StatusServiceUnavailable, 5, "The server cannot reach its database. Keep your tokens.")
	}
	return send(c, http.StatusInternalServerError, errorBody{fosite.ErrServerError.ErrorField, "The server failed. Keep your tokens."})
}

// asRefusal returns the error in err's chain that is the client's fault, if there is one.
func asRefusal(err error) (*fosite.RFC6749Error, bool) {
	refusal, ok := errors.AsType[*fosite.RFC6749Error](err)
	return refusal, ok && refusal.CodeField < http.StatusInternalServerError
}

// describe prefers the hint to fosite's list of all that a code can mean,
// and keeps to the characters that RFC 6749 allows there.
func describe(refusal *fosite.RFC6749Error) string {
	text := []byte(refusal.Reason())
	if len(text) == 0 {
		text = []byte(refusal.DescriptionField)
	}
	for i, c := range text {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			text[i] = '\''
		}
	}
	return string(text)
}

func sendLater(c echo.Context, status, seconds int, why string) error {
	c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(seconds))
	return send(c, status, errorBody{fosite.ErrTemporarilyUnavailable.ErrorField, why + " Try again in " + strconv.Itoa(seconds) + " s."})
}

func send(c echo.Context, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	c.Response().Header().Set("Pragma", "no-cache") // RFC 6749 5.1
	return c.JSONBlob(status, body)
}

// readForm returns the parameters in r's body. Those in its query are never read, since addresses get logged.
func readForm(r *http.Request) (url.Values, error) {
	if media, _, _ := mime.ParseMediaType(r.Header.Get(echo.HeaderContentType)); media != echo.MIMEApplicationForm {
		return nil, fosite.ErrInvalidRequest.WithHintf("Content-Type must be %s.", echo.MIMEApplicationForm)
	}
	if err := r.ParseForm(); err != nil {
		return nil, fosite.ErrInvalidRequest.WithHintf("The body must be a form of at most %d KB.", maxBody>>10)
	}
	return r.PostForm, checkRepeats(r.PostForm)
}

// checkRepeats is RFC 6749 3.1, with the exception that RFC 8707 makes.
func checkRepeats(form url.Values) error {
	for name, values := range form {
		if len(values) > 1 && name != "resource" {
			return fosite.ErrInvalidRequest.WithHint("A parameter is given more than once.")
		}
	}
	return nil
}
