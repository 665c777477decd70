package account

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Reset is the use of a reset link.
type Reset struct {
	Token string
	// KeepCredentials is for someone who is sure that nobody else has had the account.
	KeepCredentials bool
}

// CheckReset returns whose password a reset link would set, or NOT_FOUND.
func (s *Service) CheckReset(ctx context.Context, token string) (User, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (User, error) { return resetToken.holder(tx, token) })
}

// EndedByReset counts the credentials of user that a reset ends unless they are kept.
func (s *Service) EndedByReset(ctx context.Context, user User) (int, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (n int, err error) {
		err = eachInDoubt(tx, user, func(*roster.Roster, credential.Credential) error {
			n++
			return nil
		})
		return n, err
	})
}

// ResetPassword spends a reset link, shuts out whoever had the account, and starts a new session.
func (s *Service) ResetPassword(ctx context.Context, reset Reset, password string) (Session, error) {
	user, err := s.CheckReset(ctx, reset.Token)
	if err != nil {
		return Session{}, err
	}
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return Session{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		if err := reclaim(tx, reset, user); err != nil {
			return Session{}, err
		}
		return setPassword(tx, user, hash, "password.reset")
	})
}

// reclaim spends a reset link. Whoever had the account before, by theft or by making it
// under another's address, must not keep a way in through a provider, a key or an app.
func reclaim(tx *db.Tx, reset Reset, user User) error {
	if err := resetToken.spend(tx, reset.Token, user); err != nil {
		return err
	}
	if !reset.KeepCredentials {
		err := eachInDoubt(tx, user, func(r *roster.Roster, c credential.Credential) error {
			return credential.End(r, c, credential.RevokedByPerson)
		})
		if err != nil {
			return err
		}
	}
	return unlink(tx, user)
}

// eachInDoubt visits user's active credentials in every workspace, unless
// the account has never had a way in: then the operator made them all.
func eachInDoubt(tx *db.Tx, user User, visit func(*roster.Roster, credential.Credential) error) error {
	var open bool
	err := tx.Raw(`SELECT password_hash <> '' OR EXISTS (SELECT FROM identities WHERE user_id = u.id) FROM users u WHERE id = ?`, user.ID).Scan(&open).Error
	if err != nil {
		return fmt.Errorf("look for a user's ways in: %w", err)
	}
	if !open {
		return nil
	}
	memberships, err := membershipsOf(tx, user)
	if err != nil {
		return err
	}
	for _, m := range memberships {
		if err := tx.Tenant(m.Workspace.ID, func() error { return m.eachCredential(tx, visit) }); err != nil {
			return err
		}
	}
	return nil
}

func (m Membership) eachCredential(tx *db.Tx, visit func(*roster.Roster, credential.Credential) error) error {
	r, err := roster.Lock(tx, m.Principal)
	if err != nil {
		return err
	}
	held, err := credential.HeldBy(r, m.Member.ID)
	if err != nil {
		return err
	}
	for _, c := range held {
		if err := visit(r, c); err != nil {
			return err
		}
	}
	return nil
}
