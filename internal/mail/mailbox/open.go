package mailbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// twins are the scopes of the two toolsets that open the same services.
var twins = map[access.Scope]access.Scope{
	access.GmailRead: access.MailRead, access.MailRead: access.GmailRead,
	access.GmailWrite: access.MailWrite, access.MailWrite: access.GmailWrite,
}

// Require refuses p unless it holds each scope, or its twin: mail:read for gmail:read, and mail:write for gmail:write.
func Require(p access.Principal, scopes ...access.Scope) error {
	for _, scope := range scopes {
		if twin, ok := twins[scope]; !p.Opens(scope) && (!ok || !p.Opens(twin)) {
			toolset, verb, _ := strings.Cut(string(scope), ":")
			return access.Denied(access.Action(verb), toolset)
		}
	}
	return nil
}

// Open returns p's mailbox with the address account, or the first linked if that is empty. It does not call Google.
func (s *Service) Open(ctx context.Context, p access.Principal, scope access.Scope, account string) (*Mailbox, error) {
	links, err := s.linksOf(ctx, p, scope)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(links, account)
	if err != nil {
		return nil, err
	}
	return s.open(chosen, links)
}

// OpenID is Open for a stored mailbox id. One that has been erased since gives GMAIL_NOT_CONNECTED.
func (s *Service) OpenID(ctx context.Context, p access.Principal, scope access.Scope, id uuid.UUID) (*Mailbox, error) {
	links, err := s.linksOf(ctx, p, scope)
	if err != nil {
		return nil, err
	}
	return s.openAmong(links, id)
}

// OpenForJob is OpenID for background work, which has no principal.
func (s *Service) OpenForJob(ctx context.Context, workspace, id uuid.UUID) (*Mailbox, error) {
	links, err := s.readLinks(ctx, workspace, `id = $1`, id)
	if err != nil {
		return nil, err
	}
	return s.openAmong(links, id)
}

// Find lets an id find its own mailbox: it calls try on each of p's in turn, until one does not answer
// NOT_FOUND. With an account, it tries only that. If the id may be in a mailbox that could not be asked, the error says why.
func Find[T any](ctx context.Context, s *Service, p access.Principal, scope access.Scope, account string, try func(*Mailbox) (T, error)) (found T, err error) {
	links, err := s.linksOf(ctx, p, scope)
	if err != nil {
		return found, err
	}
	candidates := links
	if account != "" || len(links) == 0 {
		chosen, err := choose(links, account)
		if err != nil {
			return found, err
		}
		candidates = []link{chosen}
	}
	var refusal error
	for _, l := range candidates {
		m, err := s.open(l, links)
		if err == nil {
			found, err = try(m)
		}
		if fault.CodeOf(err) != fault.NotFound && !couldNotAsk(err) {
			return found, err
		}
		if refusal == nil || fault.CodeOf(refusal) == fault.NotFound && couldNotAsk(err) {
			refusal = err
		}
	}
	return found, refusal
}

func couldNotAsk(err error) bool {
	return fault.CodeOf(err) == Reconnect ||
		errors.Is(err, backend.ErrRateLimited) || errors.Is(err, backend.ErrUnavailable) || errors.Is(err, backend.ErrBlocked)
}

func (s *Service) linksOf(ctx context.Context, p access.Principal, scope access.Scope) ([]link, error) {
	if err := Require(p, scope); err != nil {
		return nil, err
	}
	return s.readLinks(ctx, p.Workspace.ID, `member_id = $1`, p.Member.ID)
}

// Names reports whether a caller's account argument fits a mailbox's address. An empty one fits any.
func Names(account, address string) bool {
	account = strings.TrimSpace(account)
	return account == "" || strings.EqualFold(account, address)
}

func choose(links []link, account string) (link, error) {
	if len(links) == 0 {
		return link{}, ErrNotConnected
	}
	for _, l := range links {
		if Names(account, l.Address) {
			return l, nil
		}
	}
	return link{}, fault.New(NotConnected, "No mailbox with that address is linked.").
		Expecting("one of %s", strings.Join(addresses(links, uuid.Nil), ", ")).Then("gmail_connect").On("account")
}

func addresses(links []link, except uuid.UUID) (all []string) {
	for _, l := range links {
		if l.ID != except {
			all = append(all, l.Address)
		}
	}
	return all
}

func (s *Service) openAmong(links []link, id uuid.UUID) (*Mailbox, error) {
	i := slices.IndexFunc(links, func(l link) bool { return l.ID == id })
	if i < 0 {
		return nil, ErrNotConnected
	}
	return s.open(links[i], links)
}

func (s *Service) open(l link, all []link) (*Mailbox, error) {
	switch {
	case l.State != Connected:
		return nil, l.State.refusal(l.Address)
	case !s.Configured():
		return nil, errNotConfigured
	}
	session, err := s.sessionOf(l)
	if err != nil {
		return nil, err
	}
	gate := s.gateOf(l.Address)
	return &Mailbox{
		Backend:   &guard{service: s, link: l, inner: session.account, gate: gate},
		Workspace: l.Workspace, ID: l.ID, Member: l.Member, Address: l.Address,
		Others: addresses(all, l.ID), LabelWeights: l.LabelWeights,
		session: session, gate: gate,
	}, nil
}
