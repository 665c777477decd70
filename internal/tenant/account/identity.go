package account

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/sso"
)

// An identity at a provider is one way in to one user. An address never joins the
// two, verified or not: nothing has proved that the user's own address is theirs.

var errNotLinked = fault.New(fault.Unauthenticated,
	"No account here is linked to that sign-in. If you have an account, link it first. If you were invited, open the invitation.")

// WaysIn is how a user can sign in.
type WaysIn struct {
	HasPassword bool
	Linked      bool
	// LinkedAs is the address that the provider last gave, if any.
	LinkedAs string
	LinkedAt time.Time
}

// WaysIn returns whether user has a password, and an identity at issuer.
func (s *Service) WaysIn(ctx context.Context, user User, issuer string) (WaysIn, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (ways WaysIn, err error) {
		err = tx.Raw(`
			SELECT u.password_hash <> '' AS has_password, i.subject IS NOT NULL AS linked, i.email AS linked_as, i.created_at AS linked_at
			FROM users u LEFT JOIN identities i ON i.user_id = u.id AND i.issuer = ? WHERE u.id = ?`, issuer, user.ID).Scan(&ways).Error
		return ways, err
	})
}

// SignInAs starts a session for the user that identity is linked to, or refuses with UNAUTHENTICATED.
func (s *Service) SignInAs(ctx context.Context, identity sso.Identity) (Session, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		// The update holds the row, so a sign-in cannot slip past the unlinking that was meant to shut it out.
		var user User
		err := tx.Raw(`
			UPDATE identities i SET email = ? FROM users u WHERE u.id = i.user_id AND i.issuer = ? AND i.subject = ?
			RETURNING u.id, u.email, u.name`, addressOf(identity), identity.Issuer, identity.Subject).Scan(&user).Error
		if err != nil {
			return Session{}, fmt.Errorf("look up an identity: %w", err)
		}
		if user.ID == uuid.Nil {
			return Session{}, errNotLinked
		}
		return startSession(tx, user)
	})
}

// BeginLink trades a signed-in user's password for the ticket that Link needs, so
// that a borrowed browser cannot be given a way back in. Refusals blame the field "current".
func (s *Service) BeginLink(ctx context.Context, user User, password string) (string, error) {
	stored, err := s.confirm(ctx, user, password)
	if err != nil {
		return "", err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (string, error) {
		if err := holdPassword(tx, stored); err != nil {
			return "", err
		}
		return linkTicket.issue(tx, user.ID)
	})
}

// Link spends a signed-in user's own ticket on making identity a way in to their account.
func (s *Service) Link(ctx context.Context, user User, ticket string, identity sso.Identity) error {
	return s.db.Unscoped(ctx, func(tx *db.Tx) error {
		if err := linkTicket.spend(tx, ticket, user); err != nil {
			return err
		}
		if err := insertIdentity(tx, user, identity); err != nil {
			return err
		}
		return auditAccount(tx, user, "sso.link")
	})
}

// Unlink ends single sign-on for user, and every session but the one that it returns.
// The password shows that they still have a way in. Refusals blame the field "current".
func (s *Service) Unlink(ctx context.Context, user User, password string) (Session, error) {
	if s.config.NoPasswords {
		return Session{}, fault.New(fault.Conflict, "Passwords are switched off here, so this is your only way in.")
	}
	stored, err := s.confirm(ctx, user, password)
	if err != nil {
		return Session{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		if err := holdPassword(tx, stored); err != nil {
			return Session{}, err
		}
		if err := unlink(tx, user); err != nil {
			return Session{}, err
		}
		return restartSessions(tx, user)
	})
}

// RecoverAs is ResetPassword for single sign-on: it makes identity the user's only way in.
func (s *Service) RecoverAs(ctx context.Context, reset Reset, identity sso.Identity) (Session, error) {
	user, err := s.CheckReset(ctx, reset.Token)
	if err != nil {
		return Session{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Session, error) {
		if err := reclaim(tx, reset, user); err != nil {
			return Session{}, err
		}
		if err := insertIdentity(tx, user, identity); err != nil {
			return Session{}, err
		}
		return setPassword(tx, user, "", "sso.link")
	})
}

func insertIdentity(tx *db.Tx, user User, identity sso.Identity) error {
	err := tx.Exec(`INSERT INTO identities (issuer, subject, user_id, email) VALUES (?, ?, ?, ?)`,
		identity.Issuer, identity.Subject, user.ID, addressOf(identity)).Error
	if db.IsDuplicate(err) {
		return fault.New(fault.Duplicate, "That sign-in is already linked to an account, or this account to another sign-in.")
	}
	return err
}

func unlink(tx *db.Tx, user User) error {
	deleted := tx.Exec(`DELETE FROM identities WHERE user_id = ?`, user.ID)
	if deleted.Error != nil || deleted.RowsAffected == 0 {
		return deleted.Error
	}
	return auditAccount(tx, user, "sso.unlink")
}

// addressOf returns "" if the provider gave no usable address.
func addressOf(identity sso.Identity) string {
	email, _ := cleanEmail(identity.Email)
	return email
}
