package account

import (
	"cmp"
	"strings"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/base/sso"
)

// NewUserAs describes someone who makes an account through single sign-on, with no password.
func NewUserAs(identity sso.Identity) NewUser {
	return NewUser{Name: identity.Name, Email: addressOf(identity), identity: &identity}
}

// userFromProvider does not refuse a name, because the person has no field to mend it in.
func userFromProvider(in NewUser) (storedUser, error) {
	if in.Email == "" {
		return storedUser{}, fault.New(fault.ValueInvalid, "Your provider gave no email address, and an account needs one.")
	}
	mailbox, _, _ := strings.Cut(in.Email, "@")
	name, _ := label.Clean("name", in.Name)
	fallback, _ := label.Clean("name", mailbox)
	return storedUser{User: User{ID: db.NewID(), Email: in.Email, Name: cmp.Or(name, fallback, "New member")}, identity: in.identity}, nil
}

// requireVouchedAddress keeps open sign-up from taking a provider's word for what it has not checked.
func (in NewUser) requireVouchedAddress() error {
	if in.identity != nil && !in.identity.EmailVerified {
		return fault.New(fault.AccessDenied, "Your provider has not verified your email address. Verify it there, or ask a workspace's admin for an invitation.")
	}
	return nil
}

// invitedAs gives a new user the invitation's address. The link is what admits them, so
// a provider's address need not be verified: it only catches the wrong account being used.
func (in NewUser) invitedAs(invitation Invitation) (NewUser, error) {
	if in.identity != nil && in.Email != "" && in.Email != invitation.Email {
		return in, errWrongInvitee(invitation, in.Email)
	}
	in.Email = invitation.Email
	return in, nil
}

func errWrongInvitee(invitation Invitation, email string) error {
	return fault.New(fault.AccessDenied, "This invitation is for %s, and you are signed in as %s.", invitation.Email, email)
}
