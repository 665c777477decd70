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

var errNoPasswords = fault.New(fault.AccessDenied, "Passwords are switched off here. Use single sign-on.")

// Passwords reports whether people may sign in with one.
func (s *Service) Passwords() bool { return !s.config.NoPasswords }

func (s *Service) hashNewPassword(ctx context.Context, password string) (string, error) {
	if s.config.NoPasswords {
		return "", errNoPasswords
	}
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
	stored, err := s.confirm(ctx, user, current)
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

// confirm asks a signed-in user for their password again. Refusals blame the field "current".
func (s *Service) confirm(ctx context.Context, user User, password string) (storedUser, error) {
	stored, err := unscoped(ctx, s, func(tx *db.Tx) (storedUser, error) { return findUser(tx, user.Email) })
	if err != nil {
		return stored, err
	}
	err = s.checkPassword(ctx, []limit{limitOf(perGuesser, "change", user.ID.String())}, stored, password)
	if errors.Is(err, errWrongPassword) {
		return stored, fault.New(fault.ValueInvalid, "This is not your current password.").On("current")
	}
	return stored, err
}

func setPassword(tx *db.Tx, user User, hash, action string) (Session, error) {
	if err := tx.Exec(`UPDATE users SET password_hash = ? WHERE id = ?`, hash, user.ID).Error; err != nil {
		return Session{}, fmt.Errorf("set a password: %w", err)
	}
	if err := auditAccount(tx, user, action); err != nil {
		return Session{}, err
	}
	return restartSessions(tx, user)
}

// auditAccount records a user's change to their own account, in each of their workspaces.
func auditAccount(tx *db.Tx, user User, action string) error {
	memberships, err := membershipsOf(tx, user)
	if err != nil {
		return err
	}
	for _, m := range memberships {
		if err := audit.Append(tx, m.Principal, m.change(action)); err != nil {
			return err
		}
	}
	return nil
}
