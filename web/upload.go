package web

import (
	"io"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/views"
)

const (
	uploadTimeout     = 15 * time.Minute
	maxFormTokenBytes = 128
)

// upload registers a POST route for a views.UploadForm of up to limit bytes. The handler
// streams the parts that follow the form's token, and checks their text itself.
// Reading past the limit gives an *http.MaxBytesError, which it may return as it is.
func (h *Handler) upload(g *echo.Group, path string, limit int64, handle func(echo.Context, *multipart.Reader) error) {
	route := g.POST(path, func(c echo.Context) error {
		r := c.Request()
		if r.ContentLength > limit {
			return &http.MaxBytesError{Limit: limit}
		}
		r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, limit)
		// Where the deadline cannot be moved, the server's own still holds.
		_ = http.NewResponseController(c.Response().Writer).SetReadDeadline(time.Now().Add(uploadTimeout))

		parts, token := openUpload(r)
		if err := h.checkFormToken(c, token); err != nil {
			return err
		}
		return handle(c, parts)
	})
	h.uploads[route.Path] = true
}

// openUpload reads the first part. The token is empty unless that part is one.
func openUpload(r *http.Request) (parts *multipart.Reader, token string) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, ""
	}
	first, err := parts.NextPart()
	if err != nil || first.FormName() != views.FormTokenField {
		return nil, ""
	}
	content, _ := io.ReadAll(io.LimitReader(first, maxFormTokenBytes)) // a token cut short does not match
	return parts, string(content)
}
