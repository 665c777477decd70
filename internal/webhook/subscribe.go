package webhook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// MaxPerMember is how many webhooks a member's credentials have between them.
const MaxPerMember = 20

// Request asks for a webhook. With no types, it asks for all that the credential may read.
type Request struct {
	URL            string
	Types          []event.Type
	IdempotencyKey string
}

// Subscribed is a webhook, or else the approval that it waits for.
type Subscribed struct {
	Webhook

	// Secret is set once in a webhook's life.
	Secret   string
	Awaiting *approval.Awaiting
	// Linked are the member's mailboxes. Only Subscribe sets it.
	Linked []Mailbox
}

// Subscribe opens a webhook for p's credential, once a person has approved if it must ask.
// A repeat gives the same approval, and after that the same webhook. If a mailbox has been
// linked since, the repeat asks for that too.
func (s *Service) Subscribe(ctx context.Context, p access.Principal, request Request) (result Subscribed, err error) {
	if p.Credential == nil {
		return Subscribed{}, fault.New(fault.ValueInvalid, "A webhook needs a key or a connected app.")
	}
	err = s.change(ctx, p, func(tx *db.Tx) error {
		// No result is stored, as it would hold the secret: a repeat finds the webhook itself.
		_, _, err := idempotency.Once(tx, p, request.IdempotencyKey, request, func() (struct{}, error) { return struct{}{}, nil })
		if err != nil {
			return err
		}
		feed, linked, err := s.plan(tx, p, request)
		if err != nil {
			return err
		}
		result, err = s.subscribe(tx, p, feed, len(request.Types) == 0)
		result.Linked = linked
		return err
	})
	return result, err
}

// subscribe takes any webhook at the URL for the same if the call named no types, since what "all" means can change between repeats.
func (s *Service) subscribe(tx *db.Tx, p access.Principal, feed Feed, anyTypes bool) (Subscribed, error) {
	same, err := makeRoom(tx, p, feed, anyTypes)
	if err != nil {
		return Subscribed{}, err
	}
	if same != nil {
		if held, err := s.collect(tx, p, *same); err != nil || held.Secret != "" || !same.HasMail() || same.coversAll(feed.MailboxIDs) {
			return held, err
		}
		feed.Types = same.Types
	}
	switch asks, err := approval.MustAsk(tx, p, approval.Subscribe); {
	case err != nil:
		return Subscribed{}, err
	case asks:
		awaiting, err := s.ask(tx, p, feed)
		return Subscribed{Awaiting: awaiting}, err
	case same != nil:
		err := same.cover(tx, p, feed.MailboxIDs...)
		return Subscribed{Webhook: *same}, err
	}
	return s.open(tx, p, p, feed, true)
}

// Add opens a webhook for one of the credentials that a signed-in person speaks for. That is its approval.
func (s *Service) Add(ctx context.Context, p access.Principal, credentialID uuid.UUID, request Request) (result Subscribed, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		usable, err := credential.Wielded(r, access.WebhooksWrite)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(usable, func(c credential.Credential) bool { return c.ID == credentialID })
		if i < 0 {
			return fault.New(fault.ValueInvalid, "Choose a key or an app that has webhooks:write.").On("credential")
		}
		as := usable[i].Principal(p.Workspace)
		feed, _, err := s.plan(r.Tx, as, request)
		if err != nil {
			return err
		}
		switch same, err := makeRoom(r.Tx, as, feed, false); {
		case err != nil:
			return err
		case same != nil && !same.coversAll(feed.MailboxIDs):
			return fault.New(fault.Duplicate, "This URL has a webhook for these events. Add the new mailbox on that webhook's page.").On("url")
		case same != nil:
			return fault.New(fault.Duplicate, "This URL gets these events already.").On("url")
		}
		result, err = s.open(r.Tx, p, as, feed, true)
		return err
	})
	return result, err
}

