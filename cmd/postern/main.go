// Postern is a self-hosted, multi-tenant MCP server. See docs/commands.md.
//
// Standard output carries only a command's result. Notes, the log and errors go to standard error.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	_ "time/tzdata" // a slim image has no zones of its own

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/pdfengine"
	"github.com/postern-mcp/postern/server"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Run the web app, the MCP endpoint and the workers."`
	Demo  demoCommand  `cmd:"" help:"Run the server on a throw-away database with sample data."`

	Workspace struct {
		Create workspaceCreateCommand `cmd:"" help:"Make a workspace, and its owner's account if there is none."`
		List   workspaceListCommand   `cmd:"" help:"List the workspaces, with their storage."`
		Quota  workspaceQuotaCommand  `cmd:"" help:"Set a workspace's storage quota."`
		Export workspaceExportCommand `cmd:"" help:"Write all of a workspace to a zip file."`
		Delete workspaceDeleteCommand `cmd:"" help:"Erase a workspace for good."`
	} `cmd:"" help:"Manage workspaces."`
	User struct {
		Reset userResetCommand `cmd:"" help:"Print a link that sets a user's password."`
	} `cmd:"" help:"Manage users."`
	Key struct {
		Create keyCreateCommand `cmd:"" help:"Make an API key and print it."`
		List   keyListCommand   `cmd:"" help:"List a workspace's API keys."`
		Revoke keyRevokeCommand `cmd:"" help:"Revoke an API key."`
	} `cmd:"" help:"Manage API keys."`

	Import importCommand `cmd:"" help:"Import a CSV file, all of it or none."`
	Export exportCommand `cmd:"" help:"Write an object's records as CSV."`

	Jobs    jobsCommand    `cmd:"" help:"Show the depth of each queue, failed jobs and webhook backlogs."`
	Backup  backupCommand  `cmd:"" help:"Write the whole database to a file, with pg_dump."`
	Restore restoreCommand `cmd:"" help:"Load a backup into an empty database."`
	Doctor  doctorCommand  `cmd:"" help:"Check the settings against what they name, and say what to mend."`

	Secret struct {
		Rotate secretRotateCommand `cmd:"" help:"Re-encrypt everything under the secret's newest key, so that the others can go."`
	} `cmd:"" help:"Manage the server's secret."`

	Migrate migrateCommand `cmd:"" help:"Bring the database up to date, and do nothing else."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	pdfengine.ServeIfChild()
	parser := kong.Must(&commands{},
		kong.Name("postern"),
		kong.Description("A self-hosted, multi-tenant MCP server. Its settings are environment variables: see docs/configuration.md."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
	)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fail(exitUsage, fmt.Errorf("%w (try --help)", err))
	}
	if err := command.Run(); err != nil {
		fail(exitFailure, err)
	}
}

// fail reports err on one line. Only a refusal may have more, such as one for each bad row of an import.
func fail(code int, err error) {
	message := err.Error()
	if _, ok := fault.As(err); !ok {
		message = strings.Join(strings.Fields(message), " ")
	}
	note("postern: %s", message)
	os.Exit(code)
}

// note tells the person at the terminal something that is not the command's result.
func note(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// withServer runs fn on the data that the environment names.
func withServer(ctx context.Context, purpose server.Purpose, fn func(*server.Server) error) error {
	config, err := server.LoadConfig(os.Environ())
	if err != nil {
		return err
	}
	return withConfig(ctx, config, purpose, fn)
}

func withConfig(ctx context.Context, config server.Config, purpose server.Purpose, fn func(*server.Server) error) error {
	s, err := server.Open(ctx, config, newLog(config), purpose)
	if err != nil {
		return err
	}
	defer s.Close()
	return fn(s)
}

// newLog writes JSON unless a person is reading.
func newLog(config server.Config) *slog.Logger {
	if config.LogFormat == "" && isatty.IsTerminal(os.Stderr.Fd()) {
		config.LogFormat = server.LogText
	}
	return config.NewLog(os.Stderr)
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("postern", server.Version())
	return err
}
