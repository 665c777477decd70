package account

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/mailer"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Courier does a MailJob. It makes each link as it sends it, so no token waits in the queue.
type Courier struct {
	Accounts *Service
	Mailer   *mailer.Mailer
	// InvitationLink and ResetLink return the address at which a token is spent.
	InvitationLink, ResetLink func(token string) string
}

const invitationText = `%s invited you to the workspace "%s" on Postern, with the role %s.

To join, open this link:

%s

It works once, until %s. If you did not expect this, ignore it.
`

const resetText = `Someone asked to reset the password of %s on Postern.

To choose a new one, open this link:

%s

It works once, within an hour. If you did not ask, ignore this: your password has not changed.
`

// Deliver sends the job's mail, unless its invitation has ended or its user does not exist.
func (c *Courier) Deliver(ctx context.Context, job MailJob) error {
	write := c.writeReset
	if job.Invitation != uuid.Nil {
		write = c.writeInvitation
	}
	message, err := unscoped(ctx, c.Accounts, func(tx *db.Tx) (mailer.Message, error) { return write(tx, job) })
	if errors.Is(err, errDeadLink) {
		return nil
	} else if err != nil {
		return err
	}
	return c.Mailer.Send(ctx, message)
}

// writeInvitation adds a second link, and leaves the one that the author was shown.
func (c *Courier) writeInvitation(tx *db.Tx, job MailJob) (message mailer.Message, err error) {
	token := invitationPrefix.New()
	err = invitedWhere(tx, roster.Where("i.workspace_id = ? AND i.id = ?", job.Workspace, job.Invitation), func(_ *roster.Roster, i Invitation) error {
		author := i.Author.Name
		if i.Author.Email != "" {
			author += " (" + i.Author.Email + ")"
		}
		message = mailer.Message{
			To: i.Email, Subject: "Join " + i.Workspace.Name + " on Postern",
			Body: fmt.Sprintf(invitationText, author, i.Workspace.Name, i.Role.Name, c.InvitationLink(token), i.ExpiresAt.Format("2 January 2006, 15:04 MST")),
		}
		return tx.Exec(`UPDATE invitations SET mailed_hash = ? WHERE id = ?`, secret.Hash(token), i.ID).Error
	})
	return message, err
}

// writeReset leaves earlier links working: anyone can ask, and must not be able to spoil them.
func (c *Courier) writeReset(tx *db.Tx, job MailJob) (mailer.Message, error) {
	var email string
	if err := tx.Raw(`SELECT email FROM users WHERE id = ?`, job.User).Scan(&email).Error; err != nil {
		return mailer.Message{}, fmt.Errorf("find a user: %w", err)
	}
	if email == "" {
		return mailer.Message{}, errDeadLink
	}
	token, err := mailedResetToken.issue(tx, job.User)
	return mailer.Message{To: email, Subject: "Reset your Postern password", Body: fmt.Sprintf(resetText, email, c.ResetLink(token))}, err
}
