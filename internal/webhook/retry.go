package webhook

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	// failingLimit is how long a webhook may fail without one success before it is disabled.
	failingLimit = 5 * 24 * time.Hour
	longestWait  = 24 * time.Hour
	jitter       = 0.2
)

// retries are the waits between attempts that Standard Webhooks suggests: 75.6 hours in all.
var retries = []time.Duration{
	5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// nextWait returns the wait after a failure that follows so many others, unless that was the last.
func nextWait(earlierFailures int, asked time.Duration) (wait time.Duration, again bool) {
	if earlierFailures >= len(retries) {
		return 0, false
	}
	spread := 1 + jitter*(2*rand.Float64()-1) //nolint:gosec // it only spreads load
	return max(asked, time.Duration(float64(retries[earlierFailures])*spread)), true
}

// retryAfter reads the header in either of its forms, up to longestWait.
func retryAfter(header string, now time.Time) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return min(max(at.Sub(now), 0), longestWait)
	}
	seconds, _ := strconv.ParseUint(header, 10, 31) // zero for nonsense, and the most that fits for too much
	return min(time.Duration(seconds)*time.Second, longestWait)
}
