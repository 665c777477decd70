package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/ory/fosite"
	"golang.org/x/oauth2"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// store is fosite's storage for one request: one transaction, one client and one connection.
// The transaction spans all that fosite does, so it is not offered transactions of its own.
type store struct {
	tx                    *db.Tx
	client                fosite.Client
	workspace, connection uuid.UUID
	// scopes are those in force now, whatever was granted at first.
	scopes    []access.Scope
	presented presented
	verifier  string
	// ending is why the connection ends, if fosite revokes it. Without one, only the presented token does.
	ending credential.Reason
	// failure is the first of the database's. fosite would report it as the client's mistake.
	failure error
}

func (st *store) check(doing string, err error) error {
	if err != nil && st.failure == nil {
		st.failure = fmt.Errorf("%s: %w", doing, err)
	}
	return err
}

// cause returns what really lies behind an error of fosite's, or behind its silence.
func (st *store) cause(err error) error { return cmp.Or(st.failure, err) }

// GetClient needs no row for a client that is named by its document. It has no
// secret to check, and gets nowhere without a token that was issued to that name.
func (st *store) GetClient(_ context.Context, id string) (fosite.Client, error) {
	switch {
	case st.client != nil && st.client.GetID() == id:
	case isDocumentURL(id):
		st.client = client{ID: id}.forFosite()
	case !clientPrefix.Matches(id):
		return nil, fosite.ErrNotFound
	default:
		c, err := findClient(st.tx, id)
		if db.IsNoRows(err) {
			return nil, fosite.ErrNotFound
		} else if err != nil {
			return nil, st.check("find a client", err)
		}
		st.client = c.forFosite()
	}
	return st.client, nil
}

func (st *store) found() bool { return st.presented.ConnectionID != uuid.Nil }

// request returns the presented token as fosite sees it, and with it ifSpent if it has been used.
func (st *store) request(signature string, ifSpent error) (fosite.Requester, error) {
	p := st.presented
	if !st.found() || p.digest != digestOf(signature) {
		return nil, fosite.ErrNotFound
	}
	request := &fosite.Request{
		ID: st.connection.String(), Client: st.client, Session: new(fosite.DefaultSession),
		Form: url.Values{"redirect_uri": {p.RedirectURI}, "code_challenge": {p.Challenge}, "code_challenge_method": {challengeMethod}},
	}
	if p.Spent {
		return request, ifSpent
	}
	return request, nil
}

func (st *store) add(signature string, lifetime time.Duration, form url.Values) error {
	return st.check("store a token", st.tx.Exec(`
		INSERT INTO oauth_tokens (workspace_id, connection_id, hash, client_id, redirect_uri, challenge, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, now() + make_interval(secs => ?))`,
		st.workspace, st.connection, digestOf(signature), st.client.GetID(), form.Get("redirect_uri"), form.Get("code_challenge"), lifetime.Seconds()).Error)
}

// spend keeps the row for at least as long as the access token that it bought, which its replay must end.
func (st *store) spend(signature string) error {
	return st.check("spend a token", st.tx.Exec(`
		UPDATE oauth_tokens SET spent_at = now(), expires_at = greatest(expires_at, now() + make_interval(secs => ?)) WHERE hash = ?`,
		accessLifetime.Seconds(), digestOf(signature)).Error)
}

// CreateAuthorizeCodeSession stores the PKCE challenge too, so that no code is ever without one.
func (st *store) CreateAuthorizeCodeSession(_ context.Context, signature string, request fosite.Requester) error {
	return st.add(signature, codeLifetime, request.GetRequestForm())
}

// GetAuthorizeCodeSession counts a replay only if it has the verifier.
// A spent code alone, from a log or a browser's history, must not end a connection.
func (st *store) GetAuthorizeCodeSession(_ context.Context, signature string, _ fosite.Session) (fosite.Requester, error) {
	if st.presented.Spent && oauth2.S256ChallengeFromVerifier(st.verifier) != st.presented.Challenge {
		return nil, fosite.ErrNotFound
	}
	return st.request(signature, fosite.ErrInvalidatedAuthorizeCode)
}

func (st *store) InvalidateAuthorizeCodeSession(_ context.Context, signature string) error {
	return st.spend(signature)
}

func (st *store) GetPKCERequestSession(_ context.Context, signature string, _ fosite.Session) (fosite.Requester, error) {
	return st.request(signature, fosite.ErrNotFound)
}

func (st *store) CreateAccessTokenSession(_ context.Context, signature string, _ fosite.Requester) error {
	return st.check("add an access token", credential.AddToken(st.tx, st.connection, digestOf(signature), accessLifetime))
}

func (st *store) GetAccessTokenSession(_ context.Context, signature string, _ fosite.Session) (fosite.Requester, error) {
	return st.request(signature, fosite.ErrInactiveToken)
}

func (st *store) DeleteAccessTokenSession(_ context.Context, signature string) error {
	return st.check("drop an access token", credential.DropToken(st.tx, st.connection, digestOf(signature)))
}

func (st *store) CreateRefreshTokenSession(_ context.Context, signature, _ string, _ fosite.Requester) error {
	return st.add(signature, credential.IdleLifetime, nil)
}

func (st *store) GetRefreshTokenSession(_ context.Context, signature string, _ fosite.Session) (fosite.Requester, error) {
	return st.request(signature, fosite.ErrInactiveToken)
}

// RotateRefreshToken leaves the old access token to expire, since calls may be in flight with it.
func (st *store) RotateRefreshToken(_ context.Context, _, signature string) error {
	return st.spend(signature)
}

func (st *store) RevokeRefreshToken(context.Context, string) error {
	if st.ending == "" {
		return nil
	}
	return st.check("end a connection", credential.Disconnect(st.tx, st.connection, st.ending))
}

func (st *store) RevokeAccessToken(ctx context.Context, _ string) error {
	return st.DeleteAccessTokenSession(ctx, string(st.presented.digest[:]))
}

// The challenge lives and dies with its code, and a spent refresh token stays until it is swept.

func (*store) CreatePKCERequestSession(context.Context, string, fosite.Requester) error { return nil }
func (*store) DeletePKCERequestSession(context.Context, string) error                   { return nil }
func (*store) DeleteRefreshTokenSession(context.Context, string) error                  { return nil }

// No client authenticates by assertion.

func (*store) ClientAssertionJWTValid(context.Context, string) error { return fosite.ErrJTIKnown }
func (*store) SetClientAssertionJWT(context.Context, string, time.Time) error {
	return fosite.ErrJTIKnown
}
