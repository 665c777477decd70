package account

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// The length of a password, in characters.
const (
	MinPasswordLength = 12
	MaxPasswordLength = 256
)

func (s *Service) hashNewPassword(ctx context.Context, password string) (string, error) {
	switch length := utf8.RuneCountInString(password); {
	case length < MinPasswordLength:
		return "", fault.New(fault.ValueInvalid, "Use at least %d characters.", MinPasswordLength).On("password")
	case length > MaxPasswordLength:
		return "", fault.New(fault.ValueInvalid, "Use at most %d characters.", MaxPasswordLength).On("password")
	}
	return s.passwords.Hash(ctx, password)
}

// ChangePassword ends every session of user, and returns a new one for the browser
// that asked. Refusals blame the fields "current" and "password".
func (s *Service) ChangePassword(ctx context.Context, user User, current, password string) (Session, error) {
	stored, err := unscoped(ctx, s, func(tx *db.Tx) (storedUser, error) { return findUser(tx, user.Email) })
	if err != nil {
		return Session{}, err
	}
	err = s.checkPassword(ctx, []limit{limitOf(perGuesser, "change", user.ID.String())}, stored, current)
	if errors.Is(err, errWrongPassword) {
		return Session{}, fault.New(fault.ValueInvalid, "This is not your current password.").On("current")
	}
	if err != nil {
		return Session{}, err
	}
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return Session{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		if err := holdPassword(tx, stored); err != nil {
			return Session{}, err
		}
		return setPassword(tx, stored.User, hash, "password.change")
	})
}

// CheckReset returns whose password a reset link would set, or NOT_FOUND.
func (s *Service) CheckReset(ctx context.Context, token string) (User, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (User, error) { return resetToken.holder(tx, token) })
}

// ResetPassword spends a reset link, ends every session of its user and starts a new one.
func (s *Service) ResetPassword(ctx context.Context, token, password string) (Session, error) {
	user, err := s.CheckReset(ctx, token)
	if err != nil {
		return Session{}, err
	}
	hash, err := s.hashNewPassword(ctx, password)
	if err != nil {
		return Session{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		// Under the lock, the second of two simultaneous uses finds the link gone.
		if err := tx.Exec(`SELECT FROM users WHERE id = ? FOR NO KEY UPDATE`, user.ID).Error; err != nil {
			return Session{}, fmt.Errorf("lock a user: %w", err)
		}
		if _, err := resetToken.holder(tx, token); err != nil {
			return Session{}, err
		}
		return setPassword(tx, user, hash, "password.reset")
	})
}

// setPassword also ends the user's sessions, known browsers and reset links.
func setPassword(tx *db.Tx, user User, hash, action string) (Session, error) {
	err := tx.Exec(`
		WITH ended AS (DELETE FROM user_tokens WHERE user_id = ?)
		UPDATE users SET password_hash = ? WHERE id = ?`, user.ID, hash, user.ID).Error
	if err != nil {
		return Session{}, fmt.Errorf("set a password: %w", err)
	}
	memberships, err := membershipsOf(tx, user)
	if err != nil {
		return Session{}, err
	}
	for _, m := range memberships {
		if err := audit.Append(tx, m.Principal, m.change(action)); err != nil {
			return Session{}, err
		}
	}
	return startSession(tx, user)
}
