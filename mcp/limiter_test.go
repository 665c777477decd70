package mcp

import (
	"testing"
	"time"

	"github.com/google/uuid"
)

func TestRetryAfterIsEnoughAndNoMore(t *testing.T) {
	t.Parallel()
	l, err := newLimiter(6, 10)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	for i := range 6 {
		if wait := l.take(uuid.Max, now); wait != 0 {
			t.Fatalf("message %d must wait %d s", i, wait)
		}
	}
	// Being refused costs nothing, so the wait only shrinks.
	for _, step := range []struct{ after, want int }{{0, 10}, {500, 10}, {9500, 1}, {10_001, 0}, {10_001, 10}} {
		if got := l.take(uuid.Max, now.Add(time.Duration(step.after)*time.Millisecond)); got != step.want {
			t.Errorf("after %d ms: wait = %d s, want %d", step.after, got, step.want)
		}
	}
}

func TestLimiterForgetsOnlyTheIdle(t *testing.T) {
	t.Parallel()
	l, err := newLimiter(1, 10)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	l.take(uuid.Max, now)
	for range 100 {
		l.take(uuid.New(), now)
		if l.take(uuid.Max, now) == 0 {
			t.Fatal("a busy credential was forgotten")
		}
	}
	if n := l.buckets.Len(); n != 10 {
		t.Errorf("it tracks %d credentials, want 10", n)
	}
}
