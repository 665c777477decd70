package account

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/ratelimit"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Arrival is a new user's first session, and the workspace to show them.
type Arrival struct {
	Session   Session
	Workspace access.Workspace
}

// NeedsSetUp reports whether nobody has an account yet.
func (s *Service) NeedsSetUp(ctx context.Context) (bool, error) { return unscoped(ctx, s, hasNoUsers) }

func hasNoUsers(tx *db.Tx) (none bool, err error) {
	if err := tx.Raw(`SELECT NOT EXISTS (SELECT FROM users)`).Scan(&none).Error; err != nil {
		return false, fmt.Errorf("look for users: %w", err)
	}
	return none, nil
}

// IssueSetUp returns the token of a set-up link, or "" once anyone has an account.
// Each replica may print its own; the first account ends them all.
func (s *Service) IssueSetUp(ctx context.Context) (string, error) {
	return unscoped(ctx, s, func(tx *db.Tx) (string, error) {
		if none, err := hasNoUsers(tx); err != nil || !none {
			return "", err
		}
		return setUpToken.issue(tx, uuid.Nil)
	})
}

// CheckSetUp refuses with NOT_FOUND unless token can set the server up.
func (s *Service) CheckSetUp(ctx context.Context, token string) error {
	return s.db.Unscoped(ctx, func(tx *db.Tx) error { return checkSetUp(tx, token) })
}

func checkSetUp(tx *db.Tx, token string) error {
	if _, err := setUpToken.holder(tx, token); err != nil {
		return err
	}
	if none, err := hasNoUsers(tx); err != nil || none {
		return err
	}
	return errDeadLink
}

// SetUp spends a set-up link on the first user and their workspace.
func (s *Service) SetUp(ctx context.Context, token string, user NewUser, workspace NewWorkspace) (Arrival, error) {
	if err := s.CheckSetUp(ctx, token); err != nil {
		return Arrival{}, err
	}
	return s.arrive(ctx, user, workspace, func(tx *db.Tx) error {
		// There is no row to lock yet, and only one caller may be first.
		if err := tx.Exec(`LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`).Error; err != nil {
			return fmt.Errorf("lock users: %w", err)
		}
		return checkSetUp(tx, token)
	})
}

// OpenSignUp reports whether anyone may make an account.
func (s *Service) OpenSignUp() bool { return s.config.OpenSignUp }

// SignUp makes a user and their workspace, where sign-up is open. from is the client's address.
func (s *Service) SignUp(ctx context.Context, from netip.Addr, user NewUser, workspace NewWorkspace) (Arrival, error) {
	if !s.config.OpenSignUp {
		return Arrival{}, fault.New(fault.AccessDenied, "Sign-up is closed here. Ask a workspace's admin for an invitation.")
	}
	if err := user.requireVouchedAddress(); err != nil {
		return Arrival{}, err
	}
	if err := s.spend(ctx, limitOf(signUps, "sign-up", ratelimit.Network(from).String())); err != nil {
		return Arrival{}, err
	}
	return s.arrive(ctx, user, workspace, func(*db.Tx) error { return nil })
}

func (s *Service) arrive(ctx context.Context, in NewUser, workspace NewWorkspace, admit func(*db.Tx) error) (Arrival, error) {
	user, err := s.prepare(ctx, in)
	if err != nil {
		return Arrival{}, err
	}
	return unscoped(ctx, s, func(tx *db.Tx) (Arrival, error) {
		if err := admit(tx); err != nil {
			return Arrival{}, err
		}
		if err := insertUser(tx, user); err != nil {
			return Arrival{}, err
		}
		owner, err := s.found(tx, user.User, workspace)
		if err != nil {
			return Arrival{}, err
		}
		session, err := startSession(tx, user.User)
		return Arrival{Session: session, Workspace: owner.Workspace}, err
	})
}
