package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/internal/base/secret"
)

// The contents of POSTERN_DATA.
const (
	clusterName = "postgres"
	secretName  = "secret"
	urlName     = "url" // the server's last origin, for the links that commands print
)

// openData joins or starts the embedded database, and returns its URL.
func (s *Server) openData(ctx context.Context, purpose Purpose) (string, error) {
	dir, err := filepath.Abs(s.Config.DataDir)
	if err != nil {
		return "", fmt.Errorf("POSTERN_DATA: %w", err)
	}
	s.Config.DataDir = dir
	if (purpose == ToAdminister || purpose == ToInspect || purpose == ToRotate) && localpg.Missing(s.dataPath(clusterName)) {
		return "", fmt.Errorf("there is no Postern data in %s; set POSTERN_DATA or DATABASE_URL as for the server, or run `postern serve` first", dir)
	}
	if err := os.MkdirAll(s.dataPath(clusterName), 0o700); err != nil {
		return "", fmt.Errorf("POSTERN_DATA: %w", err)
	}
	s.cluster, err = localpg.Open(ctx, localpg.Options{
		Dir: s.dataPath(clusterName), BinDir: s.Config.PostgresBin, Server: purpose == ToServe, Scratch: s.Config.Scratch, Log: s.Log,
	})
	if err != nil {
		return "", err
	}
	if s.Config.Secret.IsZero() {
		s.secretFile = s.dataPath(secretName)
		if s.Config.Secret, err = loadSecret(s.secretFile, purpose); err != nil {
			return "", fmt.Errorf("the secret in %s: %w", s.secretFile, err)
		}
	}
	return s.cluster.URL(localpg.Database), nil
}

func (s *Server) dataPath(name string) string { return filepath.Join(s.Config.DataDir, name) }

func loadSecret(path string, purpose Purpose) (secret.Ring, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if purpose == ToInspect {
			return secret.ParseRing(secret.NewKey()) // it opens nothing, and leaves no file to be mistaken for the lost one
		}
		if err = createOnce(path, secret.NewKey()+"\n"); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return secret.Ring{}, err
	}
	return secret.ParseRing(string(text))
}

// createOnce makes a whole, private file or none, and leaves alone one that another process made first.
func createOnce(path, content string) error {
	if err := place(path, content, os.Link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// place writes a private file beside path, and has move put it there. It is on the disk before anything is sealed with it.
func place(path, content string, move func(from, to string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := move(draft.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (s *Server) rememberURL() error {
	if s.cluster == nil {
		return nil
	}
	return os.WriteFile(s.dataPath(urlName), []byte(s.Config.URL.String()), 0o600)
}

// likelyURL is the origin of the server that a command runs beside.
func (s *Server) likelyURL() (*url.URL, error) {
	if s.cluster != nil {
		if text, err := os.ReadFile(s.dataPath(urlName)); err == nil && len(text) > 0 {
			return parseOrigin(string(text))
		}
	}
	return localOrigin(s.Config.Addr)
}
