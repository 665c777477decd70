package credential

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

const (
	noteEvery    = time.Minute
	notedSecrets = 1 << 14

	// Conditions on credentials c and credential_secrets s. The database's clock
	// decides, so that every replica agrees.
	credentialLives = `c.revoked_at IS NULL AND (c.expires_at IS NULL OR c.expires_at > now())`
	secretLives     = `(s.expires_at IS NULL OR s.expires_at > now())`
)

// The columns of a principalRow, for credentials c and their secret s.
// A removed member has no role, and so drops out of the joins.
const (
	principalColumns = `w.id, w.slug, w.name, w.schema_version, m.id, m.name, r.name, r.rights, c.id, c.scopes, c.level, n.name, n.rights,
c.client_id, c.redirect_uri, date_part('day', now() - s.created_at)::int, ` + roster.PolicyColumns
	principalJoins = `JOIN members m ON (m.workspace_id, m.id) = (c.workspace_id, c.member_id)
JOIN roles r ON (r.workspace_id, r.id) = (m.workspace_id, m.role_id)
JOIN workspaces w ON w.id = c.workspace_id
LEFT JOIN roles n ON (n.workspace_id, n.id) = (c.workspace_id, c.role_id)
` + roster.PolicyJoin
)

const findPrincipal = `
SELECT ` + principalColumns + `
FROM credential_secrets s
JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)
` + principalJoins + `
WHERE s.hash = $1 AND ` + secretLives + ` AND ` + credentialLives

// SKIP LOCKED keeps a request from waiting behind another's note, or behind a rotation.
const noteUse = `
WITH due AS (
    SELECT s.hash, c.workspace_id, c.id
    FROM credential_secrets s
    JOIN credentials c ON (c.workspace_id, c.id) = (s.workspace_id, s.credential_id)
    WHERE s.hash = $1 AND ` + secretLives + ` AND ` + credentialLives + `
      AND (s.last_used_at IS NULL OR s.last_used_at <= now() - $2::interval)
    FOR NO KEY UPDATE SKIP LOCKED
), secret AS (
    UPDATE credential_secrets s SET last_used_at = now() FROM due WHERE s.hash = due.hash
)
UPDATE credentials c SET last_used_at = now() FROM due WHERE (c.workspace_id, c.id) = (due.workspace_id, due.id)`

var errBadToken = fault.New(fault.Unauthenticated, "The token is not valid. It may be mistyped, expired or revoked.")

// Authenticate returns who token acts as at this moment, in one round trip and
// with nothing cached. Every bad token gives the same fault.Unauthenticated; a
// database failure never does, because clients discard a token on that answer.
// A good token that policy turns away gives it too, with the reason, beside a principal that may do nothing.
func (s *Service) Authenticate(ctx context.Context, token string) (access.Principal, error) {
	if !keyPrefix.Matches(token) && !TokenPrefix.Matches(token) {
		return access.Principal{}, errBadToken
	}
	hash := secret.Hash(token)
	noted, _ := s.noted.Peek(hash)
	due := time.Since(noted) >= noteEvery

	var found principalRow
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(findPrincipal, hash[:]).QueryRow(found.scan)
		if due {
			batch.Queue(noteUse, hash[:], noteEvery)
		}
	})
	switch {
	case err != nil:
		return access.Principal{}, fmt.Errorf("authenticate: %w", err)
	case !found.exists:
		return access.Principal{}, s.refuseDead(ctx, hash)
	case due:
		s.noted.Add(hash, time.Now())
	}
	p, err := found.principal()
	if fault.CodeOf(err) == fault.Unauthenticated {
		err = s.rebuff(ctx, p, audit.CredentialBlocked, err)
	}
	return p, err
}

type principalRow struct {
	exists     bool
	workspace  access.Workspace
	member     access.Member
	credential access.Credential
	client     Client
	policy     roster.StoredPolicy

	role, scopes, level     string
	narrowingRole           *string
	rights, narrowingRights []byte
}

func (r *principalRow) scan(row pgx.Row) error {
	err := row.Scan(append([]any{
		&r.workspace.ID, &r.workspace.Slug, &r.workspace.Name, &r.workspace.SchemaVersion,
		&r.member.ID, &r.member.Name, &r.role, &r.rights,
		&r.credential.ID, &r.scopes, &r.level, &r.narrowingRole, &r.narrowingRights,
		&r.client.ID, &r.client.RedirectURI, &r.credential.KeyDays,
	}, r.policy.Targets()...)...)
	// Not an error to pgx, which would answer one by preparing the statements again.
	if db.IsNoRows(err) {
		return nil
	}
	r.exists = err == nil
	return err
}

func (r *principalRow) principal() (access.Principal, error) {
	rights, err := roster.RightsOf(r.role, r.rights)
	if err != nil {
		return access.Principal{}, err
	}
	r.credential.Scopes, r.credential.Level = splitScopes(r.scopes), access.Level(r.level)
	if r.narrowingRole != nil {
		narrowing, err := roster.RightsOf(*r.narrowingRole, r.narrowingRights)
		if err != nil {
			return access.Principal{}, err
		}
		r.credential.Narrowing = &narrowing
	}
	if r.client.ID != "" {
		r.credential.Client, r.credential.KeyDays = new(r.client.Identity()), 0
	}
	policy, err := r.policy.Policy()
	if err != nil {
		return access.Principal{}, err
	}
	p := access.Principal{Workspace: r.workspace, Member: r.member, Rights: rights, Credential: &r.credential, Policy: policy}
	return p, barred(p)
}
