package server

import (
	"errors"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/postern-mcp/postern/internal/tenant/storage"
)

// Part is what a process of `serve` does.
type Part string

// The parts.
const (
	Everything  Part = "all"
	WebOnly     Part = "web"
	WorkersOnly Part = "workers"
)

// credentialsPerWorkspace is how many credentials at their full rate make up a workspace's default.
const credentialsPerWorkspace = 10

// OperationConfig is the settings for running Postern at scale.
type OperationConfig struct {
	Run Part `env:"POSTERN_RUN" envDefault:"all"`
	// DirectURL reaches Postgres past a pooler.
	DirectURL          string `env:"POSTERN_DATABASE_DIRECT_URL"`
	WorkspaceRateLimit *int   `env:"POSTERN_WORKSPACE_RATE_LIMIT" want:"a number of calls a minute, or 0 for no limit"`
	MetricsAddr        string `env:"POSTERN_METRICS_ADDR"`
	// StorageQuota is that of each workspace that has none of its own.
	StorageQuota storage.Size `env:"POSTERN_STORAGE_QUOTA" envDefault:"10GB"`
	// LogFormat is empty if it is left to the command.
	LogFormat string `env:"POSTERN_LOG_FORMAT"`
}

func (c *Config) settleOperation() error {
	_, badDirect := pgxpool.ParseConfig(c.DirectURL) // whose message may hold part of the password
	_, _, badMetrics := net.SplitHostPort(c.MetricsAddr)
	switch {
	case !slices.Contains([]Part{Everything, WebOnly, WorkersOnly}, c.Run):
		return errors.New("POSTERN_RUN must be all, web or workers")
	case c.Run != Everything && c.DatabaseURL == "":
		return errors.New("POSTERN_RUN needs DATABASE_URL, as the other part must reach the same database")
	case c.Run == WorkersOnly && c.URL == nil:
		return errors.New("POSTERN_URL must be set for workers too, as they send links")
	case c.DirectURL != "" && (badDirect != nil || c.DatabaseURL == ""):
		return errors.New("POSTERN_DATABASE_DIRECT_URL must be a Postgres URL for the same database as DATABASE_URL")
	case c.workspaceRateLimit() < 0:
		return errors.New("POSTERN_WORKSPACE_RATE_LIMIT cannot be negative; 0 means no limit")
	case c.MetricsAddr != "" && badMetrics != nil:
		return errors.New("POSTERN_METRICS_ADDR must be a host and a port, such as 127.0.0.1:9090")
	case !slices.Contains([]string{"", LogJSON, LogText}, c.LogFormat):
		return errors.New("POSTERN_LOG_FORMAT must be json or text")
	}
	return nil
}

func (c *Config) workspaceRateLimit() int {
	if c.WorkspaceRateLimit != nil {
		return *c.WorkspaceRateLimit
	}
	return credentialsPerWorkspace * c.RateLimit
}
