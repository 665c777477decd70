package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
)

// ErrCannotOpen means that a value was altered, belongs to another row, or was sealed by a key that has left the ring.
var ErrCannotOpen = errors.New("no key of the secret opens this value")

// Seal encrypts what must be read back, with AES-256-GCM under r's newest key.
// Only the same purpose and row open it, so a value copied to another row is useless.
// Both go into the key: if row is itself a secret, the ring alone cannot open the value.
func (r Ring) Seal(purpose, row string, plain []byte) []byte {
	return r.ciphers(purpose, row)[0].Seal(nil, nil, plain, nil) //nolint:gosec // the cipher draws its own nonce
}

// Open returns what Seal was given, if any key of r sealed it.
func (r Ring) Open(purpose, row string, sealed []byte) ([]byte, error) {
	for _, aead := range r.ciphers(purpose, row) {
		if plain, err := aead.Open(nil, nil, sealed, nil); err == nil {
			return plain, nil
		}
	}
	return nil, ErrCannotOpen
}

func (r Ring) ciphers(purpose, row string) []cipher.AEAD {
	keys := r.Derive(fmt.Sprintf("seal %q %q", purpose, row))
	ciphers := make([]cipher.AEAD, len(keys))
	for i, key := range keys {
		// Neither call fails for a key of 32 bytes.
		block, _ := aes.NewCipher(key)
		ciphers[i], _ = cipher.NewGCMWithRandomNonce(block)
	}
	return ciphers
}
