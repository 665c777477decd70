package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/internal/base/pgdump"
	"github.com/postern-mcp/postern/migrations"
)

// Backup writes the whole database as of one moment. With the secret, that is all of Postern.
func (s *Server) Backup(ctx context.Context, to io.Writer) error {
	program, err := s.postgresProgram(ctx, "pg_dump")
	if err != nil {
		return err
	}
	return pgdump.Dump(ctx, program, s.directURL(), to)
}

// Restore loads a backup into an empty database, and brings it up to date.
func (s *Server) Restore(ctx context.Context, from io.Reader) error {
	program, err := s.postgresProgram(ctx, "pg_restore")
	if err != nil {
		return err
	}
	err = s.DB.Unscoped(ctx, func(tx *db.Tx) error {
		var used bool
		if err := tx.Raw(`SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public')`).Scan(&used).Error; err != nil {
			return err
		}
		if used {
			return errors.New("the database is not empty; restore into a new one, or into a new POSTERN_DATA")
		}
		return migrations.EnsureTenantRole(tx) // a dump holds its grants, but not the role
	})
	if err != nil {
		return err
	}
	if err := pgdump.Restore(ctx, program, s.directURL(), from); err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	// A dump holds no statistics, without which the first queries are slow.
	if err := s.DB.Unscoped(ctx, func(tx *db.Tx) error { return tx.Exec(`ANALYZE`).Error }); err != nil {
		return err
	}
	if err := s.prepare(ctx); err != nil {
		return fmt.Errorf("the backup is restored, but %w", err)
	}
	return nil
}

func (s *Server) postgresProgram(ctx context.Context, name string) (string, error) {
	var major int
	err := s.DB.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Raw(`SELECT current_setting('server_version_num')::int / 10000`).Scan(&major).Error
	})
	if err != nil {
		return "", fmt.Errorf("ask Postgres for its version: %w", err)
	}
	return localpg.FindProgram(ctx, s.Config.PostgresBin, name, major)
}

func (s *Server) directURL() string {
	if s.cluster != nil {
		return s.cluster.URL(localpg.Database)
	}
	return cmp.Or(s.Config.DirectURL, s.Config.DatabaseURL)
}

// SecretPlace says where the operator keeps the secret.
func (s *Server) SecretPlace() string { return cmp.Or(s.secretFile, "POSTERN_SECRET") }
