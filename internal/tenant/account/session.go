package account

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
)

// Session is a browser's new sign-in. Each token goes into a cookie of its own.
type Session struct {
	User User
	// Token is the session itself, and lasts SessionLifetime.
	Token string
	// Browser outlives sign-out and lasts BrowserLifetime. It grants nothing: sent
	// with a later attempt, it exempts this browser from the limits that strangers can use up.
	Browser string
}

// Attempt is one try at signing in.
type Attempt struct {
	Email, Password string
	// From is the client's address.
	From netip.Addr
	// Browser is Session.Browser from an earlier sign-in, if the browser has one.
	Browser string
}

var errWrongPassword = fault.New(fault.Unauthenticated, "The email address or the password is wrong.")

// SignIn starts a session. It refuses with UNAUTHENTICATED or THROTTLED, in the
// same words and the same time whether or not the account exists.
func (s *Service) SignIn(ctx context.Context, attempt Attempt) (Session, error) {
	if s.config.NoPasswords {
		return Session{}, errNoPasswords
	}
	var limits []limit
	user, err := unscoped(ctx, s, func(tx *db.Tx) (storedUser, error) {
		user, err := findUser(tx, attempt.Email)
		if err != nil {
			return user, err
		}
		limits, err = limitsOn(tx, attempt, user.User)
		return user, err
	})
	if err != nil {
		return Session{}, err
	}
	if err := s.checkPassword(ctx, limits, user, attempt.Password); err != nil {
		return Session{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		if err := holdPassword(tx, user); err != nil {
			return Session{}, err
		}
		if err := forgetToken(tx, attempt.Browser); err != nil {
			return Session{}, err
		}
		return startSession(tx, user.User)
	})
}

// holdPassword locks a user whose password is still the one that was checked, so
// that a sign-in cannot slip past the change that was meant to shut it out.
func holdPassword(tx *db.Tx, user storedUser) error {
	var held []uuid.UUID
	if err := tx.Raw(`SELECT id FROM users WHERE id = ? AND password_hash = ? FOR NO KEY UPDATE`, user.ID, user.PasswordHash).Scan(&held).Error; err != nil {
		return fmt.Errorf("lock a user: %w", err)
	}
	if len(held) == 0 {
		return errWrongPassword
	}
	return nil
}

func startSession(tx *db.Tx, user User) (Session, error) {
	token, err := sessionToken.issue(tx, user.ID)
	if err != nil {
		return Session{}, err
	}
	browser, err := browserToken.issue(tx, user.ID)
	return Session{User: user, Token: token, Browser: browser}, err
}

// restartSessions ends a user's sessions, known browsers, tickets and reset links, and starts one session.
func restartSessions(tx *db.Tx, user User) (Session, error) {
	if err := tx.Exec(`DELETE FROM user_tokens WHERE user_id = ?`, user.ID).Error; err != nil {
		return Session{}, fmt.Errorf("end a user's sessions: %w", err)
	}
	return startSession(tx, user)
}

// SignedIn returns the user of a session, or UNAUTHENTICATED.
func (s *Service) SignedIn(ctx context.Context, token string) (User, error) {
	return sessionToken.holderVia(s.db.UnscopedSender(ctx), token)
}

// SignOut ends a session, if it has not ended already.
func (s *Service) SignOut(ctx context.Context, token string) error {
	return s.db.Unscoped(ctx, func(tx *db.Tx) error { return forgetToken(tx, token) })
}
