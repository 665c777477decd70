// Package account keeps users and their sessions, and each workspace's members,
// roles and invitations.
//
// Two rules hold throughout: nobody grants or takes away rights that they do
// not hold, and a workspace always has an owner who can sign in.
package account

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Config is what a Service is told by the server.
type Config struct {
	// Furnish fills a new workspace, inside the transaction that creates it and bound to it.
	Furnish func(*db.Tx, access.Workspace) error
	// Holdings are what other features keep for a member.
	Holdings []Holding
	// OpenSignUp lets anyone make an account and a workspace.
	OpenSignUp bool
	// NoPasswords leaves single sign-on as the only way in.
	NoPasswords bool
	// Mail says that a Courier will do each MailJob.
	Mail bool
	// PasswordCost is left zero, except by tests that hash many passwords.
	PasswordCost secret.Cost
}

// Service manages accounts.
type Service struct {
	db        *db.DB
	config    Config
	passwords *secret.Passwords
}

// New returns a Service on database.
func New(database *db.DB, config Config) *Service {
	return &Service{db: database, config: config, passwords: secret.NewPasswords(config.PasswordCost)}
}

// Sweep deletes expired sessions, links, invitations and counts of attempts.
// They have stopped working already; this only frees their space.
func (s *Service) Sweep(ctx context.Context) error {
	for _, table := range []string{"user_tokens", "invitations", "throttles"} {
		err := s.db.Unscoped(ctx, func(tx *db.Tx) error {
			return tx.Exec(`DELETE FROM ` + table + ` WHERE expires_at <= now()`).Error
		})
		if err != nil {
			return fmt.Errorf("sweep %s: %w", table, err)
		}
	}
	return nil
}

// unscoped is db.Unscoped for a transaction with a result.
func unscoped[T any](ctx context.Context, s *Service, fn func(*db.Tx) (T, error)) (T, error) {
	var result T
	err := s.db.Unscoped(ctx, func(tx *db.Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	if err != nil {
		var none T
		return none, err
	}
	return result, nil
}
