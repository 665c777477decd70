package web

import (
	"bytes"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
	"github.com/postern-mcp/postern/web/webtest"
)

// serveRoutes serves routes of the test's own behind the real middleware, with no database.
func serveRoutes(t *testing.T, register func(*Handler, *echo.Group)) *webtest.Browser {
	t.Helper()
	e := echo.New()
	h := &Handler{URL: &url.URL{Scheme: "http", Host: "127.0.0.1"}, Log: slog.New(slog.DiscardHandler), Accounts: account.New(nil, account.Config{})}
	if err := h.Mount(e); err != nil {
		t.Fatal(err)
	}
	register(h, e.Group("/test", h.browser))
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	return webtest.NewBrowser(t, server.URL)
}

func TestUploadHasItsOwnLimit(t *testing.T) {
	t.Parallel()
	const limit = 3 * maxFormBytes
	b := serveRoutes(t, func(h *Handler, g *echo.Group) {
		g.GET("/token", func(c echo.Context) error { return c.String(http.StatusOK, h.formToken(c)) })
		h.upload(g, "/file", limit, func(c echo.Context, parts *multipart.Reader) error {
			part, err := parts.NextPart()
			if err != nil {
				return err
			}
			size, err := io.Copy(io.Discard, part)
			if err != nil {
				return err
			}
			return c.String(http.StatusOK, strconv.FormatInt(size, 10))
		})
	})
	token := b.Get("/test/token").Body

	for _, tc := range []struct {
		name, token  string
		size         int
		statesLength bool
		status       int
		text         string
	}{
		{"more than a form", token, 2 * maxFormBytes, true, http.StatusOK, strconv.Itoa(2 * maxFormBytes)},
		{"past the limit", token, limit, true, http.StatusRequestEntityTooLarge, "at most 3 MB"},
		{"past the limit, unannounced", token, limit, false, http.StatusRequestEntityTooLarge, "at most 3 MB"},
		{"a wrong token", "guess", 1, true, http.StatusForbidden, "came from another site"},
	} {
		var body bytes.Buffer
		parts := multipart.NewWriter(&body)
		_ = parts.WriteField(views.FormTokenField, tc.token)
		_ = parts.WriteField("file", string(make([]byte, tc.size)))
		_ = parts.Close()
		request := b.NewRequest(http.MethodPost, "/test/file", parts.FormDataContentType(), &body)
		if !tc.statesLength {
			request.ContentLength = -1
		}
		t.Log(tc.name)
		b.Do(request).Expect(tc.status, tc.text)
	}
}

func TestADownloadThatFailsDoesNotPassForWhole(t *testing.T) {
	t.Parallel()
	b := serveRoutes(t, func(_ *Handler, g *echo.Group) {
		g.GET("/download", func(c echo.Context) error {
			_ = c.String(http.StatusOK, "the first half")
			c.Response().Flush()
			return io.ErrClosedPipe
		})
	})
	response, err := b.Client.Do(b.NewRequest(http.MethodGet, "/test/download", "", nil))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("read %q without an error", body)
	}
}