// Usable returns the credentials that p can add a webhook for.
func (s *Service) Usable(ctx context.Context, p access.Principal) (usable []credential.Credential, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		usable, err = credential.Wielded(r, access.WebhooksWrite)
		return err
	})
	return usable, err
}

// plan checks a request against the rights of the credential that it is for. It also returns the member's mailboxes.
func (s *Service) plan(tx *db.Tx, as access.Principal, request Request) (Feed, []Mailbox, error) {
	feed := Feed{URL: strings.TrimSpace(request.URL), MailboxIDs: []uuid.UUID{}}
	if err := checkURL(feed.URL, s.config.Outbound); err != nil {
		return Feed{}, nil, err
	}
	mailboxes, err := s.config.Mailboxes(tx, as.Member.ID)
	if err != nil {
		return Feed{}, nil, err
	}
	if feed.Types, err = chooseTypes(as, request.Types, len(mailboxes) > 0); err != nil {
		return Feed{}, nil, err
	}
	if feed.HasMail() {
		for _, m := range mailboxes {
			feed.MailboxIDs = append(feed.MailboxIDs, m.ID)
		}
	}
	return feed, mailboxes, nil
}

// makeRoom returns the credential's webhook for feed if it has one, and otherwise checks that
// another may be added. The member's other subscriptions wait until the transaction ends.
func makeRoom(tx *db.Tx, as access.Principal, feed Feed, anyTypes bool) (same *Webhook, err error) {
	if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, "webhooks "+as.Member.ID.String()).Error; err != nil {
		return nil, fmt.Errorf("wait for other subscriptions: %w", err)
	}
	held, err := find(tx, `member_id = $1`, as.Member.ID)
	if err != nil {
		return nil, err
	}
	for _, w := range held {
		if w.CredentialID == as.CredentialID() && w.URL == feed.URL && (anyTypes || slices.Equal(w.Types, feed.Types)) {
			return &w, nil
		}
	}
	if len(held) >= MaxPerMember {
		return nil, fault.New(fault.TooLarge, "A member has at most %d webhooks. Remove one first.", MaxPerMember).Then("webhook_list, then webhook_unsubscribe")
	}
	return nil, nil
}

// open makes a webhook for the credential of as. Unless show is set, its secret waits for collect.
func (s *Service) open(tx *db.Tx, actor, as access.Principal, feed Feed, show bool) (Subscribed, error) {
	made := Subscribed{Webhook: Webhook{Feed: feed, ID: db.NewID(), MemberID: as.Member.ID, CredentialID: as.CredentialID(), CreatedAt: db.Now()}}
	key := newSigningKey()
	err := tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO webhooks (workspace_id, id, member_id, credential_id, url, event_types, mailbox_ids, secret, secret_shown, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			as.Workspace.ID, made.ID, made.MemberID, made.CredentialID, feed.URL, texts(feed.Types), feed.MailboxIDs, s.seal(made.ID, key), show, made.CreatedAt)
	})
	if err != nil {
		return Subscribed{}, fmt.Errorf("add a webhook: %w", err)
	}
	if show {
		made.Secret = key.text()
	}
	return made, made.audit(tx, actor, "webhook.subscribe")
}

// collect answers a repeat, with the secret if nobody has had it.
func (s *Service) collect(tx *db.Tx, p access.Principal, w Webhook) (Subscribed, error) {
	var sealed [][]byte
	if err := tx.Raw(`UPDATE webhooks SET secret_shown = true WHERE id = ? AND NOT secret_shown RETURNING secret`, w.ID).Scan(&sealed).Error; err != nil {
		return Subscribed{}, fmt.Errorf("collect a webhook's secret: %w", err)
	}
	if len(sealed) == 0 {
		return Subscribed{Webhook: w}, nil
	}
	key, err := s.unseal(w.ID, sealed[0])
	if err != nil {
		return Subscribed{}, fault.New(fault.Conflict, "%s", SecretLost.Explain()).Then("webhook_rotate_secret")
	}
	return Subscribed{Webhook: w, Secret: key.text()}, w.audit(tx, p, "webhook.collect")
}
