// Package secret makes and checks what must not be guessed: tokens, password
// hashes and the server's key ring.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"database/sql/driver"
	"hash/crc32"
	"strings"
)

// Prefix begins every token of one kind, so that people and scanners can tell what they hold.
type Prefix string

const (
	alphabet       = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base           = len(alphabet)
	randomLength   = 43 // 256 bits
	checksumLength = 6  // 32 bits
	hintLength     = 4
)

// New returns a token: the prefix, 256 random bits and a checksum, all in base 62.
func (p Prefix) New() string {
	body := string(p) + randomText()
	sum := checksum(body)
	return body + string(sum[:])
}

// Matches reports whether token could have come from p.New. It spares the
// database a look-up for a typo or a foreign token, and authenticates nothing.
func (p Prefix) Matches(token string) bool {
	split := len(p) + randomLength
	if len(token) != split+checksumLength || !strings.HasPrefix(token, string(p)) {
		return false
	}
	sum := checksum(token[:split])
	return token[split:] == string(sum[:])
}

// Hint returns enough of token to recognise it by. The end is checksum, not secret.
func (p Prefix) Hint(token string) string { return string(p) + "…" + token[len(token)-hintLength:] }

// Digest is what is stored in place of a token.
type Digest [sha256.Size]byte

// Hash returns token's digest. With 256 random bits there is nothing for a salt or a slow hash to protect.
func Hash(token string) Digest { return sha256.Sum256([]byte(token)) }

// Value makes d one bytea argument. GORM would spread plain bytes over a list.
func (d Digest) Value() (driver.Value, error) { return d[:], nil }

func randomText() string {
	text := make([]byte, 0, randomLength)
	var random [1]byte
	for len(text) < randomLength {
		rand.Read(random[:])
		// Drawing again, instead of wrapping round, keeps every character equally likely.
		if digit := int(random[0] % 64); digit < base {
			text = append(text, alphabet[digit])
		}
	}
	return string(text)
}

func checksum(body string) (digits [checksumLength]byte) {
	sum := crc32.ChecksumIEEE([]byte(body))
	for i := checksumLength - 1; i >= 0; i-- {
		digits[i] = alphabet[sum%uint32(base)]
		sum /= uint32(base)
	}
	return digits
}
