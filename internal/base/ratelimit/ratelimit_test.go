package ratelimit

import (
	"testing"
	"time"
)

const busy = -1

func TestRetryAfterIsEnoughAndNoMore(t *testing.T) {
	t.Parallel()
	l, now := New[int](6), time.Now()
	for i := range 6 {
		if wait := l.Take(busy, now); wait != 0 {
			t.Fatalf("request %d must wait %d s", i, wait)
		}
	}
	// Being refused costs nothing, so the wait only shrinks.
	for _, step := range []struct{ after, want int }{{0, 10}, {500, 10}, {9500, 1}, {10_001, 0}, {10_001, 10}} {
		if got := l.Take(busy, now.Add(time.Duration(step.after)*time.Millisecond)); got != step.want {
			t.Errorf("after %d ms: wait = %d s, want %d", step.after, got, step.want)
		}
	}
}

func TestLimiterForgetsOnlyTheIdle(t *testing.T) {
	t.Parallel()
	l, now := New[int](1), time.Now()
	l.Take(busy, now)
	for other := range tracked + 100 {
		l.Take(other, now)
		if l.Take(busy, now) == 0 {
			t.Fatal("a busy caller was forgotten")
		}
	}
	if n := l.buckets.Len(); n != tracked {
		t.Errorf("it tracks %d callers, want %d", n, tracked)
	}
}
