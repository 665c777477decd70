// Package ssotest runs an OpenID Connect provider on loopback for one test.
package ssotest

import (
	"maps"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

// Provider signs in, without asking, whoever was passed to QueueUser.
type Provider struct {
	*mockoidc.MockOIDC

	// Down makes every request fail while it is set.
	Down atomic.Bool
}

// Start runs a Provider until the test ends.
func Start(tb testing.TB) *Provider {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	mock, err := mockoidc.NewServer(nil)
	check(err)
	p := &Provider{MockOIDC: mock}
	check(p.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.Down.Load() {
				http.Error(w, "down", http.StatusServiceUnavailable)
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(p.Start(listener, nil))
	tb.Cleanup(func() { check(p.Server.Close()) })
	return p
}

// Person is a user of the provider.
type Person struct {
	Subject string
	// Token adds claims to the ID token, or replaces its own.
	Token jwt.MapClaims
	// Info is the answer of the UserInfo endpoint.
	Info jwt.MapClaims
}

// Verified returns a person whose address the provider vouches for.
func Verified(subject, name, email string) Person {
	return Person{Subject: subject, Token: jwt.MapClaims{"name": name, "email": email, "email_verified": true}}
}

// ID implements mockoidc.User.
func (p Person) ID() string { return p.Subject }

// Userinfo implements mockoidc.User.
func (p Person) Userinfo([]string) ([]byte, error) { return json.Marshal(p.Info) }

// Claims implements mockoidc.User.
func (p Person) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	claims := jwt.MapClaims{"iss": base.Issuer, "sub": base.Subject, "aud": base.Audience, "exp": base.ExpiresAt, "iat": base.IssuedAt, "nonce": base.Nonce}
	maps.Copy(claims, p.Token)
	return claims, nil
}
