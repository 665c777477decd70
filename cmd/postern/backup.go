package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/postern-mcp/postern/server"
)

type backupCommand struct {
	File string `arg:"" help:"The file to make, or - for standard output."`
}

func (c backupCommand) Run(ctx context.Context) error {
	return untilSignalled(ctx, func(ctx context.Context) error {
		return withServer(ctx, server.ToInspect, func(s *server.Server) error {
			if err := writeWhole(c.File, func(to *os.File) error { return s.Backup(ctx, to) }); err != nil {
				return err
			}
			note("Backed up. Keep a copy of %s too, apart from it: mailboxes and webhooks cannot be restored without.", s.SecretPlace())
			return nil
		})
	})
}

// writeWhole leaves a new, private file at path, or none. "-" is standard output.
// Call it within untilSignalled, or a signal leaves what it has written so far.
func writeWhole(path string, write func(*os.File) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; name a new file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

type restoreCommand struct {
	File *os.File `arg:"" help:"The backup, or - for standard input."`
}

func (c restoreCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToRestore, func(s *server.Server) error {
		if err := s.Restore(ctx, c.File); err != nil {
			return err
		}
		note("Restored. Keys and connections that were revoked after the backup work again, so revoke them anew.")
		return nil
	})
}
