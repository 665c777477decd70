package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/server"
)

type demoCommand struct {
	Addr string `default:"127.0.0.1:8080" help:"The loopback address to listen on. Port 0 takes any free one."`
	JSON bool   `help:"Print one line of JSON when ready, for scripts."`
}

// demoReport is the output of --json. Scripts depend on its shape.
type demoReport struct {
	URL        string           `json:"url"`
	MCPURL     string           `json:"mcp_url"`
	DataDir    string           `json:"data_dir"`
	Workspaces []demo.Workspace `json:"workspaces"`
	Gmail      demo.Gmail       `json:"gmail"`
}

// apartFromRealServers overrides the environment, so that the demo never touches a real server's data, ports, relay or seal.
var apartFromRealServers = []string{
	"DATABASE_URL=", "POSTERN_DATABASE_DIRECT_URL=", "POSTERN_RUN=all", "POSTERN_SECRET=", "POSTERN_URL=", "POSTERN_METRICS_ADDR=",
	"POSTERN_TLS_CERT=", "POSTERN_TLS_KEY=", "POSTERN_PDF_SEAL_CERT=", "POSTERN_PDF_SEAL_KEY=",
	"POSTERN_OIDC_ONLY=", "POSTERN_SMTP_URL=", "POSTERN_SMTP_FROM=",
}

func (c demoCommand) Validate() error {
	if host, _, err := net.SplitHostPort(c.Addr); err != nil || !server.IsLoopback(host) {
		return fmt.Errorf("--addr must be a loopback address and a port, such as 127.0.0.1:8080, not %q", c.Addr)
	}
	return nil
}

func (c demoCommand) Run(ctx context.Context) (err error) {
	config, err := server.LoadConfig(slices.Concat(os.Environ(), apartFromRealServers, []string{"POSTERN_ADDR=" + c.Addr, demoOutbound}))
	if err != nil {
		return err
	}
	if config.Scratch, err = localpg.NewScratch("postern-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Scratch.Remove()) }()
	config.DataDir = config.Scratch.Dir

	sim := gmailsim.New(gmailsim.Options{})
	simURL, stopSim, err := sim.Listen(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopSim()) }()
	config.UseSimulator(simURL)

	return untilSignalled(ctx, func(ctx context.Context) error {
		return withConfig(ctx, config, server.ToServe, func(s *server.Server) error {
			services := s.DemoServices()
			workspaces, err := demo.Seed(ctx, services)
			if err != nil {
				return err
			}
			if err := demo.AddHistory(ctx, s.DB, services, workspaces); err != nil {
				return err
			}
			if err := addDemoWebhook(ctx, services, workspaces[0]); err != nil {
				return err
			}
			return listen(ctx, s, func() error {
				s.ReceivePushes(sim)
				gmail, err := demo.AddMail(ctx, sim, simURL, workspaces)
				if err != nil {
					return err
				}
				return c.print(demoReport{URL: s.Config.URL.String(), MCPURL: s.MCPURL(), DataDir: s.Config.DataDir, Workspaces: workspaces, Gmail: gmail})
			})
		})
	})
}

func (c demoCommand) print(report demoReport) error {
	text := report.text()
	if c.JSON {
		line, err := json.Marshal(report)
		if err != nil {
			return err
		}
		text = string(line)
	}
	_, err := fmt.Println(text)
	return err
}

func (r demoReport) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "The Postern demo is running at %s\nIts data is made up, and is deleted when you stop it with Ctrl-C.\n\nSign in as:\n\n", r.URL)
	for _, w := range r.Workspaces {
		fmt.Fprintf(&text, "  %-16s %-23s %s\n", w.Slug+" owner", w.Owner.Email, w.Owner.Password)
		fmt.Fprintf(&text, "  %-16s %-23s %s\n", w.Slug+" member", w.Member.Email, w.Member.Password)
	}
	first := r.Workspaces[0]
	fmt.Fprintf(&text, "\nConnect Claude Code as %s's owner:\n\n", first.Slug)
	fmt.Fprintf(&text, "  claude mcp add --transport http postern %s --header \"Authorization: Bearer %s\"\n\n", r.MCPURL, first.Key)
	text.WriteString("Any local MCP client takes that URL and header. Hosted ones, such as claude.ai and ChatGPT, need public HTTPS.\n")
	fmt.Fprintf(&text, "Gmail is simulated, and %s is linked. Deliver mail and see what was sent at %s\n", r.Gmail.Address, r.Gmail.URL)
	fmt.Fprintf(&text, "Other postern commands reach the demo with POSTERN_DATA=%s", r.DataDir)
	return text.String()
}
