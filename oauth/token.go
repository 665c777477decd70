package oauth

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const (
	bearer       = "Bearer"
	gracePurpose = "refresh grace"
)

// pair is the answer of the token endpoint.
type pair struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope,omitempty"`
}

func (s *Server) token(c echo.Context) error {
	r := c.Request()
	form, err := readForm(r)
	if err != nil {
		return err
	}
	var parameter string
	var ifReused credential.Reason
	switch form.Get("grant_type") {
	case codeGrant:
		parameter, ifReused = "code", credential.CodeReplayed
	case refreshGrant:
		parameter, ifReused = "refresh_token", credential.RefreshReused
	case "":
		return missing("grant_type")
	default:
		return fosite.ErrUnsupportedGrantType.WithHintf("grant_type must be %s.", strings.Join(grantTypes, " or "))
	}
	token := form.Get(parameter)
	if token == "" {
		return missing(parameter)
	}
	if err := s.checkResource(form); err != nil {
		return err
	}

	var issued pair
	err = s.exchange(r, token, func(st *store) (err error) {
		st.ending = ifReused
		switch {
		case !st.found():
			return fosite.ErrInvalidGrant.WithHintf("The %s is unknown, has expired, or is of a connection that has ended. Ask for consent again.", parameter)
		case parameter == "refresh_token" && st.presented.Successor != nil:
			issued, err = s.repeat(st, token)
		default:
			issued, err = s.issue(st, r, token)
		}
		issued.TokenType, issued.Scope = bearer, access.JoinScopes(st.scopes)
		return err
	})
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, issued)
}

// issue spends token on a new pair.
func (s *Server) issue(st *store, r *http.Request, token string) (pair, error) {
	f := provider(st)
	request, err := f.NewAccessRequest(r.Context(), r, new(fosite.DefaultSession))
	if err != nil {
		return pair{}, err
	}
	response, err := f.NewAccessResponse(r.Context(), request)
	if err != nil {
		return pair{}, err
	}
	issued := pair{AccessToken: response.GetAccessToken(), ExpiresIn: int(accessLifetime / time.Second)}
	issued.RefreshToken, _ = response.GetExtra("refresh_token").(string)
	if !refreshPrefix.Matches(token) {
		return issued, nil
	}
	// Sealed under the spent token itself, so that not even a dump and the secret together open it.
	sealed := s.config.Secret.Seal(gracePurpose, token, []byte(issued.AccessToken+" "+issued.RefreshToken))
	return issued, st.check("keep a refresh's answer", st.tx.Exec(`UPDATE oauth_tokens SET successor = ? WHERE hash = ?`, sealed, secret.Hash(token)).Error)
}

// repeat answers a refresh token during its grace with the pair that replaced it: processes
// that share a token refresh at once as a matter of course. If that pair has been replaced
// too, it gives the newest, because the caller's next refresh would otherwise count as reuse.
func (s *Server) repeat(st *store, token string) (pair, error) {
	// The access token is no older than the grace.
	newest := pair{RefreshToken: token, ExpiresIn: int((accessLifetime - refreshGrace) / time.Second)}
	for row := st.presented; row.Successor != nil; {
		opened, err := s.config.Secret.Open(gracePurpose, newest.RefreshToken, row.Successor)
		if err == nil {
			newest.AccessToken, newest.RefreshToken, _ = strings.Cut(string(opened), " ")
			row, err = find(st.tx, newest.RefreshToken)
		}
		if err != nil {
			return pair{}, fmt.Errorf("repeat a refresh: %w", err)
		}
	}
	return newest, nil
}

func missing(parameter string) error {
	return fosite.ErrInvalidRequest.WithHintf("The parameter %s is missing.", parameter)
}
