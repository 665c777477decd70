package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/reseal"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/draft"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/triage"
	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
)

// listenerPrefix and a key's fingerprint name each server's LISTEN connection, which shows what key it seals with.
const listenerPrefix = "postern key "

// SealedColumns returns all that the secret alone opens. The proof is last, so it tells whether a rotation has ended.
func SealedColumns() []reseal.Column {
	proof := []reseal.Column{{Table: "secret_proof", Name: "sealed", Purpose: proofPurpose, Row: `''`}}
	return slices.Concat(mailbox.Sealed, webhook.Sealed, calendar.Sealed, draft.Sealed, triage.Sealed, event.Sealed, inbox.Sealed, proof)
}

// Rotated is the outcome of RotateSecret.
type Rotated struct {
	Resealed int
	// Losses are the values that no key opens, and that somebody will miss.
	Losses []Loss
	// OlderKeys counts the keys that the database no longer needs.
	OlderKeys int
}

// Loss is a number of values of one kind, with what members must do without them.
type Loss struct {
	Count int
	Of    string
}

// RotateSecret seals everything under the newest key. If the secret is a file and no rotation is
// under way, it first adds that key. With eraseLost it adds none, and gives up what no key opens.
func (s *Server) RotateSecret(ctx context.Context, eraseLost bool) (rotated Rotated, err error) {
	if !eraseLost {
		if err := s.ensureNewKey(ctx); err != nil {
			return rotated, err
		}
	}
	rotation := reseal.Rotation{DB: s.DB, Ring: s.Config.Secret, EraseLost: eraseLost}
	for _, column := range SealedColumns() {
		if err := s.requireServersOnNewestKey(ctx); err != nil {
			return rotated, err
		}
		outcome, err := rotation.Run(ctx, column)
		if err != nil {
			return rotated, err
		}
		rotated.Resealed += outcome.Resealed
		if outcome.Lost > 0 && column.Loss != "" {
			rotated.Losses = append(rotated.Losses, Loss{outcome.Lost, column.Loss})
		}
	}
	rotated.OlderKeys = s.Config.Secret.Len() - 1
	return rotated, s.proveSecret(ctx)
}

func (s *Server) ensureNewKey(ctx context.Context) error {
	if err := s.proveSecret(ctx); err != nil {
		return err
	}
	if s.secretFile == "" {
		if s.Config.Secret.Len() == 1 {
			return errors.New("POSTERN_SECRET has one key. Put a new one in front, as POSTERN_SECRET=new,old (make it with `openssl rand -hex 32`), " +
				"restart every server with that, and run this again")
		}
		return nil
	}
	proof, err := s.secretProof(ctx)
	if err != nil {
		return err
	}
	if _, err := s.Config.Secret.Newest().Open(proofPurpose, "", proof); err != nil {
		return nil //nolint:nilerr // an earlier run added the key
	}
	return s.addKeyToFile()
}

func (s *Server) addKeyToFile() error {
	older, err := os.ReadFile(s.secretFile)
	if err == nil {
		err = place(s.secretFile, secret.NewKey()+","+string(older), os.Rename)
	}
	if err == nil {
		s.Config.Secret, err = loadSecret(s.secretFile, ToRotate)
	}
	if err != nil {
		return fmt.Errorf("add a key to %s: %w", s.secretFile, err)
	}
	return nil
}

// requireServersOnNewestKey refuses to seal what a running server could not open, or would seal under an older key again.
func (s *Server) requireServersOnNewestKey(ctx context.Context) error {
	var behind int
	err := s.DB.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Raw(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND starts_with(application_name, ?) AND application_name <> ?`,
			listenerPrefix, s.listenerName()).Scan(&behind).Error
	})
	if err != nil || behind == 0 {
		return err
	}
	return fmt.Errorf("the newest key in %s is not yet the newest for %s. Restart with it, and run this again",
		s.SecretPlace(), english.Plural(behind, "running server", ""))
}

func (s *Server) listenerName() string { return listenerPrefix + s.Config.Secret.Fingerprint() }
