package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
)

const shortestKey = 32

// Ring is the server's secret keys, newest first. The newest protects what is
// written now; the others still open what was written before a rotation.
type Ring struct {
	// Behind a function, so that no formatter or logger can reach the keys.
	keys func() []string
}

// NewKey returns a random key for a ring.
func NewKey() string { return randomText() }

// ParseRing reads keys separated by commas. Its errors never quote one.
func ParseRing(text string) (Ring, error) {
	keys := strings.Split(text, ",")
	for i, key := range keys {
		if keys[i] = strings.TrimSpace(key); len(keys[i]) < shortestKey {
			return Ring{}, fmt.Errorf("key %d of %d is shorter than %d characters; make one with `openssl rand -hex 32`", i+1, len(keys), shortestKey)
		}
	}
	return Ring{keys: func() []string { return keys }}, nil
}

// UnmarshalText is ParseRing, for settings.
func (r *Ring) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRing(string(text))
	return err
}

// IsZero reports whether r holds no key.
func (r Ring) IsZero() bool { return r.keys == nil }

// Derive returns a 32-byte key for one purpose from each key of r, newest first.
func (r Ring) Derive(purpose string) [][]byte {
	if r.IsZero() {
		return nil
	}
	var derived [][]byte
	for _, key := range r.keys() {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(purpose))
		derived = append(derived, mac.Sum(nil))
	}
	return derived
}
