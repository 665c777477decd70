package credential_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

var editor = credential.Client{ID: "https://editor.example/client.json", Name: "Editor", RedirectURI: "http://localhost:4711/callback"}

func recordsAt(level access.Level) credential.Grant {
	return credential.Grant{Scopes: access.WorkspaceTools.Scopes(), Level: level}
}

func TestAConnectionLivesByItsTokensUntilItsClientEndsIt(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner := f.Workspace("acme")
	id, first := f.Connect(owner, editor, recordsAt(access.LevelWrite))
	step := func(fn func(*db.Tx) error) error { return f.DB.Tenant(t.Context(), owner.Workspace.ID, fn) }
	second := credential.TokenPrefix.New()
	add := func(tx *db.Tx) error { return credential.AddToken(tx, id, secret.Hash(second), time.Hour) }

	tenanttest.Expect(t, "refresh", step(func(tx *db.Tx) error {
		scopes, err := credential.Hold(tx, id)
		if want := []access.Scope{access.WorkspaceRead, access.WorkspaceWrite}; !slices.Equal(scopes, want) {
			t.Errorf("in force: %v, want %v", scopes, want)
		}
		return errors.Join(err, add(tx), credential.DropToken(tx, id, secret.Hash(first)))
	}), "")
	_, err := f.Credentials.Authenticate(t.Context(), first)
	tenanttest.Expect(t, "the dropped token", err, fault.Unauthenticated)
	if p, err := f.Credentials.Authenticate(t.Context(), second); err != nil || p.CredentialID() != id {
		t.Fatalf("the new token acts as %v (%v), want %v", p.CredentialID(), err, id)
	}

	for _, why := range []credential.Reason{credential.RefreshReused, credential.SignedOut} {
		tenanttest.Expect(t, "disconnect", step(func(tx *db.Tx) error { return credential.Disconnect(tx, id, why) }), "")
	}
	_, err = f.Credentials.Authenticate(t.Context(), second)
	tenanttest.Expect(t, "a token of an ended connection", err, fault.Unauthenticated)
	if err := step(add); !errors.Is(err, credential.ErrEnded) {
		t.Errorf("adding a token to an ended connection: %v", err)
	}
	c, err := f.Credentials.Get(t.Context(), owner, id)
	if err != nil || c.RevokedFor != credential.RefreshReused || c.Client != editor || time.Until(*c.ExpiresAt) < credential.IdleLifetime-time.Hour {
		t.Errorf("the connection is %+v (%v)", c, err)
	}
	if got := f.Audited(owner); !slices.Equal(got[len(got)-2:], []string{"connection.create", "connection.refresh_reused"}) {
		t.Errorf("audited %v", got)
	}
}
