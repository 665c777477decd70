package secret

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

// Cost is the work of one argon2id hash. The zero value stands for OWASP's
// recommendation of 19 MiB and two passes.
type Cost struct{ MemoryKiB, Passes uint32 }

const (
	// The PHC string format, up to the salt.
	hashHeader = "$argon2id$v=19$m=%d,t=%d,p=1$%s"
	saltLength = 16
	keyLength  = 32
	mostAtOnce = 4
)

var errMalformedHash = errors.New("the stored password hash is malformed")

// Passwords hashes and verifies passwords, a few at a time, so that a flood of
// sign-ins waits its turn and takes neither all the memory nor all the processors.
type Passwords struct {
	cost  Cost
	slots *semaphore.Weighted
}

// NewPasswords returns a Passwords that makes new hashes at cost.
func NewPasswords(cost Cost) *Passwords {
	slots := min(max(runtime.GOMAXPROCS(0)/2, 1), mostAtOnce)
	return &Passwords{cost: cmp.Or(cost, Cost{MemoryKiB: 19 << 10, Passes: 2}), slots: semaphore.NewWeighted(int64(slots))}
}

// Hash returns a salted hash of password that carries its own cost.
func (p *Passwords) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltLength)
	rand.Read(salt)
	return p.derive(ctx, password, salt, p.cost)
}

// Verify reports whether hash was made from password. An empty hash matches
// nothing and takes just as long, so timing does not tell who has an account.
func (p *Passwords) Verify(ctx context.Context, hash, password string) (bool, error) {
	if hash == "" {
		_, err := p.Hash(ctx, password)
		return false, err
	}
	var cost Cost
	var rest string
	if _, err := fmt.Sscanf(hash, hashHeader, &cost.MemoryKiB, &cost.Passes, &rest); err != nil || cost.Passes == 0 {
		return false, errMalformedHash
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false, errMalformedHash
	}
	derived, err := p.derive(ctx, password, salt, cost)
	return subtle.ConstantTimeCompare([]byte(derived), []byte(hash)) == 1, err
}

func (p *Passwords) derive(ctx context.Context, password string, salt []byte, cost Cost) (string, error) {
	if err := p.slots.Acquire(ctx, 1); err != nil {
		return "", fmt.Errorf("wait to hash a password: %w", err)
	}
	defer p.slots.Release(1)
	// Keyboards differ in how they compose the same accented letter.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, cost.Passes, cost.MemoryKiB, 1, keyLength)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashHeader, cost.MemoryKiB, cost.Passes, encode(salt)+"$"+encode(key)), nil
}
