package tools

import (
	"context"
	"strconv"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func mailboxTools(mailboxes *mailbox.Service) []tool.Tool {
	return []tool.Tool{connectTool(mailboxes), statusTool(mailboxes), disconnectTool(mailboxes)}
}

func watchTools(watches *watch.Service) []tool.Tool {
	return []tool.Tool{watchStartTool(watches), watchStopTool(watches)}
}

type mailboxArgs struct {
	Account string `json:"account,omitzero"`
}

func connectTool(mailboxes *mailbox.Service) tool.Tool {
	return tool.New(tool.Spec[mailboxArgs, mailbox.Offer]{
		Name:        "gmail_connect",
		Title:       "Connect Gmail",
		Description: "Links a mailbox, or another. Give auth_url to the user: it works once, in their browser. Then check gmail_status.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       tool.Hints{ReadOnly: false, Destructive: false, Idempotent: false, OpenWorld: true},
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in mailboxArgs) (mailbox.Offer, error) {
			return mailboxes.Connect(ctx, p, in.Account)
		},
	})
}

// gmailStatus tells of one mailbox, and lists all.
type gmailStatus struct {
	Connected bool           `json:"connected"`
	Email     *string        `json:"email"`
	Scopes    []string       `json:"scopes"`
	GrantedAt *time.Time     `json:"granted_at"`
	Problem   *fault.Error   `json:"problem,omitzero"`
	Accounts  []gmailAccount `json:"accounts"`
}

type gmailAccount struct {
	Email     string        `json:"email"`
	Connected bool          `json:"connected"`
	State     mailbox.State `json:"state"`
	Problem   *fault.Error  `json:"problem,omitzero"`
}

func statusTool(mailboxes *mailbox.Service) tool.Tool {
	return tool.New(tool.Spec[mailboxArgs, gmailStatus]{
		Name:        "gmail_status",
		Title:       "Gmail status",
		Description: "Lists linked mailboxes and whether each works. Any Gmail tool's account takes one's address; the first is the default.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailRead,
		Hints:       tool.Hints{ReadOnly: true, Destructive: false, Idempotent: true, OpenWorld: true},
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in mailboxArgs) (gmailStatus, error) {
			status, err := mailboxes.Status(ctx, p)
			shown := gmailStatus{Problem: status.Problem}
			for _, a := range status.Accounts {
				connected := a.State == mailbox.Connected
				shown.Accounts = append(shown.Accounts, gmailAccount{Email: a.Address, Connected: connected, State: a.State, Problem: a.Problem})
				if shown.Email == nil && mailbox.Names(in.Account, a.Address) {
					shown.Connected, shown.Email, shown.Scopes, shown.GrantedAt = connected, &a.Address, a.Scopes, new(a.GrantedAt.Truncate(time.Second))
					if shown.Problem == nil {
						shown.Problem = a.Problem
					}
				}
			}
			return shown, err
		},
	})
}

type disconnected struct {
	Revoked bool   `json:"revoked"`
	Email   string `json:"email"`
	// Grant is what became of the permission at Google. Postern's own access has ended whatever it says.
	Grant mailbox.Grant `json:"google_grant"`
	Note  string        `json:"note"`
}

func disconnectTool(mailboxes *mailbox.Service) tool.Tool {
	return tool.New(tool.Spec[mailboxArgs, disconnected]{
		Name:        "gmail_disconnect",
		Title:       "Disconnect Gmail",
		Description: "Revokes access to a mailbox and erases its token, cache, verdicts and events. Mail stays in Gmail.",
		Toolset:     access.GmailTools,
		Scope:       access.GmailDelete,
		Hints:       tool.Hints{ReadOnly: false, Destructive: true, Idempotent: true, OpenWorld: true},
		Example:     `{"account":"name@example.com"}`,
		Run: func(ctx context.Context, p access.Principal, in mailboxArgs) (disconnected, error) {
			parting, err := mailboxes.Disconnect(ctx, p, in.Account)
			return disconnected{Revoked: true, Email: parting.Address, Grant: parting.Grant, Note: parting.String()}, err
		},
	})
}

type watchStarted struct {
	Watching   bool       `json:"watching"`
	Account    string     `json:"account"`
	Mode       watch.Mode `json:"mode,omitzero"`
	HistoryID  string     `json:"history_id,omitzero"`
	Expiration *time.Time `json:"expiration"`
	Problem    string     `json:"problem,omitzero"`
}

func watchStartTool(watches *watch.Service) tool.Tool {
	return tool.New(tool.Spec[mailboxArgs, watchStarted]{
		Name:        "gmail_watch_start",
		Title:       "Watch the inbox",
		Description: "Sends gmail.message.new to webhooks for each new inbox message. Renews itself. Needs gmail:read.",
		Toolset:     access.WebhooksTools,
		Scope:       access.WebhooksWrite,
		Hints:       tool.Hints{ReadOnly: false, Destructive: false, Idempotent: true, OpenWorld: true},
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in mailboxArgs) (watchStarted, error) {
			state, err := watches.Start(ctx, p, in.Account)
			started := watchStarted{Watching: state.Watching, Account: state.Address, Mode: state.Mode, Expiration: state.ExpiresAt, Problem: state.Problem}
			if state.Mode != "" {
				started.HistoryID = strconv.FormatUint(state.HistoryID, 10)
			}
			return started, err
		},
	})
}

type watchStopped struct {
	Stopped bool   `json:"stopped"`
	Account string `json:"account"`
}

func watchStopTool(watches *watch.Service) tool.Tool {
	return tool.New(tool.Spec[mailboxArgs, watchStopped]{
		Name:        "gmail_watch_stop",
		Title:       "Stop watching",
		Description: "Ends a mailbox's new-mail events. Needs gmail:read.",
		Toolset:     access.WebhooksTools,
		Scope:       access.WebhooksWrite,
		Hints:       tool.Hints{ReadOnly: false, Destructive: true, Idempotent: true, OpenWorld: true},
		Example:     `{}`,
		Run: func(ctx context.Context, p access.Principal, in mailboxArgs) (watchStopped, error) {
			address, err := watches.Stop(ctx, p, in.Account)
			return watchStopped{Stopped: true, Account: address}, err
		},
	})
}
