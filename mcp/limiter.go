package mcp

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// trackedCredentials bounds the limiter's memory, to about 15 MB. Past it, the
// credential that has been idle longest starts afresh.
const trackedCredentials = 65_536

// limiter gives each credential a minute's messages to spend, and refills them evenly.
type limiter struct {
	perMinute int
	buckets   *lru.Cache[uuid.UUID, *rate.Limiter]
}

func newLimiter(perMinute, tracked int) (*limiter, error) {
	buckets, err := lru.New[uuid.UUID, *rate.Limiter](tracked)
	return &limiter{perMinute: perMinute, buckets: buckets}, err
}

// spend charges x's credential for one message.
func (e *Endpoint) spend(x *exchange) *failure {
	wait := e.limiter.take(x.principal.CredentialID(), time.Now())
	if wait == 0 {
		return nil
	}
	if err := e.config.Audit.Rebuff(x.request.Context(), x.principal, audit.RateLimited); err != nil {
		e.logFailure(x.request.Context(), "audit a rate limit", err)
	}
	x.header.Set("Retry-After", strconv.Itoa(wait))
	return httpFailure(http.StatusTooManyRequests,
		"This credential is over its limit of %d requests a minute. Try again in %d s.", e.limiter.perMinute, wait)
}

// take returns 0 if it took a token, and else the seconds until there will be one.
func (l *limiter) take(credential uuid.UUID, now time.Time) int {
	if l.perMinute == 0 {
		return 0
	}
	bucket, ok := l.buckets.Get(credential)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		if first, raced, _ := l.buckets.PeekOrAdd(credential, bucket); raced {
			bucket = first
		}
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(1, int(math.Ceil((1-bucket.TokensAt(now))*60/float64(l.perMinute))))
}
