// Package ratelimit keeps callers to a rate, on one replica.
package ratelimit

import (
	"math"
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// tracked bounds a limiter's memory, to about 15 MB. Past it, the caller that has been idle longest starts afresh.
const tracked = 65_536

// Limiter gives each caller a minute's requests to spend, and refills them evenly.
type Limiter[Caller comparable] struct {
	perMinute int
	buckets   *lru.Cache[Caller, *rate.Limiter]
}

// New returns a Limiter, which limits nothing if perMinute is 0.
func New[Caller comparable](perMinute int) *Limiter[Caller] {
	buckets, _ := lru.New[Caller, *rate.Limiter](tracked) // fails only for a size below 1
	return &Limiter[Caller]{perMinute: perMinute, buckets: buckets}
}

// Take returns 0 if caller may make a request, and else the seconds until it may.
func (l *Limiter[Caller]) Take(caller Caller, now time.Time) int {
	if l.perMinute == 0 {
		return 0
	}
	bucket, ok := l.buckets.Get(caller)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		if first, raced, _ := l.buckets.PeekOrAdd(caller, bucket); raced {
			bucket = first
		}
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(1, int(math.Ceil((1-bucket.TokensAt(now))*60/float64(l.perMinute))))
}

// Network is the unit that one person can be assumed to hold: with IPv6, a whole /64.
func Network(from netip.Addr) netip.Prefix {
	from = from.Unmap()
	prefix, _ := from.Prefix(min(from.BitLen(), 64)) // the length always fits
	return prefix
}
