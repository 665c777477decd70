package mailbox

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/google"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

const (
	// CallbackPath is where Google sends the browser back to.
	CallbackPath = "/gmail/callback"
	// MaxMailboxes is how many one member may link.
	MaxMailboxes = 10

	attemptToken    secret.Prefix = "pstg_"
	attemptLifetime               = 30 * time.Minute
	maxAttempts                   = 20
	verifierPurpose               = "google pkce verifier"
)

var (
	errSpentOffer = fault.New(fault.NotFound, "That link has expired, has been used, or was made for someone else. Nothing was linked.")
	errSpentVisit = fault.New(fault.NotFound, "That visit to Google has expired, or began in another browser. Nothing was linked.")
	errDeclined   = fault.New(fault.ValueInvalid, "Google did not give its permission. Nothing was linked.")
	errUnticked   = fault.New(Reconnect, "The Gmail box was left unticked at Google, so nothing was linked. Link again, and tick it.").Then("gmail_connect")
	errNoPerson   = fault.New(fault.AccessDenied, "Only a member who can sign in has mailboxes.")
)

// Offer is an invitation to link a mailbox. It works once, in a browser signed in as the member that it was made for.
type Offer struct {
	URL       string    `json:"auth_url"`
	State     string    `json:"state"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Connect makes an Offer. The hint, which may be empty, is the address to suggest at Google.
func (s *Service) Connect(ctx context.Context, p access.Principal, hint string) (Offer, error) {
	if err := Require(p, access.GmailRead); err != nil {
		return Offer{}, err
	}
	if !s.Configured() {
		return Offer{}, errNotConfigured
	}
	if hint = strings.TrimSpace(hint); hint != "" {
		if parsed, err := mail.ParseAddress(hint); err != nil || parsed.Address != hint || len(hint) > 254 {
			return Offer{}, fault.New(fault.ValueInvalid, "account is not an email address.").Expecting("an address such as name@example.com").On("account")
		}
	}
	offer := Offer{State: attemptToken.New(), ExpiresAt: s.now().Add(attemptLifetime).Truncate(time.Second)}
	offer.URL = s.config.Origin() + "/w/" + p.Workspace.Slug + "/mailboxes/connect?" + url.Values{"state": {offer.State}}.Encode()
	err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := holdPerson(tx, p); err != nil {
			return err
		}
		return tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`DELETE FROM mailbox_attempts WHERE token_hash IN (
				SELECT token_hash FROM mailbox_attempts WHERE member_id = $1 AND step = 'offered' ORDER BY expires_at DESC OFFSET $2)`, p.Member.ID, maxAttempts-1)
			batch.Queue(`INSERT INTO mailbox_attempts (workspace_id, token_hash, member_id, step, hint, expires_at) VALUES ($1, $2, $3, 'offered', $4, $5)`,
				p.Workspace.ID, secret.Hash(offer.State), p.Member.ID, hint, offer.ExpiresAt)
		})
	})
	if err != nil {
		return Offer{}, fmt.Errorf("offer to link a mailbox: %w", err)
	}
	return offer, nil
}

// holdPerson keeps p's membership from ending, and p's mailboxes from being counted twice, until the transaction has.
func holdPerson(tx *db.Tx, p access.Principal) error {
	held := tx.Exec(`SELECT FROM members WHERE id = ? AND user_id IS NOT NULL AND removed_at IS NULL FOR NO KEY UPDATE`, p.Member.ID)
	if held.Error == nil && held.RowsAffected == 0 {
		return errNoPerson
	}
	return held.Error
}

// Begin spends an Offer's state in the member's browser, and returns Google's page. The browser is named by its session's token.
func (s *Service) Begin(ctx context.Context, p access.Principal, offered, browser string) (string, error) {
	if err := s.requireBrowser(p); err != nil {
		return "", err
	}
	// Google gets a state of its own, which no assistant has seen. It names the workspace, as the callback's path cannot.
	state := p.Workspace.Slug + "." + attemptToken.New()
	consent := google.NewConsent(s.config.Origin() + CallbackPath)
	var hint string
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`
			UPDATE mailbox_attempts SET token_hash = $4, step = 'at_google', session_hash = $5, verifier = $6, expires_at = $7
			WHERE token_hash = $1 AND member_id = $2 AND step = 'offered' AND expires_at > $3 RETURNING hint`,
			secret.Hash(offered), p.Member.ID, s.now(), secret.Hash(state), secret.Hash(browser),
			s.config.Secret.Seal(verifierPurpose, state, []byte(consent.Verifier)), s.now().Add(attemptLifetime),
		).QueryRow(func(row pgx.Row) error { return row.Scan(&hint) })
	})
	if db.IsNoRows(err) {
		return "", errSpentOffer
	} else if err != nil {
		return "", fmt.Errorf("begin to link a mailbox: %w", err)
	}
	return s.config.Google.ConsentURL(consent, state, hint), nil
}

// WorkspaceOf returns the slug in a state that came back from Google. It proves nothing.
func WorkspaceOf(state string) (slug string, ok bool) {
	slug, token, _ := strings.Cut(state, ".")
	return slug, slug != "" && attemptToken.Matches(token)
}

func (s *Service) requireBrowser(p access.Principal) error {
	switch {
	case p.Credential != nil:
		return errNoPerson
	case !s.Configured():
		return errNotConfigured
	}
	return nil
}

// Finish links the mailbox that the member chose at Google, and returns its address.
// It takes the callback's state and code, in the browser that Begin was given. No code means that they declined.
func (s *Service) Finish(ctx context.Context, p access.Principal, state, code, browser string) (string, error) {
	if err := s.requireBrowser(p); err != nil {
		return "", err
	}
	consent, err := s.spendVisit(ctx, p, state, browser)
	if err != nil {
		return "", err
	}
	if code == "" {
		return "", errDeclined
	}
	grant, err := s.config.Google.Exchange(ctx, consent, code)
	if err != nil {
		return "", s.failedToLink(ctx, p, err)
	}
	account := s.config.Google.Open(grant)
	profile, err := account.Profile(ctx)
	if err != nil {
		return "", s.failedToLink(ctx, p, err)
	}
	l, err := s.keep(ctx, p, strings.ToLower(profile.Address), grant)
	if err != nil {
		return "", err
	}
	s.sessions.Add(l.sessionKey(), &session{account: account}) // which spares the first call a new access token
	return l.Address, nil
}

func (s *Service) spendVisit(ctx context.Context, p access.Principal, state, browser string) (google.Consent, error) {
	var sealed []byte
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`
			DELETE FROM mailbox_attempts
			WHERE token_hash = $1 AND member_id = $2 AND step = 'at_google' AND session_hash = $3 AND expires_at > $4 RETURNING verifier`,
			secret.Hash(state), p.Member.ID, secret.Hash(browser), s.now(),
		).QueryRow(func(row pgx.Row) error { return row.Scan(&sealed) })
	})
	if err != nil && !db.IsNoRows(err) {
		return google.Consent{}, fmt.Errorf("finish linking a mailbox: %w", err)
	}
	verifier, err := s.config.Secret.Open(verifierPurpose, state, sealed)
	if err != nil {
		return google.Consent{}, errSpentVisit
	}
	return google.Consent{RedirectURL: s.config.Origin() + CallbackPath, Verifier: string(verifier)}, nil
}

// failedToLink remembers an unticked box for a day, so that the assistant that is waiting can learn of it.
func (s *Service) failedToLink(ctx context.Context, p access.Principal, err error) error {
	if errors.Is(err, backend.ErrScopeMissing) {
		err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO mailbox_attempts (workspace_id, token_hash, member_id, step, expires_at) VALUES ($1, $2, $3, 'unticked', $4)`,
				p.Workspace.ID, secret.Hash(attemptToken.New()), p.Member.ID, s.now().Add(24*time.Hour))
		})
		if err != nil {
			return fmt.Errorf("note an unticked scope: %w", err)
		}
		return errUnticked
	}
	s.config.Log.WarnContext(ctx, "a mailbox could not be linked", "error", err)
	failure, ok := errors.AsType[*backend.Error](err)
	if !ok || errors.Is(err, backend.ErrRevoked) {
		return errDeclined
	}
	return explain(failure, "that account", "account", s.now())
}

