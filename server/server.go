// Package server wires Postern together: settings, the database, the services
// and the one Echo app that serves them.
package server

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/google"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/suite/drive"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/approval"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/tenant/storage"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/lookup"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/mcp/tools"
	"github.com/postern-mcp/postern/migrations"
	"github.com/postern-mcp/postern/oauth"
)

// Purpose is what a process opens Postern's data for.
type Purpose int

// The purposes.
const (
	// ToServe makes the embedded database if need be, and keeps other servers off it.
	ToServe Purpose = iota
	// ToPrepare makes it too, and may run beside a server.
	ToPrepare
	// ToAdminister refuses to make it: a command run from the wrong directory should say so.
	ToAdminister
	// ToInspect refuses to make it, and leaves it unmigrated.
	ToInspect
	// ToRestore makes it, and leaves it empty.
	ToRestore
	// ToRotate refuses to make it, and takes any secret.
	ToRotate
)

// Server is Postern's services on a migrated database. Commands use them directly; Listen puts them on the network.
type Server struct {
	Config Config
	Log    *slog.Logger
	DB     *db.DB

	Accounts    *account.Service
	Credentials *credential.Service
	Approvals   *approval.Service
	Policies    *policy.Service
	Storage     *storage.Service
	Records     *record.Service
	Webhooks    *webhook.Service
	Memory      *memory.Service
	Documents   *document.Service
	Chat        *chat.Service
	Calendars   *calendar.Service
	Calls       *call.Service
	Profiles    *profile.Service
	Tasks       *task.Service
	Teams       *team.Service
	Mailboxes   *mailbox.Service
	Watches     *watch.Service
	Inbox       *inbox.Service
	Triage      *triage.Service
	Drafts      *draft.Service
	PDFs        *pdf.Service
	Lookup      *lookup.Service
	Transfer    *transfer.Service
	Audit       *audit.Log
	// Tools and OAuth are set by Listen.
	Tools *tool.Registry
	OAuth *oauth.Server

	metrics *metrics
	// secretFile is empty if the secret is a setting.
	secretFile string
	endpoint   *mcp.Endpoint
	google     *google.Client // nil until Gmail is set up
	pdfs       *pdfengine.Pool
	watcher    *credential.Watcher
	cluster    *localpg.Cluster // nil with DATABASE_URL
}

// Open connects to the database, or starts the embedded one, and migrates it.
func Open(ctx context.Context, config Config, log *slog.Logger, purpose Purpose) (*Server, error) {
	s := &Server{Config: config, Log: log, pdfs: pdfengine.New(config.PDFFonts...)}
	if err := s.open(ctx, purpose); err != nil {
		s.Close()
		return nil, err
	}
	s.Credentials = credential.New(s.DB)
	s.watcher = credential.NewWatcher(s.DB, log)
	s.Policies = policy.New(s.DB)
	s.Storage = storage.New(s.DB, config.StorageQuota)
	s.Approvals = approval.New(s.DB, s.approvalLink)
	s.Records = record.New(s.DB)
	s.Documents = document.New(document.Config{DB: s.DB, Records: s.Records, PDFs: s.pdfs, Secret: s.Config.Secret, LinkTo: s.downloadLink})
	s.openInbox()
	s.Drafts = draft.New(draft.Config{
		DB: s.DB, Secret: s.Config.Secret, Mailboxes: s.Mailboxes, Documents: s.Documents, Approvals: s.Approvals, Now: s.Config.GmailNow,
	})
	s.openWatches()
	s.Memory = memory.New(s.DB, s.Records)
	s.Chat = chat.New(s.DB)
	s.Profiles = profile.New(s.DB)
	s.Calendars = calendar.New(s.DB, s.Config.Secret)
	s.Calls = call.New(s.DB, s.Calendars, s.Records)
	s.Tasks = task.New(s.DB)
	s.Teams = team.New(s.DB)
	s.Webhooks = s.newWebhooks()
	if err := s.openPDFs(); err != nil {
		s.Close()
		return nil, err
	}
	s.Accounts = account.New(s.DB, account.Config{
		Furnish: furnish, OpenSignUp: config.OpenSignUp, NoPasswords: config.OIDCOnly, Mail: config.Mailer != nil, PasswordCost: config.PasswordCost,
		Holdings: []account.Holding{s.Approvals, s.PDFs, calendar.Feeds{}, s.Webhooks, s.Mailboxes},
	})
	s.Lookup = lookup.New(s.Records, s.Documents, s.Accounts, s.Memory)
	s.Transfer = transfer.New(s.DB, s.Records)
	s.Audit = audit.NewLog(s.DB)
	return s, nil
}

func furnish(tx *db.Tx, workspace access.Workspace) error {
	if err := record.Furnish(tx, workspace); err != nil {
		return err
	}
	return chat.Furnish(tx, workspace)
}

func (s *Server) open(ctx context.Context, purpose Purpose) (err error) {
	setting, url := "DATABASE_URL", s.Config.DatabaseURL
	if url == "" {
		setting = "POSTERN_DATA"
		if url, err = s.openData(ctx, purpose); err != nil {
			return err
		}
	}
	connect := db.Open
	if s.Config.DirectURL != "" {
		connect = db.OpenPooled
	}
	if s.DB, err = connect(ctx, url); err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	if s.Config.DirectURL != "" {
		if err := s.DB.ListenAt(ctx, s.Config.DirectURL); err != nil {
			return fmt.Errorf("POSTERN_DATABASE_DIRECT_URL: %w", err)
		}
	}
	s.DB.NameListeners(s.listenerName())
	if purpose != ToServe && s.Config.URL == nil {
		if s.Config.URL, err = s.likelyURL(); err != nil {
			return fmt.Errorf("POSTERN_URL %w", err)
		}
	}
	if err := s.openMailboxes(); err != nil {
		return err
	}
	if purpose == ToInspect || purpose == ToRestore {
		return nil
	}
	if purpose == ToRotate {
		return migrations.Apply(ctx, s.DB)
	}
	return s.prepare(ctx)
}

func (s *Server) prepare(ctx context.Context) error {
	if err := migrations.Apply(ctx, s.DB); err != nil {
		return err
	}
	return s.proveSecret(ctx)
}

func (s *Server) registerTools() (err error) {
	s.Tools, err = tool.NewRegistry(tools.All(tools.Services{
		Records: s.Records, Documents: s.Documents, Lookup: s.Lookup, Webhooks: s.Webhooks, Memory: s.Memory,
		Tasks: s.Tasks, Teams: s.Teams, Users: people.New(s.DB), Drive: drive.New(s.Records, s.Documents),
		Chat: s.Chat, Calendars: s.Calendars, Calls: s.Calls,
		Inbox: s.Inbox, Triage: s.Triage, Drafts: s.Drafts,
		Mailboxes: s.Mailboxes, Watches: s.Watches,
		PDFs: s.PDFs,
	})...)
	return err
}

// Close lets go of the database. The embedded one stops if nothing else is using it.
func (s *Server) Close() {
	s.pdfs.Close()
	if s.DB != nil {
		s.DB.Close()
	}
	if s.cluster != nil {
		if err := s.cluster.Close(); err != nil {
			s.Log.Error("the embedded database did not stop", "error", err)
		}
	}
}
