// Package migrations holds Postern's schema as numbered SQL, and applies it.
package migrations

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/postern-mcp/postern/internal/base/db"
)

//go:embed *.sql
var files embed.FS

const (
	lockID         = 0x706f737465726e // "postern"
	oldestPostgres = 15
)

// ErrNewerSchema refuses a database that this program might damage.
var ErrNewerSchema = errors.New("the database was migrated by a newer Postern; upgrade this one")

// Apply brings the database up to date, River's tables included. Of several
// processes that call it at once, one migrates and the others wait for it.
func Apply(ctx context.Context, database *db.DB) error {
	// The lock has a connection of its own, so that waiters cannot use up the pool, or a pooler's.
	// It belongs to a transaction, which ends with the connection even behind a pooler.
	conn, err := pgx.ConnectConfig(ctx, database.ListenPool().Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("connect to migrate: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()

	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if err := checkServer(ctx, tx); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, lockID); err != nil {
			return fmt.Errorf("wait for another migration: %w", err)
		}
		if err := applyOwn(ctx, database); err != nil {
			return err
		}
		return applyRiver(ctx, database)
	})
}

func checkServer(ctx context.Context, tx pgx.Tx) error {
	var (
		major    int
		encoding string
	)
	err := tx.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')`).Scan(&major, &encoding)
	switch {
	case err != nil:
		return fmt.Errorf("ask Postgres for its version: %w", err)
	case major < oldestPostgres:
		return fmt.Errorf("the database runs on Postgres %d, and Postern needs %d or newer", major, oldestPostgres)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return nil
}

func applyOwn(ctx context.Context, database *db.DB) error {
	provider, err := newProvider(ctx, database)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

// newProvider refuses a schema that is newer than this program.
func newProvider(ctx context.Context, database *db.DB) (*goose.Provider, error) {
	sqlDB, _ := database.Drivers()
	provider, err := goose.NewProvider(goose.DialectPostgres, sqlDB, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return nil, fmt.Errorf("read the migrations: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the schema's version: %w", err)
	}
	if current > known {
		return nil, fmt.Errorf("%w (its schema is version %d, and this one knows %d)", ErrNewerSchema, current, known)
	}
	return provider, nil
}

var errBehind = errors.New("its schema is not up to date; run `postern migrate`, or start the server")

// Check reports whether Apply has nothing to do, and changes nothing.
func Check(ctx context.Context, database *db.DB) error {
	_, pool := database.Drivers()
	var begun bool // goose would make its table
	if err := pool.QueryRow(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL`).Scan(&begun); err != nil || !begun {
		return cmp.Or(err, errBehind)
	}
	provider, err := newProvider(ctx, database)
	if err != nil {
		return err
	}
	if pending, err := provider.HasPending(ctx); err != nil || pending {
		return cmp.Or(err, errBehind)
	}
	return nil
}

func applyRiver(ctx context.Context, database *db.DB) error {
	sqlDB, _ := database.Drivers()
	migrator, err := rivermigrate.New(riverdatabasesql.New(sqlDB), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return fmt.Errorf("read the job queue's migrations: %w", err)
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return nil
}
