package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/jobs"
	"github.com/postern-mcp/postern/migrations"
)

const (
	checkTimeout = 10 * time.Second
	// longestDelay is far longer than a job waits while any worker runs.
	longestDelay = 10 * time.Minute
)

// Finding is the outcome of one check. Problem says what to mend, and is nil if nothing is wrong.
type Finding struct {
	Subject, Detail string
	Problem         error
}

type check struct {
	subject string
	run     func(context.Context) (detail string, problem error)
}

// Examine checks the settings against the things that they name, and changes nothing.
func Examine(ctx context.Context, config Config, log *slog.Logger) (findings []Finding) {
	s := &Server{Config: config, Log: log, pdfs: pdfengine.New()}
	defer s.Close()
	examine := func(checks ...check) (sound bool) {
		sound = true
		for _, c := range checks {
			ctx, cancel := context.WithTimeout(ctx, checkTimeout)
			detail, problem := c.run(ctx)
			cancel()
			findings, sound = append(findings, Finding{c.subject, detail, problem}), sound && problem == nil
		}
		return sound
	}
	if err := s.open(ctx, ToInspect); err != nil {
		findings = append(findings, Finding{Subject: "Database", Problem: err})
	} else if examine(check{"Database", s.checkSchema}) {
		examine(check{"Secret", s.checkSecret}, check{"Notifications", s.checkListening}, check{"Workers", s.checkWorkers}, check{"Backups", s.checkBackups})
	}
	if s.Config.URL == nil {
		s.Config.URL, _ = s.likelyURL() // the address has passed its own check
	}
	examine(check{"URL", s.checkURL}, check{"Google", s.checkGoogle}, check{"SMTP", s.checkSMTP}, check{"Single sign-on", s.checkProvider})
	return findings
}

func (s *Server) checkSchema(ctx context.Context) (string, error) {
	return "it answers, and its schema is up to date", migrations.Check(ctx, s.DB)
}

func (s *Server) checkSecret(ctx context.Context) (string, error) {
	return "it opens what the database holds", s.proveSecret(ctx)
}

func (s *Server) checkListening(ctx context.Context) (string, error) {
	if err := s.DB.CheckListening(ctx); err != nil {
		return "", fmt.Errorf("LISTEN hears nothing (%w). Behind a pooler, set POSTERN_DATABASE_DIRECT_URL to Postgres itself", err)
	}
	return "LISTEN works", nil
}

func (s *Server) checkWorkers(ctx context.Context) (string, error) {
	var led bool
	err := s.DB.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Raw(`SELECT EXISTS (SELECT FROM river_leader WHERE expires_at > now())`).Scan(&led).Error
	})
	if err != nil {
		return "", err
	}
	if !led {
		return "", errors.New("none is running. Start `postern serve` with POSTERN_RUN unset, or set to workers")
	}
	report, err := jobs.ReadReport(ctx, s.DB)
	for _, queue := range report.Queues {
		if queue.WaitingSince != nil && time.Since(*queue.WaitingSince) > longestDelay {
			return "", fmt.Errorf("the queue %s is behind by %s. See `postern jobs`, and add workers", queue.Queue, time.Since(*queue.WaitingSince).Round(time.Minute))
		}
	}
	return "running, and keeping up", err
}

func (s *Server) checkBackups(ctx context.Context) (string, error) {
	program, err := s.postgresProgram(ctx, "pg_dump")
	if err != nil && s.cluster == nil { // as in the container image
		return "`postern backup` has no pg_dump here, so back up with your Postgres's own tools", nil
	}
	return program, err
}

// checkURL asks for what a client asks for first, so it passes through any proxy as a client would.
func (s *Server) checkURL(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.link("/.well-known/oauth-protected-resource/mcp"), http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("%w. Start the server, or mend POSTERN_URL, its DNS or its certificate", err)
	}
	defer func() { _ = response.Body.Close() }()
	var metadata struct {
		Resource string `json:"resource"`
	}
	switch err := json.UnmarshalRead(http.MaxBytesReader(nil, response.Body, maxHeaderSize), &metadata); {
	case err != nil || response.StatusCode != http.StatusOK:
		return "", fmt.Errorf("%s answered %s, and not with Postern's metadata. Have the proxy pass on every path, /.well-known too", request.URL, response.Status)
	case metadata.Resource != s.MCPURL():
		return "", fmt.Errorf("the server at %s calls itself %.200q. Give it this POSTERN_URL too", s.Config.URL, metadata.Resource)
	case s.Config.behindUnnamedProxy():
		return "", errors.New("all clients share the proxy's address and its limits. Name the proxy in POSTERN_TRUSTED_PROXIES")
	case IsLoopback(s.Config.URL.Hostname()):
		return s.MCPURL() + " answers, on this machine only; hosted clients need public HTTPS", nil
	}
	return s.MCPURL() + " answers", nil
}

func (s *Server) checkGoogle(ctx context.Context) (string, error) {
	client, err := s.Config.googleClient()
	if client == nil {
		return "not set up, so no mailbox can be linked", err
	}
	if err := client.Check(ctx); err != nil {
		return "", fmt.Errorf("%w. Check POSTERN_GOOGLE_CLIENT_ID and POSTERN_GOOGLE_CLIENT_SECRET, and that this machine reaches Google", err)
	}
	return "it accepts the client's id and secret", nil
}

func (s *Server) checkSMTP(ctx context.Context) (string, error) {
	if s.Config.Mailer == nil {
		return "not set up, so invitations and reset links are passed on by hand", nil
	}
	if err := s.Config.Mailer.Check(ctx); err != nil {
		return "", fmt.Errorf("%w. Check the host, port, user and password in POSTERN_SMTP_URL", err)
	}
	return "the relay lets Postern in", nil
}

func (s *Server) checkProvider(ctx context.Context) (string, error) {
	provider := s.provider()
	if provider == nil {
		return "not set up", nil
	}
	if err := provider.Check(ctx); err != nil {
		return "", fmt.Errorf("%w. Give POSTERN_OIDC_ISSUER exactly as the provider writes it", err)
	}
	return "the provider answers; it must allow the redirect " + provider.RedirectURL, nil
}
