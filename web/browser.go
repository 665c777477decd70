package web

import (
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/views"
)

// maxFormBytes limits the body of every route but an upload.
const maxFormBytes = 1 << 20

const (
	openerPolicy = "Cross-Origin-Opener-Policy"
	ownFormsOnly = "form-action 'self'; "
)

var pageHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		ownFormsOnly + "base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control": "no-store",
	// Set-up, reset and invitation links hold tokens. Unlike no-referrer, this keeps Origin on our own forms.
	"Referrer-Policy":              "same-origin",
	openerPolicy:                   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Permissions-Policy":           "camera=(), microphone=(), geolocation=()",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"X-Robots-Tag":                 "noindex",
}

var errNotText = fault.New(fault.ValueInvalid, "The request holds characters that are not text.")

// browser is the first middleware of every page. Behind it, a POST has come from one
// of our own forms, and the address and the form hold only text that Postgres accepts.
func (h *Handler) browser(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h.beginVisit(c)
		r := c.Request()
		if err := h.origins.Check(r); err != nil {
			return errForged
		}
		if !isText(r.URL.Path) || !allText(c.QueryParams()) {
			return errNotText
		}
		if r.Method != http.MethodGet && !h.uploads[c.Path()] {
			if err := h.readForm(c); err != nil {
				return err
			}
		}
		openToClient(c)
		return next(c)
	}
}

func (h *Handler) beginVisit(c echo.Context) {
	c.Set(visitKey, &visit{})
	header := c.Response().Header()
	for name, value := range pageHeaders {
		header.Set(name, value)
	}
	if h.isHTTPS() {
		header.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func (h *Handler) readForm(c echo.Context) error {
	r := c.Request()
	r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		return unreadable(err)
	}
	if !allText(r.PostForm) {
		return errNotText
	}
	return h.checkFormToken(c, r.PostForm.Get(views.FormTokenField))
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func allText(values url.Values) bool {
	for name, list := range values {
		if !isText(name) || !isText(strings.Join(list, " ")) {
			return false
		}
	}
	return true
}
