package web

import (
	"encoding/hex"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
)

// DownloadPath returns the path of the link that downloads a file.
func DownloadPath(token string) string { return "/download/" + token }

// inertTypes are sent as what they are. Any other file is sent as bare bytes, so
// that no page of ours can be made to run it as a script or apply it as a style.
var inertTypes = []string{"application/pdf", "image/gif", "image/jpeg", "image/png", "image/webp", "text/csv", "text/markdown", "text/plain"}

var errNoCredential = fault.New(fault.Unauthenticated, "Send the credential that got this link, in the header Authorization: Bearer <token>.")

// followLink serves a program by its bearer token, and a person by their session.
func (h *Handler) followLink(c echo.Context) error {
	header := c.Request().Header
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = "" // such as a proxy's own password
	}
	if token == "" && (visitOf(c).user != nil || strings.Contains(header.Get("Accept"), "text/html")) {
		return h.requireUser(h.followLinkSignedIn)(c)
	}
	err := h.followLinkAsProgram(c, token)
	refusal, ok := fault.As(err)
	if !ok {
		return err
	}
	if refusal.Code == fault.Unauthenticated {
		c.Response().Header().Set("WWW-Authenticate", `Bearer realm="postern"`)
	}
	return c.JSON(statusOf(refusal), refusal)
}

func (h *Handler) followLinkAsProgram(c echo.Context, token string) error {
	if token == "" {
		return errNoCredential
	}
	p, err := h.Credentials.Authenticate(c.Request().Context(), strings.TrimSpace(token))
	if err != nil {
		return err
	}
	return h.redeem(c, p)
}

func (h *Handler) followLinkSignedIn(c echo.Context) error {
	var callers []access.Principal
	for _, membership := range visitOf(c).memberships {
		callers = append(callers, membership.Principal)
	}
	return h.redeem(c, callers...)
}

func (h *Handler) redeem(c echo.Context, callers ...access.Principal) error {
	file, err := h.Documents.Redeem(c.Request().Context(), c.Param("token"), callers...)
	if err != nil {
		return err
	}
	return sendFile(c, file)
}

func (h *Handler) downloadFile(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	file, err := h.Documents.Download(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	return sendFile(c, file)
}

// sendFile makes a browser save the file. One that showed it anyway would give it no script and no origin.
// The length is stated, so a download that is cut short is seen to have failed, and can be resumed.
func sendFile(c echo.Context, file document.Opened) error {
	header := c.Response().Header()
	header.Set("Content-Type", echo.MIMEOctetStream)
	if bare, _, _ := strings.Cut(file.File.Type, ";"); slices.Contains(inertTypes, bare) {
		header.Set("Content-Type", file.File.Type)
	}
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.File.Name}))
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	header.Set("ETag", `"`+hex.EncodeToString(file.File.SHA256)+`"`)
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, file.Content)
	return nil
}
