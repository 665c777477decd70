package oauth

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
	resourceMetadataPath = "/.well-known/oauth-protected-resource"

	// offlineAccess changes nothing: every client gets a refresh token.
	offlineAccess access.Scope = "offline_access"
)

// advertisedScopes leaves out the other toolsets, though a client may name them.
// Clients ask for all that is advertised, and consent would then start with everything ticked.
func advertisedScopes() []access.Scope { return access.WorkspaceTools.Scopes() }

// resourceMetadata is RFC 9728.
func (s *Server) resourceMetadata(c echo.Context) error {
	return send(c, http.StatusOK, struct {
		Resource      string         `json:"resource"`
		Name          string         `json:"resource_name"`
		Servers       []string       `json:"authorization_servers"`
		Scopes        []access.Scope `json:"scopes_supported"`
		BearerMethods []string       `json:"bearer_methods_supported"`
	}{s.resource, "Postern", []string{s.issuer}, advertisedScopes(), []string{"header"}})
}

// serverMetadata is RFC 8414.
func (s *Server) serverMetadata(c echo.Context) error {
	return send(c, http.StatusOK, struct {
		Issuer               string         `json:"issuer"`
		Authorization        string         `json:"authorization_endpoint"`
		Token                string         `json:"token_endpoint"`
		Registration         string         `json:"registration_endpoint"`
		Revocation           string         `json:"revocation_endpoint"`
		Introspection        string         `json:"introspection_endpoint"`
		ResponseTypes        []string       `json:"response_types_supported"`
		ResponseModes        []string       `json:"response_modes_supported"`
		GrantTypes           []string       `json:"grant_types_supported"`
		ChallengeMethods     []string       `json:"code_challenge_methods_supported"`
		TokenMethods         []string       `json:"token_endpoint_auth_methods_supported"`
		RevocationMethods    []string       `json:"revocation_endpoint_auth_methods_supported"`
		IntrospectionMethods []string       `json:"introspection_endpoint_auth_methods_supported"`
		Scopes               []access.Scope `json:"scopes_supported"`
		Documents            bool           `json:"client_id_metadata_document_supported"`
		Iss                  bool           `json:"authorization_response_iss_parameter_supported"`
	}{
		Issuer: s.issuer, Authorization: s.issuer + AuthorizePath, Token: s.issuer + TokenPath,
		Registration: s.issuer + RegisterPath, Revocation: s.issuer + RevokePath, Introspection: s.issuer + IntrospectPath,
		ResponseTypes: []string{codeResponse}, ResponseModes: []string{string(fosite.ResponseModeQuery)},
		GrantTypes: grantTypes, ChallengeMethods: []string{challengeMethod},
		TokenMethods: authMethods, RevocationMethods: authMethods, IntrospectionMethods: authMethods,
		Scopes: append(advertisedScopes(), offlineAccess), Documents: !s.config.NoFetch, Iss: !s.config.HideIss,
	})
}

// checkResource refuses a request for any resource but ours (RFC 8707), which is also what naming none means.
func (s *Server) checkResource(form url.Values) error {
	for _, named := range form["resource"] {
		if named != "" && canonical(named) != s.resource {
			return &fosite.RFC6749Error{
				ErrorField: "invalid_target", CodeField: http.StatusBadRequest,
				DescriptionField: "This server issues tokens for " + s.resource + " only.",
			}
		}
	}
	return nil
}

// canonical drops what clients add to the address that a person typed.
func canonical(resource string) string {
	u, err := url.Parse(resource)
	if err != nil || u.User != nil || u.Fragment != "" {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimSuffix(u.EscapedPath(), "/")
}
