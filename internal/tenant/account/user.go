package account

import (
	"context"
	"fmt"
	"net/mail"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/base/sso"
)

const maxEmailLength = 254

// User is a person who signs in. Nothing has proved that the address is theirs.
type User struct {
	ID    uuid.UUID
	Email string
	Name  string
}

// NewUser is what a person gives to make an account. Refusals blame the fields "name", "email" and "password".
type NewUser struct {
	Name, Email, Password string
	// identity stands in for the password.
	identity *sso.Identity
}

type storedUser struct {
	User

	PasswordHash string
	// identity is set only on a user who is about to be inserted.
	identity *sso.Identity
}

// Rename changes a user's name, there and in every workspace that they belong to.
func (s *Service) Rename(ctx context.Context, user User, name string) error {
	name, err := label.Clean("name", name)
	if err != nil {
		return err
	}
	return s.db.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Exec(`
			WITH renamed AS (UPDATE users SET name = ? WHERE id = ?)
			UPDATE members SET name = ? WHERE user_id = ? AND removed_at IS NULL`, name, user.ID, name, user.ID).Error
	})
}

// prepare checks in and hashes its password, which is too slow to do in a transaction.
func (s *Service) prepare(ctx context.Context, in NewUser) (storedUser, error) {
	if in.identity != nil {
		return userFromProvider(in)
	}
	user, err := newUser(in.Name, in.Email)
	if err != nil {
		return storedUser{}, err
	}
	user.PasswordHash, err = s.hashNewPassword(ctx, in.Password)
	return user, err
}

func newUser(name, email string) (storedUser, error) {
	name, err := label.Clean("name", name)
	if err != nil {
		return storedUser{}, err
	}
	email, err = cleanEmail(email)
	return storedUser{User: User{ID: db.NewID(), Email: email, Name: name}}, err
}

func cleanEmail(text string) (string, error) {
	text = strings.TrimSpace(text)
	invisible := func(r rune) bool { return !unicode.IsGraphic(r) }
	if address, err := mail.ParseAddress(text); err != nil || address.Address != text || len(text) > maxEmailLength || strings.ContainsFunc(text, invisible) {
		return "", fault.New(fault.ValueInvalid, "Enter an email address, such as name@company.example.").On("email")
	}
	return strings.ToLower(text), nil
}

func insertUser(tx *db.Tx, user storedUser) error {
	err := tx.Exec(`INSERT INTO users (id, email, name, password_hash) VALUES (?, ?, ?, ?)`, user.ID, user.Email, user.Name, user.PasswordHash).Error
	if db.IsDuplicate(err) {
		return fault.New(fault.Duplicate, "There is already an account with this address. Sign in instead.").On("email")
	}
	if err != nil || user.identity == nil {
		return err
	}
	return insertIdentity(tx, user.User, *user.identity)
}

// findUser returns the zero user, who has no password, if nobody has the address.
func findUser(tx *db.Tx, email string) (user storedUser, err error) {
	if clean, invalid := cleanEmail(email); invalid == nil {
		err = tx.Raw(`SELECT id, email, name, password_hash FROM users WHERE email = ?`, clean).Scan(&user).Error
	}
	if err != nil {
		return storedUser{}, fmt.Errorf("find a user: %w", err)
	}
	return user, nil
}
