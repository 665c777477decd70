package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/migrations"
)

// postgres is the run's one cluster, with the settings of `postern serve`: every commit waits for the disk.
type postgres struct {
	scratch *localpg.Scratch
	cluster *localpg.Cluster
	admin   *pgx.Conn

	version   string
	pid       int // of the postmaster
	port      int
	databases int
}

func startPostgres(ctx context.Context) (*postgres, error) {
	scratch, err := localpg.NewScratch("postern-bench-")
	if err != nil {
		return nil, err
	}
	pg := &postgres{scratch: scratch}
	if err := pg.open(ctx); err != nil {
		return nil, errors.Join(err, pg.stop())
	}
	if err := pg.migrateTemplate(ctx); err != nil {
		return nil, errors.Join(err, pg.stop())
	}
	return pg, nil
}

func (pg *postgres) migrateTemplate(ctx context.Context) error {
	template, err := db.Open(ctx, pg.cluster.URL(localpg.Database))
	if err != nil {
		return err
	}
	defer template.Close()
	return migrations.Apply(ctx, template)
}

func (pg *postgres) open(ctx context.Context) (err error) {
	// Options.Scratch stays unset, because it would turn durability off.
	if pg.cluster, err = localpg.Open(ctx, localpg.Options{Dir: pg.scratch.Dir, Port: pg.port}); err != nil {
		return err
	}
	if pg.admin, err = pgx.Connect(ctx, pg.cluster.SuperuserURL("postgres")); err != nil {
		return err
	}
	pg.port = int(pg.admin.Config().Port)
	var backend int
	if err := pg.admin.QueryRow(ctx, `SELECT split_part(current_setting('server_version'), ' ', 1), pg_backend_pid()`).Scan(&pg.version, &backend); err != nil {
		return err
	}
	stat, err := statOf(backend)
	pg.pid = stat.parent
	return err
}

// restart stops Postgres and starts it on the same port. After a crash it has written nothing more, and replays its log.
func (pg *postgres) restart(ctx context.Context, crash bool) error {
	if crash {
		if err := syscall.Kill(pg.pid, syscall.SIGQUIT); err != nil {
			return err
		}
	}
	err := pg.cluster.Close()
	_ = pg.admin.Close(ctx) // its other end has gone
	if err != nil {
		return err
	}
	return pg.open(context.WithoutCancel(ctx)) // the clean-up needs it
}

func (pg *postgres) stop() (err error) {
	if pg.admin != nil {
		err = pg.admin.Close(context.Background())
	}
	if pg.cluster != nil {
		err = errors.Join(err, pg.cluster.Close())
	}
	return errors.Join(err, pg.scratch.Remove())
}

// newDatabase returns the URL of a database with no tables.
func (b *bench) newDatabase(ctx context.Context) (string, error) {
	return b.copyDatabase(ctx, "template0")
}

func (b *bench) newMigratedDatabase(ctx context.Context) (string, error) {
	return b.copyDatabase(ctx, localpg.Database)
}

// copyDatabase returns the URL of a copy. It goes with its scenario, so that its upkeep is charged to no other.
func (b *bench) copyDatabase(ctx context.Context, template string) (string, error) {
	pg := b.postgres
	pg.databases++
	name := fmt.Sprint("bench", pg.databases)
	if _, err := pg.admin.Exec(ctx, `CREATE DATABASE `+name+` OWNER postern TEMPLATE `+template); err != nil {
		return "", err
	}
	b.onClose(func() error {
		_, err := pg.admin.Exec(context.WithoutCancel(ctx), `DROP DATABASE `+name+` WITH (FORCE)`)
		return err
	})
	return pg.cluster.URL(name), nil
}

// settle does the upkeep that loading a database has made due, so that none of it falls into a turn.
func (b *bench) settle(ctx context.Context, s *site) error {
	_, pool := s.DB.Drivers()
	if _, err := pool.Exec(ctx, `VACUUM ANALYZE`); err != nil {
		return err
	}
	_, err := b.postgres.admin.Exec(ctx, `CHECKPOINT`)
	return err
}
