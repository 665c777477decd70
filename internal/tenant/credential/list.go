package credential

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// List returns p's credentials of one kind, or the whole workspace's if p
// manages credentials: the active ones first, and newest first.
func (s *Service) List(ctx context.Context, p access.Principal, kind Kind) (list []Credential, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		list, err = load(r, visibleTo(r.Actor), roster.Where("c.kind = ?", kind))
		return err
	})
	return list, err
}

// Get returns one credential. One that p may not see is NOT_FOUND, like one that does not exist.
func (s *Service) Get(ctx context.Context, p access.Principal, id uuid.UUID) (c Credential, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		c, err = find(r, id)
		return err
	})
	return c, err
}

func visibleTo(p access.Principal) func(*gorm.DB) *gorm.DB {
	if p.May(access.ManageCredentials) {
		return func(q *gorm.DB) *gorm.DB { return q }
	}
	return roster.Where("c.member_id = ?", p.Member.ID)
}

func find(r *roster.Roster, id uuid.UUID) (Credential, error) {
	found, err := load(r, visibleTo(r.Actor), roster.Where("c.id = ?", id))
	if err != nil {
		return Credential{}, err
	}
	if len(found) == 0 {
		return Credential{}, fault.New(fault.NotFound, "There is no such credential.")
	}
	return found[0], nil
}

type credentialRow struct {
	ID, MemberID, RoleID, RevokedBy  uuid.UUID
	Kind                             Kind
	Name, Scopes                     string
	ClientID, RedirectURI            string
	RevokedFor                       Reason
	Level                            access.Level
	Asks                             Asks `gorm:"embedded;embeddedPrefix:ask_"`
	Lives                            bool
	CreatedAt                        time.Time
	ExpiresAt, RevokedAt, LastUsedAt *time.Time
}

// load returns the credentials that pass every filter on credentials c.
func load(r *roster.Roster, filters ...func(*gorm.DB) *gorm.DB) ([]Credential, error) {
	var rows []credentialRow
	err := r.Tx.Table("credentials c").Scopes(filters...).
		Select("c.*, (" + credentialLives + ") AS lives").Order("lives DESC, c.created_at DESC").Scan(&rows).Error
	if err != nil {
		return nil, fmt.Errorf("read credentials: %w", err)
	}
	return complete(r, rows)
}

// complete gives rows their members and their secrets, in one round trip.
func complete(r *roster.Roster, rows []credentialRow) ([]Credential, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	var named, liveKeys []uuid.UUID
	for _, row := range rows {
		if named = append(named, row.MemberID, row.RevokedBy); row.Kind == Key && row.Lives {
			liveKeys = append(liveKeys, row.ID)
		}
	}
	var members map[uuid.UUID]roster.Member
	var secrets map[uuid.UUID][]Secret
	if err := r.Tx.Batch(func(batch *pgx.Batch) { members, secrets = r.QueueMembers(batch, named), queueSecrets(batch, liveKeys) }); err != nil {
		return nil, fmt.Errorf("read the credentials' members and secrets: %w", err)
	}
	list := make([]Credential, len(rows))
	for i, row := range rows {
		list[i] = Credential{
			ID: row.ID, Kind: row.Kind, Name: row.Name, Member: members[row.MemberID],
			Scopes: splitScopes(row.Scopes), Level: row.Level, Asks: row.Asks, Status: row.status(), Secrets: secrets[row.ID],
			CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt, RevokedAt: row.RevokedAt, LastUsedAt: row.LastUsedAt,
			RevokedFor: row.RevokedFor, RevokedBy: members[row.RevokedBy],
		}
		if row.Kind == Connection {
			list[i].Client = Client{ID: row.ClientID, Name: row.Name, RedirectURI: row.RedirectURI}
		}
		if role, ok := r.Role(row.RoleID); ok {
			list[i].Role = &role
		}
	}
	return list, nil
}

func (row credentialRow) status() Status {
	switch {
	case row.Lives:
		return Active
	case row.RevokedAt != nil && (row.ExpiresAt == nil || !row.RevokedAt.Equal(*row.ExpiresAt)): // see ReleaseRole
		return Revoked
	default:
		return Expired
	}
}

func queueSecrets(batch *pgx.Batch, keys []uuid.UUID) map[uuid.UUID][]Secret {
	secrets := map[uuid.UUID][]Secret{}
	batch.Queue(`
		SELECT k.id, s.* FROM unnest($1::uuid[]) k (id), LATERAL (
		    SELECT hint, issued_to, created_at, expires_at, last_used_at FROM credential_secrets s WHERE credential_id = k.id AND `+secretLives+` OFFSET 0
		) s ORDER BY s.expires_at DESC NULLS FIRST`, keys,
	).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			var key uuid.UUID
			var s Secret
			if err := rows.Scan(&key, &s.Hint, &s.IssuedTo, &s.CreatedAt, &s.ExpiresAt, &s.LastUsedAt); err != nil {
				return err
			}
			secrets[key] = append(secrets[key], s)
		}
		return rows.Err()
	})
	return secrets
}
