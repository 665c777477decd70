package mcp

import (
	"net/http"
	"time"
)

// BypassFastPath sends every message through the SDK.
func (e *Endpoint) BypassFastPath() { e.sdkOnly = true }

// KeepAliveEvery sets how often streams send a comment.
func (e *Endpoint) KeepAliveEvery(interval time.Duration) { e.keepAlive = interval }

// ObserveSDK calls reached whenever a message goes to the SDK.
func (e *Endpoint) ObserveSDK(reached func()) {
	next := e.sdk
	e.sdk = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached()
		next.ServeHTTP(w, r)
	})
}
