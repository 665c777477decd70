package account

import (
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
)

// How long each kind of token lasts.
const (
	SessionLifetime     = 30 * 24 * time.Hour
	BrowserLifetime     = 365 * 24 * time.Hour
	LinkLifetime        = 24 * time.Hour // set-up and reset links
	MailedResetLifetime = time.Hour
	InvitationLifetime  = 7 * 24 * time.Hour
	ProviderLifetime    = 15 * time.Minute // a visit to the single sign-on provider
)

// tokenKind is one kind of row in user_tokens.
type tokenKind struct {
	prefix   secret.Prefix
	lifetime time.Duration
	// refusal answers a token that is mistyped, spent or expired alike.
	refusal *fault.Error
}

var (
	errDeadLink = fault.New(fault.NotFound, "This link has expired, or has been used or withdrawn.")
	errSignIn   = fault.New(fault.Unauthenticated, "Sign in to continue.")

	sessionToken = tokenKind{"pstn_session_", SessionLifetime, errSignIn}
	browserToken = tokenKind{"pstn_browser_", BrowserLifetime, errSignIn}
	resetToken   = tokenKind{"pstn_reset_", LinkLifetime, errDeadLink}
	setUpToken   = tokenKind{"pstn_setup_", LinkLifetime, errDeadLink}

	mailedResetToken = tokenKind{resetToken.prefix, MailedResetLifetime, errDeadLink}
	linkTicket       = tokenKind{"pstn_link_", ProviderLifetime, fault.New(fault.AccessDenied, "Nothing was linked. Start again from your account page.")}
)

func (k tokenKind) issue(tx *db.Tx, user uuid.UUID) (string, error) {
	token := k.prefix.New()
	err := tx.Exec(`INSERT INTO user_tokens (hash, prefix, user_id, expires_at) VALUES (?, ?, ?, ?)`,
		secret.Hash(token), k.prefix, db.NullID(user), db.Now().Add(k.lifetime)).Error
	if err != nil {
		return "", fmt.Errorf("store a token: %w", err)
	}
	return token, nil
}

// holder returns the user that a live token was issued to: the zero user for a set-up link.
func (k tokenKind) holder(tx *db.Tx, token string) (User, error) { return k.holderVia(tx.Batch, token) }

func (k tokenKind) holderVia(send db.Sender, token string) (User, error) {
	if !k.prefix.Matches(token) {
		return User{}, k.refusal
	}
	var users []User
	hash := secret.Hash(token)
	err := send(func(batch *pgx.Batch) {
		batch.Queue(`
			SELECT u.id, coalesce(u.email, ''), coalesce(u.name, '') FROM user_tokens t LEFT JOIN users u ON u.id = t.user_id
			WHERE t.hash = $1 AND t.expires_at > now()`, hash[:],
		).Query(func(rows pgx.Rows) (err error) {
			users, err = pgx.CollectRows(rows, pgx.RowToStructByPos[User])
			return err
		})
	})
	if err != nil {
		return User{}, fmt.Errorf("look up a token: %w", err)
	}
	if len(users) == 0 {
		return User{}, k.refusal
	}
	return users[0], nil
}

// spend uses up a token of user's, and locks them. Under the lock, the second of two simultaneous uses finds it gone.
func (k tokenKind) spend(tx *db.Tx, token string, user User) error {
	if err := tx.Exec(`SELECT FROM users WHERE id = ? FOR NO KEY UPDATE`, user.ID).Error; err != nil {
		return fmt.Errorf("lock a user: %w", err)
	}
	holder, err := k.holder(tx, token)
	if err != nil {
		return err
	}
	if holder.ID != user.ID {
		return k.refusal
	}
	return forgetToken(tx, token)
}

func forgetToken(tx *db.Tx, token string) error {
	return tx.Exec(`DELETE FROM user_tokens WHERE hash = ?`, secret.Hash(token)).Error
}
