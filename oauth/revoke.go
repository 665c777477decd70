package oauth

import (
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

func tokenParameter(r *http.Request) (string, error) {
	form, err := readForm(r)
	if err == nil && form.Get("token") == "" {
		err = missing("token")
	}
	return form.Get("token"), err
}

// revoke is RFC 7009. A refresh token takes its connection with it, and an access token goes alone.
// Any other token, another client's included, gets the same answer and no effect.
func (s *Server) revoke(c echo.Context) error {
	r := c.Request()
	token, err := tokenParameter(r)
	if err != nil {
		return err
	}
	err = s.exchange(r, token, func(st *store) error {
		if refreshPrefix.Matches(token) {
			// Signing out must work from a process whose token another has already spent.
			st.ending, st.presented.Spent = credential.SignedOut, false
		}
		return provider(st).NewRevocationRequest(r.Context(), r)
	})
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, struct{}{})
}

type introspection struct {
	Active    bool   `json:"active"`
	ClientID  string `json:"client_id,omitempty"`
	Scope     string `json:"scope,omitempty"`
	Issuer    string `json:"iss,omitempty"`
	ExpiresAt int64  `json:"exp,omitzero"`
	// Only an access token has these.
	TokenType string `json:"token_type,omitempty"`
	Audience  string `json:"aud,omitempty"`
	Subject   string `json:"sub,omitempty"`
}

// introspect is RFC 7662, for a client's own tokens only: anyone can become a client.
func (s *Server) introspect(c echo.Context) error {
	r := c.Request()
	token, err := tokenParameter(r)
	if err != nil {
		return err
	}
	var answer introspection
	var use fosite.TokenUse
	err = s.exchange(r, token, func(st *store) error {
		var inactive error
		if use, _, inactive = provider(st).IntrospectToken(r.Context(), token, fosite.AccessToken, new(fosite.DefaultSession)); inactive == nil {
			answer = introspection{Active: true, ClientID: st.client.GetID(), Scope: access.JoinScopes(st.scopes), Issuer: s.issuer, ExpiresAt: st.presented.ExpiresAt.Unix()}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if use == fosite.AccessToken {
		// The resource has the last word, since it also asks the workspace's policy.
		switch p, err := s.config.Credentials.Authenticate(r.Context(), token); {
		case err == nil:
			answer.TokenType, answer.Audience, answer.Subject = bearer, s.resource, p.Member.ID.String()
		case fault.CodeOf(err) != "":
			answer = introspection{}
		default:
			return err
		}
	}
	return send(c, http.StatusOK, answer)
}
