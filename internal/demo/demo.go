// Package demo fills an empty Postern with two made-up workspaces. Everything
// goes through the services that people use, and every address is under .example.
package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	calls "github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

const passwordLength = 16

// Services are what the sample data is made with.
type Services struct {
	Accounts    *account.Service
	Credentials *credential.Service
	Records     *record.Service
	Webhooks    *webhook.Service
	Documents   *document.Service
	Memory      *memory.Service
	Mailboxes   *mailbox.Service
	Triage      *triage.Service
	Drafts      *draft.Service
	Chat        *chat.Service
	Calendars   *calendar.Service
	Calls       *calls.Service
	Profiles    *profile.Service
	Tasks       *task.Service
	Teams       *team.Service
}

// Workspace says how to get into one sample workspace. Scripts depend on its JSON.
type Workspace struct {
	Slug   string `json:"slug"`
	Owner  Login  `json:"owner"`
	Member Login  `json:"member"`
	// Key is the owner's, with every scope.
	Key string `json:"key"`

	seeder *seeder
}

// Login signs a person in.
type Login struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

// Seed makes the workspaces acme and globex.
func Seed(ctx context.Context, services Services) ([]Workspace, error) {
	var workspaces []Workspace
	for _, firm := range []firm{acme, globex} {
		s := &seeder{Services: services, firm: firm, made: Workspace{Slug: firm.slug}}
		for _, step := range []func(context.Context) error{
			s.addTeam, s.addCustomers, s.addProjects, s.addDocuments, s.addMemory, s.addAutomation, s.addMishap,
			s.addChat, s.addTasks, s.addTeams, s.addCalendar, s.addCalls,
		} {
			if err := step(ctx); err != nil {
				return nil, fmt.Errorf("make the sample workspace %s: %w", firm.slug, err)
			}
		}
		s.made.seeder = s
		workspaces = append(workspaces, s.made)
	}
	return workspaces, nil
}

type seeder struct {
	Services

	firm          firm
	made          Workspace
	owner, member access.Principal
}

func (s *seeder) addTeam(ctx context.Context) (err error) {
	operator := s.Accounts.Operator()
	if _, s.made.Owner, err = s.addUser(ctx, s.firm.owner); err != nil {
		return err
	}
	founded, err := operator.CreateWorkspace(ctx, account.NewWorkspace{Name: s.firm.name, Slug: s.firm.slug}, s.made.Owner.Email)
	if err != nil {
		return err
	}
	s.owner = founded.Owner

	var member account.User
	if member, s.made.Member, err = s.addUser(ctx, s.firm.member); err != nil {
		return err
	}
	if s.member, err = operator.AddMember(ctx, s.owner.Workspace, member, access.MemberRole); err != nil {
		return err
	}
	key, err := s.Credentials.CreateKey(ctx, s.owner, credential.NewKey{Name: "Demo key", Scopes: access.AllScopes()})
	s.made.Key = key.Token
	return err
}

func (s *seeder) addUser(ctx context.Context, name string) (account.User, Login, error) {
	first, _, _ := strings.Cut(name, " ")
	login := Login{Email: localPart(first) + "@" + s.firm.slug + ".example", Password: strings.ToLower(rand.Text()[:passwordLength])}
	user, err := s.Accounts.Operator().CreateUser(ctx, account.NewUser{Name: name, Email: login.Email, Password: login.Password})
	return user, login, err
}

// addAutomation shows a narrow role, and a service member whose key has only that.
func (s *seeder) addAutomation(ctx context.Context) error {
	role, err := s.Accounts.CreateRole(ctx, s.owner, "Lead capture", access.Rights{Objects: map[string][]access.Action{
		"contacts":  {access.Read, access.Create, access.Update},
		"companies": {access.Read, access.Create},
	}})
	if err != nil {
		return err
	}
	service, err := s.Accounts.AddServiceMember(ctx, s.owner, "Website forms", role.Name)
	if err != nil {
		return err
	}
	_, err = s.Credentials.CreateKey(ctx, s.owner, credential.NewKey{
		Name: "Contact form", Member: service.ID, Scopes: []access.Scope{access.WorkspaceRead, access.WorkspaceWrite}, Lifetime: credential.Forever,
	})
	return err
}