// keep stores a grant. Linking an address again keeps its place, its weights and whatever is not erased.
func (s *Service) keep(ctx context.Context, p access.Principal, address string, grant google.Grant) (l link, err error) {
	err = s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := holdPerson(tx, p); err != nil {
			return err
		}
		var links []link
		if err := tx.Batch(queueLinks(&links, selectLinks(`member_id = $1`), p.Member.ID)); err != nil {
			return err
		}
		l = link{Workspace: p.Workspace.ID, ID: db.NewID(), Member: p.Member.ID, Address: address, LabelWeights: defaultWeights(), LinkedAt: s.now()}
		if i := slices.IndexFunc(links, func(l link) bool { return l.Address == address }); i >= 0 {
			l = links[i]
		} else if len(links) >= MaxMailboxes {
			return fault.New(fault.TooLarge, "A member can link %d mailboxes. Disconnect one first.", MaxMailboxes)
		}
		l.State, l.SealedToken, l.Scopes, l.GrantedAt = Connected, s.sealToken(l.ID, grant.RefreshToken), grant.Scopes, s.now()
		if err := saveLink(tx, l, s.now().Add(checkInterval)); err != nil {
			return err
		}
		if err := tx.Exec(`DELETE FROM mailbox_attempts WHERE member_id = ? AND step = 'unticked'`, p.Member.ID).Error; err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "mailbox.link", Targets: []string{l.ref()}})
	})
	if err != nil {
		return link{}, fmt.Errorf("link a mailbox: %w", err)
	}
	return l, nil
}
