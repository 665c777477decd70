package credential

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// TokenPrefix begins every OAuth access token.
const TokenPrefix secret.Prefix = "pstn_at_"

// IdleLifetime is how long a connection lasts after its newest token was issued.
const IdleLifetime = 30 * 24 * time.Hour

// The functions below are steps of the authorisation server, which has
// authenticated the client. Their transaction is bound to the connection's workspace.

// Hold locks a live connection until tx ends, so that its refreshes run one at a
// time, and returns the scopes that are in force at its level. Otherwise it returns ErrEnded.
func Hold(tx *db.Tx, connection uuid.UUID) ([]access.Scope, error) {
	var rows []credentialRow
	err := tx.Raw(`SELECT scopes, level FROM credentials c WHERE id = ? AND kind = ? AND `+credentialLives+` FOR NO KEY UPDATE`,
		connection, Connection).Scan(&rows).Error
	if err != nil {
		return nil, fmt.Errorf("lock a connection: %w", err)
	}
	if len(rows) == 0 {
		return nil, ErrEnded
	}
	return Credential{Scopes: splitScopes(rows[0].Scopes), Level: rows[0].Level}.InForce(), nil
}

// AddToken lets the access token with that digest act as a live connection for
// lifetime, and extends the connection to IdleLifetime from now. Otherwise it returns ErrEnded.
func AddToken(tx *db.Tx, connection uuid.UUID, token secret.Digest, lifetime time.Duration) error {
	added := tx.Exec(`
		WITH extended AS (
		    UPDATE credentials c SET expires_at = now() + make_interval(secs => ?)
		    WHERE id = ? AND kind = ? AND `+credentialLives+` RETURNING workspace_id, id, member_id
		), spent AS (
		    DELETE FROM credential_secrets s WHERE credential_id IN (SELECT id FROM extended) AND NOT `+secretLives+`
		)
		INSERT INTO credential_secrets (workspace_id, credential_id, hash, hint, issued_to, created_at, expires_at)
		SELECT workspace_id, id, ?, '', member_id, now(), now() + make_interval(secs => ?) FROM extended`,
		IdleLifetime.Seconds(), connection, Connection, token, lifetime.Seconds())
	switch {
	case added.Error != nil:
		return fmt.Errorf("store an access token: %w", added.Error)
	case added.RowsAffected == 0:
		return ErrEnded
	}
	return nil
}

// DropToken stops one access token, and leaves its connection working.
func DropToken(tx *db.Tx, connection uuid.UUID, token secret.Digest) error {
	if err := tx.Exec(`DELETE FROM credential_secrets WHERE credential_id = ? AND hash = ?`, connection, token).Error; err != nil {
		return fmt.Errorf("drop an access token: %w", err)
	}
	return nil
}

// Disconnect ends a connection for something that its client did, and audits
// that as the connection's own act. One that has ended already keeps its reason.
func Disconnect(tx *db.Tx, connection uuid.UUID, why Reason) error {
	var ended []struct{ WorkspaceID, MemberID uuid.UUID }
	err := tx.Raw(`
		UPDATE credentials c SET revoked_at = now(), revoked_for = ? WHERE id = ? AND `+credentialLives+` RETURNING workspace_id, member_id`,
		why, connection).Scan(&ended).Error
	if err != nil {
		return fmt.Errorf("end a connection: %w", err)
	}
	if len(ended) == 0 {
		return nil
	}
	p := access.Principal{
		Workspace: access.Workspace{ID: ended[0].WorkspaceID}, Member: access.Member{ID: ended[0].MemberID},
		Credential: &access.Credential{ID: connection},
	}
	ref := Credential{Kind: Connection, ID: connection}.Ref()
	return audit.Append(tx, p, audit.Change{Action: "connection." + string(why), Targets: []string{ref}})
}
