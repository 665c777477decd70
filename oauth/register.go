package oauth

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"
	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/base/secret"
)

const maxRedirects = 20

// clientMetadata is what is read of RFC 7591's fields, in a registration or a document.
// Logos and links are ignored: nothing vouches for them, so no page shows them.
type clientMetadata struct {
	ID            string   `json:"client_id"`
	Name          string   `json:"client_name,omitempty"`
	RedirectURIs  []string `json:"redirect_uris"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
}

// usesCodes overlooks other grants and response types, which real clients list beside ours.
func (m clientMetadata) usesCodes() bool {
	return (len(m.GrantTypes) == 0 || slices.Contains(m.GrantTypes, codeGrant)) &&
		(len(m.ResponseTypes) == 0 || slices.Contains(m.ResponseTypes, codeResponse))
}

// shownName is "" for a name that is not fit to show, which is no reason to turn a client away.
func (m clientMetadata) shownName() string {
	name, _ := label.Clean("client_name", m.Name)
	return name
}

type registration struct {
	clientMetadata

	IssuedAt        int64  `json:"client_id_issued_at"`
	Secret          string `json:"client_secret,omitempty"`
	SecretExpiresAt *int64 `json:"client_secret_expires_at,omitzero"`
}

// register is RFC 7591. The answer holds what was registered, which may differ from what was asked.
func (s *Server) register(c echo.Context) error {
	var asked clientMetadata
	if err := json.UnmarshalRead(c.Request().Body, &asked); err != nil {
		return badMetadata("The body must be a JSON object of at most %d KB, with the fields and types of RFC 7591.", maxBody>>10)
	}
	asked.AuthMethod = cmp.Or(asked.AuthMethod, basicAuth)
	if err := s.checkRegistration(asked); err != nil {
		return err
	}
	now := db.Now()
	made := registration{IssuedAt: now.Unix(), clientMetadata: clientMetadata{
		ID: clientPrefix.New(), Name: asked.shownName(), RedirectURIs: asked.RedirectURIs,
		GrantTypes: grantTypes, ResponseTypes: []string{codeResponse}, AuthMethod: asked.AuthMethod,
	}}
	row := client{ID: made.ID, Name: made.Name, RedirectURIs: made.RedirectURIs, ExpiresAt: now.Add(unusedClientLifetime)}
	if made.AuthMethod != noAuth {
		made.Secret, made.SecretExpiresAt = clientSecretPrefix.New(), new(int64) // 0 is never
		digest := secret.Hash(made.Secret)
		row.SecretHash = digest[:]
	}
	if err := s.config.DB.Unscoped(c.Request().Context(), func(tx *db.Tx) error { return tx.Create(&row).Error }); err != nil {
		return fmt.Errorf("register a client: %w", err)
	}
	return send(c, http.StatusCreated, made)
}

func (s *Server) checkRegistration(m clientMetadata) error {
	switch {
	case !m.usesCodes():
		return badMetadata("Only the authorization_code grant, with the response type code, is supported.")
	case !slices.Contains(authMethods, m.AuthMethod):
		return badMetadata("token_endpoint_auth_method must be one of %s.", strings.Join(authMethods, ", "))
	case len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirects:
		return badRedirect("redirect_uris must list from 1 to %d addresses.", maxRedirects)
	}
	for i, uri := range m.RedirectURIs {
		if err := s.checkRedirect(uri); err != nil {
			return badRedirect("Redirect URI %d %v.", i+1, err)
		}
	}
	return nil
}

func badMetadata(format string, args ...any) error {
	return &fosite.RFC6749Error{ErrorField: "invalid_client_metadata", CodeField: http.StatusBadRequest, DescriptionField: fmt.Sprintf(format, args...)}
}

func badRedirect(format string, args ...any) error {
	return &fosite.RFC6749Error{ErrorField: "invalid_redirect_uri", CodeField: http.StatusBadRequest, DescriptionField: fmt.Sprintf(format, args...)}
}
