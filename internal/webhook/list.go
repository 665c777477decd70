package webhook

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/tenant/roster"
)

// Settings is a member's webhooks, and the state of the mailboxes that feed them.
type Settings struct {
	Webhooks  []Webhook
	Mailboxes []Mailbox
	Push      bool
	// Types are those that the caller could subscribe to.
	Types []event.Type
}

// Settings returns those of p's member, whichever of their credentials subscribed.
func (s *Service) Settings(ctx context.Context, p access.Principal) (Settings, error) {
	if !p.Opens(access.WebhooksRead) {
		return Settings{}, access.Denied(access.Read, "webhooks")
	}
	settings := Settings{Push: s.config.Push}
	err := s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) (err error) {
		if settings.Webhooks, err = find(tx, `member_id = $1`, p.Member.ID); err != nil {
			return err
		}
		if settings.Mailboxes, err = s.config.Mailboxes(tx, p.Member.ID); err != nil {
			return err
		}
		settings.Types, err = chooseTypes(p, nil, len(settings.Mailboxes) > 0)
		return err
	})
	return settings, err
}

// Listed is a webhook as a page shows it.
type Listed struct {
	Webhook

	By credential.Credential
	// Waiting and GivenUp count the events that have not arrived.
	Waiting, GivenUp int
}

// Overview is the webhooks that a person runs, and those that they only oversee, whose URLs are cut down to their hosts.
type Overview struct {
	Own, Others []Listed
	// Linked are the person's mailboxes. A service member has none, and so no mail events.
	Linked []Mailbox
}

// Overview returns p's.
func (s *Service) Overview(ctx context.Context, p access.Principal) (overview Overview, err error) {
	err = roster.Read(ctx, s.db, p, func(r *roster.Roster) error {
		webhooks, err := find(r.Tx, `(member_id = $1 OR $2)`, p.Member.ID, oversees(r.Actor))
		if err != nil {
			return err
		}
		all, err := withCredentials(r, webhooks)
		if err != nil {
			return err
		}
		for _, listed := range all {
			if credential.SpeaksFor(r.Actor, listed.By.Member) {
				overview.Own = append(overview.Own, listed)
			} else {
				listed.URL = "//" + listed.Host()
				overview.Others = append(overview.Others, listed)
			}
		}
		if overview.Linked, err = s.config.Mailboxes(r.Tx, p.Member.ID); err != nil {
			return err
		}
		return countBacklogs(r, overview.Own)
	})
	return overview, err
}

func withCredentials(r *roster.Roster, webhooks []Webhook) (listed []Listed, err error) {
	if len(webhooks) == 0 {
		return nil, nil
	}
	ids := make([]uuid.UUID, len(webhooks))
	for i, w := range webhooks {
		ids[i] = w.CredentialID
	}
	working, err := credential.WorkingAmong(r, ids)
	for _, w := range webhooks {
		if i := slices.IndexFunc(working, func(c credential.Credential) bool { return c.ID == w.CredentialID }); i >= 0 {
			listed = append(listed, Listed{Webhook: w, By: working[i]})
		}
	}
	return listed, err
}

// countBacklogs leaves out tests, and the events that the actor may not read.
func countBacklogs(r *roster.Roster, listed []Listed) error {
	err := r.Tx.Batch(func(batch *pgx.Batch) {
		for i := range listed {
			batch.Queue(`SELECT type, object, count(*) FILTER (WHERE due_at < 'infinity'), count(*) FILTER (WHERE due_at = 'infinity')
				FROM webhook_deliveries WHERE webhook_id = $1 AND due_at IS NOT NULL GROUP BY type, object`, listed[i].ID).Query(func(rows pgx.Rows) error {
				var kind event.Type
				var object string
				var waiting, givenUp int
				_, err := pgx.ForEachRow(rows, []any{&kind, &object, &waiting, &givenUp}, func() error {
					if kind != Test && mayRead(r.Actor, kind, object) {
						listed[i].Waiting += waiting
						listed[i].GivenUp += givenUp
					}
					return nil
				})
				return err
			})
		}
	})
	if err != nil {
		return fmt.Errorf("count deliveries: %w", err)
	}
	return nil
}
