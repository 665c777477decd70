package account

import (
	"context"
	"net/netip"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/ratelimit"
)

// MailQueue is the queue of MailJob.
const MailQueue = "mail"

// The most mail in one throttleWindow.
const (
	mailsToOne         = 3 // resets to one address, or invitations to it from one person
	resetsPerNetwork   = 20
	invitationsFromOne = 50
)

// MailJob asks a Courier to mail an invitation, or else a user's reset link.
type MailJob struct {
	Workspace  uuid.UUID `json:"workspace,omitzero"`
	Invitation uuid.UUID `json:"invitation,omitzero"`
	User       uuid.UUID `json:"user,omitzero"`
}

// Kind implements river.JobArgs.
func (MailJob) Kind() string { return "account_mail" }

// InsertOpts keeps trying for about four hours.
func (MailJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: MailQueue, MaxAttempts: 10}
}

// MailsResets reports whether people can ask for a reset link themselves.
func (s *Service) MailsResets() bool { return s.config.Mail && !s.config.NoPasswords }

// RequestReset has a reset link mailed to email, if a user has that address. It
// answers, counts and works the same either way. from is the client's address.
func (s *Service) RequestReset(ctx context.Context, from netip.Addr, email string) error {
	if !s.MailsResets() {
		return fault.New(fault.AccessDenied, "Ask whoever runs this server for a reset link.")
	}
	email, err := cleanEmail(email)
	if err != nil {
		return err
	}
	return s.db.Unscoped(ctx, func(tx *db.Tx) error {
		if err := count(tx, limitOf(resetsPerNetwork, "resets from", ratelimit.Network(from).String()), limitOf(mailsToOne, "resets to", email)); err != nil {
			return err
		}
		user, err := findUser(tx, email)
		if err != nil {
			return err
		}
		return tx.Enqueue(MailJob{User: user.ID}) // for nobody too, so that the time taken tells nothing
	})
}

// mailInvitation reports whether mail is on its way. Past a limit the invitation
// still stands, and its author passes the link on.
func (s *Service) mailInvitation(tx *db.Tx, invitation Invitation) (bool, error) {
	if !s.config.Mail {
		return false, nil
	}
	// By address, since one person can be a member of any number of workspaces.
	author := invitation.Author.Email
	err := tx.Unscoped(func() error {
		return count(tx, limitOf(invitationsFromOne, "invitations from", author), limitOf(mailsToOne, "invitations to", invitation.Email, author))
	})
	if fault.CodeOf(err) == fault.Throttled {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, tx.Enqueue(MailJob{Workspace: invitation.Workspace.ID, Invitation: invitation.ID})
}
