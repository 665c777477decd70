package tools

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/mcp/tool"
)

func webhookTools(webhooks *webhook.Service) []tool.Tool {
	return []tool.Tool{
		webhookSettingsTool(webhooks), webhookListTool(webhooks), webhookSubscribeTool(webhooks), webhookRotateTool(webhooks), webhookUnsubscribeTool(webhooks),
	}
}

type subscription struct {
	ID             uuid.UUID     `json:"id"`
	URL            string        `json:"url"`
	Types          []event.Type  `json:"event_types"`
	Active         bool          `json:"active"`
	DisabledReason string        `json:"disabled_reason,omitzero"`
	Problem        string        `json:"problem,omitzero"`
	CreatedAt      time.Time     `json:"created_at"`
	LastDelivery   *lastDelivery `json:"last_delivery"`
	// Elsewhere marks one that another of the member's credentials made, which this one cannot rotate.
	Elsewhere bool `json:"other_credential,omitzero"`
}

// lastDelivery leaves out the endpoint's own words, which a model should not take for Postern's.
type lastDelivery struct {
	At     time.Time `json:"at"`
	OK     bool      `json:"ok"`
	Status int       `json:"status,omitzero"`
	Error  string    `json:"error,omitzero"`
}

// listedURLBytes is shared by the URLs of one result. It cuts none of a few, and no usual one of twenty.
const listedURLBytes = 8000

func subscriptionsOf(p access.Principal, linked []webhook.Mailbox, webhooks ...webhook.Webhook) []subscription {
	list := make([]subscription, len(webhooks))
	for i, w := range webhooks {
		list[i] = subscription{
			ID: w.ID, URL: w.URL, Types: w.Types, Active: w.Disabled == "", Problem: w.MailProblem(linked), CreatedAt: w.CreatedAt.Truncate(time.Second),
			Elsewhere: w.CredentialID != p.CredentialID(),
		}
		if most := listedURLBytes / len(webhooks); len(w.URL) > most {
			list[i].URL = w.URL[:most] + "…"
		}
		if w.Disabled != "" {
			list[i].DisabledReason = w.Disabled.Explain() + " Resume it on Postern's Webhooks page."
		}
		if a := w.LastAttempt; a != nil {
			list[i].LastDelivery = &lastDelivery{At: a.At.Truncate(time.Second), OK: a.OK(), Status: a.Status, Error: a.Error}
		}
	}
	return list
}

type subscriptionList struct {
	Subscriptions []subscription `json:"subscriptions"`
}

func webhookListTool(webhooks *webhook.Service) tool.Tool {
	return tool.New(tool.Spec[struct{}, subscriptionList]{
		Name:        "webhook_list",
		Title:       "List webhooks",
		Description: "Lists your webhook subscriptions, with each one's last delivery. Never returns a secret.",
		Toolset:     access.WebhooksTools,
		Scope:       access.WebhooksRead,
		Hints:       tool.Hints{ReadOnly: true, Destructive: false, Idempotent: true, OpenWorld: false},
		Run: func(ctx context.Context, p access.Principal, _ struct{}) (subscriptionList, error) {
			settings, err := webhooks.Settings(ctx, p)
			return subscriptionList{subscriptionsOf(p, settings.Mailboxes, settings.Webhooks...)}, err
		},
	})
}

type watchedMailbox struct {
	Connected bool       `json:"gmail_connected"`
	Email     *string    `json:"gmail_email"`
	Watching  bool       `json:"watching"`
	Expires   *time.Time `json:"watch_expiration"`
	Problem   string     `json:"watch_problem,omitzero"`
}

type webhookSettings struct {
	First         watchedMailbox   `json:",embed"`
	Others        []watchedMailbox `json:"other_mailboxes,omitempty"`
	Push          bool             `json:"push_available"`
	Types         []event.Type     `json:"available_event_types"`
	Subscriptions []subscription   `json:"subscriptions"`
}

func webhookSettingsTool(webhooks *webhook.Service) tool.Tool {
	return tool.New(tool.Spec[struct{}, webhookSettings]{
		Name:        "webhook_settings",
		Title:       "Webhook settings",
		Description: "Shows whether Gmail is connected and watched, and your webhook subscriptions.",
		Toolset:     access.WebhooksTools,
		Scope:       access.WebhooksRead,
		Hints:       tool.Hints{ReadOnly: true, Destructive: false, Idempotent: true, OpenWorld: false},
		Meta:        tool.ShownIn(tool.SettingsView),
		Run: func(ctx context.Context, p access.Principal, _ struct{}) (webhookSettings, error) {
			settings, err := webhooks.Settings(ctx, p)
			result := webhookSettings{Push: settings.Push, Types: settings.Types, Subscriptions: subscriptionsOf(p, settings.Mailboxes, settings.Webhooks...)}
			for i, m := range settings.Mailboxes {
				shown := watchedMailbox{Connected: m.Connected, Email: &m.Address, Watching: m.Watching, Expires: m.WatchExpires, Problem: m.WatchProblem}
				if i == 0 {
					result.First = shown
				} else {
					result.Others = append(result.Others, shown)
				}
			}
			return result, err
		},
	})
}

