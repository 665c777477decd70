package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

const prefix Prefix = "test_"

func TestTokensAreWellFormedAndDistinct(t *testing.T) {
	t.Parallel()
	shape := regexp.MustCompile(`^test_[0-9A-Za-z]{49}$`)
	seen, used := map[string]bool{}, map[rune]bool{}
	for range 200 {
		token := prefix.New()
		if !shape.MatchString(token) || !prefix.Matches(token) || seen[token] {
			t.Fatalf("token %q is malformed or repeated", token)
		}
		seen[token] = true
		for _, r := range token[len(prefix) : len(prefix)+randomLength] {
			used[r] = true
		}
	}
	if len(used) != base {
		t.Errorf("tokens use %d characters, want %d", len(used), base)
	}
}

func TestChecksumCatchesEverySingleTypo(t *testing.T) {
	t.Parallel()
	token := prefix.New()
	for i := range token {
		for _, c := range alphabet {
			if typo := token[:i] + string(c) + token[i+1:]; typo != token && prefix.Matches(typo) {
				t.Fatalf("%q passes for %q", typo, token)
			}
		}
	}
	for _, other := range []string{"", token[1:], token + "0", Prefix("best_").New()} {
		if prefix.Matches(other) {
			t.Errorf("%q matches", other)
		}
	}
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	cheap := NewPasswords(Cost{MemoryKiB: 8, Passes: 1})
	hash, err := NewPasswords(Cost{}).Hash(t.Context(), "caf\u00e9 au lait")
	if err != nil || !strings.HasPrefix(hash, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("Hash = %q, %v, want the default cost", hash, err)
	}
	for _, tc := range []struct {
		name, hash, password string
		want, fails          bool
	}{
		{"the same, at the hash's own cost", hash, "caf\u00e9 au lait", true, false},
		{"composed differently", hash, "cafe\u0301 au lait", true, false},
		{"another", hash, "cafe au lait", false, false},
		{"no hash and no password", "", "", false, false},
		{"malformed hash", "$argon2id$v=19$m=8,t=0,p=1$AA$AA", "", false, true},
	} {
		if got, err := cheap.Verify(t.Context(), tc.hash, tc.password); got != tc.want || (err != nil) != tc.fails {
			t.Errorf("%s: Verify = %v, %v", tc.name, got, err)
		}
	}
	first, _ := cheap.Hash(t.Context(), "same")
	if second, _ := cheap.Hash(t.Context(), "same"); first == second {
		t.Error("two hashes of one password are equal")
	}
}

func TestHashingWaitsForASlot(t *testing.T) {
	t.Parallel()
	p := NewPasswords(Cost{MemoryKiB: 8, Passes: 1})
	slots := 0
	for p.slots.TryAcquire(1) {
		slots++
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := p.Hash(ctx, "password"); !errors.Is(err, context.DeadlineExceeded) || slots > mostAtOnce {
		t.Errorf("with all %d slots taken, Hash returned %v", slots, err)
	}
}

func TestRing(t *testing.T) {
	t.Parallel()
	newer, older := NewKey(), NewKey()
	before, err := ParseRing(older)
	if err != nil {
		t.Fatal(err)
	}
	after, err := ParseRing(newer + ", " + older + "\n")
	if err != nil {
		t.Fatal(err)
	}
	keys := after.Derive("cookies")
	if len(keys) != 2 || !bytes.Equal(keys[1], before.Derive("cookies")[0]) || bytes.Equal(keys[0], keys[1]) {
		t.Error("the older key is not second in the ring")
	}
	if bytes.Equal(keys[0], after.Derive("mail")[0]) {
		t.Error("two purposes share a key")
	}
	if printed := fmt.Sprintf("%v %+v %#v", after, after, after); strings.Contains(printed, newer) {
		t.Errorf("printing shows a key: %s", printed)
	}
	for _, bad := range []string{"", "hunter2", newer + ",", newer + ",hunter2"} {
		if _, err := ParseRing(bad); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), newer) {
			t.Errorf("ParseRing(%q) = %v, want an error that quotes no key", bad, err)
		}
	}
}
