// Package seal makes the cryptographic part of a PDF's signature: a detached CMS signature as
// PAdES B-B has it (ETSI EN 319 142-1). It parses no PDF, so the key stays out of the child processes.
package seal

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// Seal is a key and its certificates.
type Seal struct {
	key   crypto.Signer
	leaf  *x509.Certificate
	chain [][]byte // the leaf first
}

// Load reads a chain of certificates and its RSA or ECDSA key, as PEM.
func Load(certificateFile, keyFile string) (*Seal, error) {
	pair, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	if err != nil {
		return nil, err
	}
	s := &Seal{leaf: pair.Leaf, chain: pair.Certificate}
	switch key := pair.PrivateKey.(type) {
	case *rsa.PrivateKey:
		s.key = key
	case *ecdsa.PrivateKey:
		s.key = key
	default:
		return nil, errors.New("PDF viewers check only RSA and ECDSA keys")
	}
	if usage := s.leaf.KeyUsage; usage != 0 && usage&(x509.KeyUsageDigitalSignature|x509.KeyUsageContentCommitment) == 0 {
		return nil, errors.New("the certificate is not for signing")
	}
	return s, nil
}

// Derive returns a self-signed seal that follows from 32 secret bytes, so replicas agree on it and nothing is stored.
func Derive(secret []byte, name string) (*Seal, error) {
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), secret)
	if err != nil {
		return nil, fmt.Errorf("derive the seal's key: %w", err)
	}
	serial := sha256.Sum256(append([]byte(name), secret...))
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(serial[:16]), Subject: pkix.Name{CommonName: name},
		NotBefore: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2125, 1, 1, 0, 0, 0, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageContentCommitment,
	}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key) // with no randomness, RFC 6979 signs
	if err != nil {
		return nil, fmt.Errorf("make the seal's certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	return &Seal{key: key, leaf: leaf, chain: [][]byte{der}}, err
}

// Subject returns whose seal it is.
func (s *Seal) Subject() string { return s.leaf.Subject.String() }

// Fingerprint returns the SHA-256 of its certificate, in hex.
func (s *Seal) Fingerprint() string { return fmt.Sprintf("%x", sha256.Sum256(s.leaf.Raw)) }

// SelfSigned reports whether no authority vouches for it.
func (s *Seal) SelfSigned() bool { return bytes.Equal(s.leaf.RawIssuer, s.leaf.RawSubject) }

// ValidAt reports whether its certificate holds at a time.
func (s *Seal) ValidAt(t time.Time) bool {
	return !t.Before(s.leaf.NotBefore) && !t.After(s.leaf.NotAfter)
}

// Room returns how many bytes a signature may take.
func (s *Seal) Room() int {
	const signatureAndAttributes = 2048
	return len(bytes.Join(s.chain, nil)) + len(s.leaf.RawIssuer) + signatureAndAttributes
}

// Close signs a file and its update, but for the gap that the update has at an offset, and writes the signature there.
func (s *Seal) Close(file, update []byte, gap int) error {
	resume := gap + 2*s.Room() + 2
	if gap < 0 || resume > len(update) || update[gap] != '<' || update[resume-1] != '>' {
		return errors.New("the update has no gap for a seal")
	}
	hash := sha256.New()
	for _, part := range [][]byte{file, update[:gap], update[resume:]} {
		hash.Write(part)
	}
	signature, err := s.signedData(hash.Sum(nil))
	if err != nil {
		return fmt.Errorf("seal a PDF: %w", err)
	}
	if len(signature) > s.Room() {
		return errors.New("the seal is larger than its gap")
	}
	hex.Encode(update[gap+1:], signature)
	return nil
}
