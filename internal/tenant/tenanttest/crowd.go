package tenanttest

import "github.com/postern-mcp/postern/internal/tenant/access"

// Crowd adds n members in one statement: "Colleague 001" at colleague001@<slug>.example, and so on. None can sign in.
func (f *Fixture) Crowd(in access.Principal, n int) {
	f.Exec(`
		WITH made AS (
		    INSERT INTO users (id, email, name, password_hash)
		    SELECT gen_random_uuid(), 'colleague' || to_char(n, 'FM000') || ?, 'Colleague ' || to_char(n, 'FM000'), '' FROM generate_series(1, ?::integer) n RETURNING *
		)
		INSERT INTO members (workspace_id, id, user_id, name, email, role_id)
		SELECT r.workspace_id, made.id, made.id, made.name, made.email, r.id FROM made, roles r WHERE r.workspace_id = ? AND r.name = ?`,
		"@"+in.Workspace.Slug+".example", n, in.Workspace.ID, access.MemberRole)
}
