package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// presented is the code or token that a request is about.
type presented struct {
	WorkspaceID, ConnectionID uuid.UUID
	ClientID                  string
	RedirectURI, Challenge    string
	ExpiresAt                 time.Time
	Spent                     bool
	// Successor is set only during a spent refresh token's grace.
	Successor []byte

	digest secret.Digest
}

// find returns the unexpired code or token, of whichever kind, or an error for which db.IsNoRows holds.
func find(tx *db.Tx, token string) (found presented, err error) {
	digest := secret.Hash(token)
	if credential.TokenPrefix.Matches(token) {
		access, err := credential.FindToken(tx, digest)
		return presented{
			WorkspaceID: access.WorkspaceID, ConnectionID: access.ConnectionID, ClientID: access.ClientID, ExpiresAt: access.ExpiresAt, digest: digest,
		}, err
	}
	err = tx.Table("oauth_tokens").Where("hash = ? AND expires_at > now()", digest).
		Select(`workspace_id, connection_id, client_id, redirect_uri, challenge, expires_at, spent_at IS NOT NULL AS spent,
			CASE WHEN spent_at > now() - make_interval(secs => ?) THEN successor END AS successor`, refreshGrace.Seconds()).Take(&found).Error
	found.digest = digest
	return found, err
}

// exchange authenticates r's client, and runs fn in one transaction on the store of the connection
// that token belongs to. That connection is locked first, so its requests run one at a time
// on all replicas. If token is not of a live connection of that client, the store is empty.
//
// A refusal commits, since it may have ended the connection. A failure leaves nothing behind.
func (s *Server) exchange(r *http.Request, token string, fn func(*store) error) error {
	// A client that offers a signed assertion as well as "none" may send one. It is public here, with or without it.
	r.PostForm.Del("client_assertion_type")

	var refused error
	err := s.config.DB.Unscoped(r.Context(), func(tx *db.Tx) error {
		st := &store{tx: tx, verifier: r.PostForm.Get("code_verifier")}
		err := st.cause(st.serve(r, token, fn))
		if _, ok := asRefusal(err); ok {
			refused = err
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return refused
}

func (st *store) serve(r *http.Request, token string, fn func(*store) error) error {
	if _, err := provider(st).AuthenticateClient(r.Context(), r, r.PostForm); err != nil {
		if errors.Is(err, fosite.ErrInvalidClient) {
			return fosite.ErrInvalidClient.WithHint("The client is not registered here, or its secret is wrong.")
		}
		return err
	}
	found, err := find(st.tx, token)
	switch {
	case db.IsNoRows(err) || err == nil && found.ClientID != st.client.GetID():
		return fn(st)
	case err != nil:
		return fmt.Errorf("find a token: %w", err)
	}
	if err := keepClient(st.tx, found.ClientID); err != nil {
		return err
	}
	st.workspace, st.connection = found.WorkspaceID, found.ConnectionID
	return st.tx.Tenant(st.workspace, func() error {
		if err := st.hold(token); err != nil {
			return err
		}
		return fn(st)
	})
}

func (st *store) hold(token string) (err error) {
	if st.scopes, err = credential.Hold(st.tx, st.connection); err == nil {
		st.presented, err = find(st.tx, token) // again, since whoever held the lock may have spent it
	}
	if errors.Is(err, credential.ErrEnded) || db.IsNoRows(err) {
		st.presented = presented{}
		return nil
	}
	return err
}
