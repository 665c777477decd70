package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificateFiles serves the certificate that is in two files now. It reads them at every
// handshake, which costs far less than the handshake, and sees a renewal however it was put in place.
type certificateFiles struct {
	chainPath, keyPath string
	log                *slog.Logger

	mu         sync.Mutex
	chain, key []byte // as last read, whether or not they made a pair
	current    *tls.Certificate
}

// tlsConfig returns nil if Postern has no certificate of its own.
func (s *Server) tlsConfig() (*tls.Config, error) {
	if s.Config.TLSCert == "" {
		return nil, nil
	}
	files := &certificateFiles{chainPath: s.Config.TLSCert, keyPath: s.Config.TLSKey, log: s.Log}
	if err := files.reload(); err != nil {
		return nil, fmt.Errorf("POSTERN_TLS_CERT and POSTERN_TLS_KEY: %w", err)
	}
	// No HTTP/2: there a client can stall a download by flow control, where impatientListener cannot see it.
	return &tls.Config{GetCertificate: files.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}, nil
}

// get keeps to the last good pair while the files are missing or only one has been replaced.
func (f *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.reload(); err != nil {
		f.log.Warn("the certificate's files cannot be used, so the previous certificate stays", "error", err)
	}
	return f.current, nil
}

// reload reports each fault once.
func (f *certificateFiles) reload() error {
	chain, chainErr := os.ReadFile(f.chainPath)
	key, keyErr := os.ReadFile(f.keyPath)
	if f.current != nil && bytes.Equal(chain, f.chain) && bytes.Equal(key, f.key) {
		return nil
	}
	f.chain, f.key = chain, key
	if err := errors.Join(chainErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return err
	}
	f.current = &pair
	f.log.Info("certificate loaded", "names", pair.Leaf.DNSNames, "expires", pair.Leaf.NotAfter)
	return nil
}
