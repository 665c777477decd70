package main

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize/english"

	"github.com/postern-mcp/postern/server"
)

type secretRotateCommand struct {
	Lost bool `help:"A key is gone for good: erase what no remaining key opens, so that the server can start."`
}

func (c secretRotateCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToRotate, func(s *server.Server) error {
		rotated, err := s.RotateSecret(ctx, c.Lost)
		if err != nil {
			return err
		}
		note("Re-encrypted %s under the newest key.", english.Plural(rotated.Resealed, "value", ""))
		if len(rotated.Losses) > 0 {
			note("No key opens these:")
		}
		for _, loss := range rotated.Losses {
			note("%8d  %s", loss.Count, loss.Of)
		}
		switch {
		case c.Lost:
			note("Whatever no key opened is erased, and the server can start. Passwords, API keys and connected apps work as before.")
		case len(rotated.Losses) > 0:
			return errors.New("put the missing key back at the end of the secret and run this again, or give those up with --lost")
		}
		if rotated.OlderKeys > 0 {
			note("Every key but the first can now go from %s. Keep a copy for as long as you keep older backups.", s.SecretPlace())
			note("Only short-lived things lapse with it: download links, visits to Google's consent page, and the repeat of a token refresh.")
		}
		return nil
	})
}
