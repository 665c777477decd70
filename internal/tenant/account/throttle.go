package account

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/ratelimit"
	"github.com/postern-mcp/postern/internal/base/secret"
)

// The most wrong passwords in a window, which opens with the first and is never prolonged.
const (
	throttleWindow = 15 * time.Minute

	perGuesser = 10 // at one account, from one network or from its known browsers
	perNetwork = 50 // at any accounts
	perAccount = 50 // from any networks
	signUps    = 10 // per network, whatever their outcome
)

// limit caps the attempts that share a key. The counts are in Postgres, so replicas share them.
type limit struct {
	key  secret.Digest
	most int
}

func limitOf(most int, key ...string) limit {
	return limit{key: secret.Hash(strings.Join(key, " ")), most: most}
}

// limitsOn returns the limits on an attempt. A refused attempt does not count, so
// one network cannot use up an account's allowance. Many networks can, but a
// browser that has signed in before has an allowance of its own.
func limitsOn(tx *db.Tx, attempt Attempt, user User) ([]limit, error) {
	known, err := browserToken.holder(tx, attempt.Browser)
	if err == nil && known.ID == user.ID {
		return []limit{limitOf(perGuesser, "browser", user.ID.String())}, nil
	}
	if err != nil && fault.CodeOf(err) == "" {
		return nil, err
	}
	email, _ := cleanEmail(attempt.Email) // what is not an address shares one count
	from := ratelimit.Network(attempt.From).String()
	return []limit{limitOf(perGuesser, "guesser", from, email), limitOf(perNetwork, "network", from), limitOf(perAccount, "account", email)}, nil
}

// checkPassword counts the attempt before it verifies, so that simultaneous guesses
// cannot outrun the count, and takes it back if the password is right.
func (s *Service) checkPassword(ctx context.Context, limits []limit, user storedUser, password string) error {
	if err := s.spend(ctx, limits...); err != nil {
		return err
	}
	right, err := s.passwords.Verify(ctx, user.PasswordHash, password)
	if err != nil {
		return err
	}
	if !right {
		return errWrongPassword
	}
	return s.db.Unscoped(ctx, func(tx *db.Tx) error {
		for _, l := range limits {
			if err := tx.Exec(`UPDATE throttles SET attempts = attempts - 1 WHERE key = ? AND attempts > 0`, l.key).Error; err != nil {
				return fmt.Errorf("take back an attempt: %w", err)
			}
		}
		return nil
	})
}

// spend counts an attempt against every limit, or against none if one is used up.
func (s *Service) spend(ctx context.Context, limits ...limit) error {
	return s.db.Unscoped(ctx, func(tx *db.Tx) error { return count(tx, limits...) })
}

// count is spend in a caller's transaction, whose rollback takes a refused attempt back.
func count(tx *db.Tx, limits ...limit) error {
	for _, l := range limits {
		var counted struct {
			Attempts  int
			ExpiresAt time.Time
		}
		err := tx.Raw(`
				INSERT INTO throttles AS t (key, attempts, expires_at) VALUES (?, 1, now() + make_interval(secs => ?))
				ON CONFLICT (key) DO UPDATE SET
					attempts = CASE WHEN t.expires_at > now() THEN t.attempts + 1 ELSE 1 END,
					expires_at = CASE WHEN t.expires_at > now() THEN t.expires_at ELSE excluded.expires_at END
				RETURNING attempts, expires_at`, l.key, throttleWindow.Seconds()).Scan(&counted).Error
		if err != nil {
			return fmt.Errorf("count an attempt: %w", err)
		}
		if counted.Attempts > l.most {
			return throttled(time.Until(counted.ExpiresAt))
		}
	}
	return nil
}

func throttled(wait time.Duration) error {
	if wait <= time.Minute {
		return fault.New(fault.Throttled, "Too many attempts. Try again in a minute.")
	}
	return fault.New(fault.Throttled, "Too many attempts. Try again in %.0f minutes.", math.Ceil(wait.Minutes()))
}