type subscribeArgs struct {
	URL            string       `json:"url" doc:"A public HTTPS URL."`
	Types          []event.Type `json:"event_types,omitzero" enum:"record.created,record.updated,record.deleted,import.completed,task.created,task.completed,gmail.message.new,gmail.sync.gap,pdf.signed,approval.requested" doc:"Default: all that you may read."`
	IdempotencyKey string       `json:"idempotency_key,omitzero" max:"255"`
}

type subscribeResult struct {
	Awaiting     *approval.Awaiting `json:",embed"`
	Subscription *subscription      `json:",embed"`
	Secret       string             `json:"secret,omitzero"`
	Note         string             `json:"note,omitzero"`
}

func webhookSubscribeTool(webhooks *webhook.Service) tool.Tool {
	return tool.New(tool.Spec[subscribeArgs, subscribeResult]{
		Name:  "webhook_subscribe",
		Title: "Subscribe a webhook",
		Description: "Sends events to a URL, signed as Standard Webhooks. Given an approval_url, have the user open it, then repeat the call " +
			"for the secret, which is shown once. Mail events also need gmail_watch_start.",
		Toolset: access.WebhooksTools,
		Scope:   access.WebhooksWrite,
		Hints:   tool.Hints{ReadOnly: false, Destructive: false, Idempotent: true, OpenWorld: true},
		Example: `{"url":"https://hooks.example.com/postern","event_types":["record.created"]}`,
		Run: func(ctx context.Context, p access.Principal, in subscribeArgs) (subscribeResult, error) {
			made, err := webhooks.Subscribe(ctx, p, webhook.Request(in))
			if err != nil || made.Awaiting != nil {
				return subscribeResult{Awaiting: made.Awaiting}, err
			}
			result := subscribeResult{Subscription: &subscriptionsOf(p, made.Linked, made.Webhook)[0], Secret: made.Secret}
			if made.Secret == "" {
				result.Note = "Already subscribed, and the secret has been shown. webhook_rotate_secret makes a new one."
			}
			return result, nil
		},
	})
}

type rotateSecretArgs struct {
	ID           uuid.UUID `json:"subscription_id"`
	OverlapHours int       `json:"overlap_hours" default:"0" min:"0" max:"168" doc:"How long the old secret also signs."`
}

type rotatedSecret struct {
	ID     uuid.UUID `json:"id"`
	Secret string    `json:"secret"`
}

func webhookRotateTool(webhooks *webhook.Service) tool.Tool {
	return tool.New(tool.Spec[rotateSecretArgs, rotatedSecret]{
		Name:        "webhook_rotate_secret",
		Title:       "Rotate a webhook's secret",
		Description: "Replaces the signing secret of a subscription that you made, and shows the new one once.",
		Toolset:     access.WebhooksTools,
		Scope:       access.WebhooksWrite,
		Hints:       tool.Hints{ReadOnly: false, Destructive: true, Idempotent: false, OpenWorld: false},
		Run: func(ctx context.Context, p access.Principal, in rotateSecretArgs) (rotatedSecret, error) {
			rotated, err := webhooks.Rotate(ctx, p, in.ID, time.Duration(in.OverlapHours)*time.Hour)
			return rotatedSecret{ID: rotated.ID, Secret: rotated.Secret}, err
		},
	})
}

type unsubscribeArgs struct {
	ID uuid.UUID `json:"subscription_id"`
}

type unsubscribed struct {
	Unsubscribed bool `json:"unsubscribed"`
}

func webhookUnsubscribeTool(webhooks *webhook.Service) tool.Tool {
	return tool.New(tool.Spec[unsubscribeArgs, unsubscribed]{
		Name:        "webhook_unsubscribe",
		Title:       "Unsubscribe a webhook",
		Description: "Ends a subscription, and drops its undelivered events.",
		Toolset:     access.WebhooksTools,
		Scope:       access.WebhooksWrite,
		Hints:       tool.Hints{ReadOnly: false, Destructive: true, Idempotent: true, OpenWorld: false},
		Run: func(ctx context.Context, p access.Principal, in unsubscribeArgs) (unsubscribed, error) {
			return unsubscribed{true}, webhooks.Unsubscribe(ctx, p, in.ID)
		},
	})
}
