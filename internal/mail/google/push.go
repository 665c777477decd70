package google

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/postern-mcp/postern/internal/base/fault"
)

const issuer = "https://accounts.google.com"

// Pushes reads what Pub/Sub delivers.
type Pushes struct {
	verifier *oidc.IDTokenVerifier
	account  string
}

// Pushes trusts only tokens that Google has signed for one service account. With no clock, it uses the real one.
func (c *Client) Pushes(account string, now func() time.Time) *Pushes {
	// Each bad signature makes the library fetch the keys again, and anyone can send one.
	client := &http.Client{Timeout: oauthTimeout, Transport: throttled{c.http.Transport, rate.NewLimiter(rate.Every(10*time.Second), 3)}}
	keys := oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), client), c.endpoints.Keys)
	return &Pushes{account: account, verifier: oidc.NewVerifier(issuer, keys, &oidc.Config{SkipClientIDCheck: true, Now: now})}
}

type throttled struct {
	base    http.RoundTripper
	limiter *rate.Limiter
}

func (t throttled) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.limiter.Allow() {
		return nil, errors.New("the keys were fetched a moment ago")
	}
	return t.base.RoundTrip(r)
}

// Read returns the address that a push is about. Its history id is of no use, since pushes come in any order.
func (p *Pushes) Read(ctx context.Context, audience, token string, envelope []byte) (string, error) {
	if err := p.verify(ctx, audience, token); err != nil {
		return "", err
	}
	var push struct {
		Message struct {
			Data string `json:"data"`
		} `json:"message"`
	}
	var notice struct {
		Address string `json:"emailAddress"`
	}
	if json.Unmarshal(envelope, &push) == nil {
		// Google's guides differ on the alphabet.
		data, err := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(push.Message.Data))
		if err == nil && json.Unmarshal(data, &notice) == nil && notice.Address != "" && !strings.ContainsRune(notice.Address, 0) {
			return notice.Address, nil
		}
	}
	return "", fault.New(fault.ValueInvalid, "The body is not a Gmail notification.").
		Expecting(`Pub/Sub's wrapped form, {"message":{"data":"<base64 of {emailAddress, historyId}>"}}`)
}

func (p *Pushes) verify(ctx context.Context, audience, token string) error {
	var claims struct {
		Email    string `json:"email"`
		Verified bool   `json:"email_verified"`
	}
	id, err := p.verifier.Verify(ctx, token)
	switch {
	case err != nil:
		return fault.New(fault.Unauthenticated, "The push has no current token that Google signed.").Expecting("a subscription with authentication switched on")
	case !slices.Contains(id.Audience, audience):
		return fault.New(fault.Unauthenticated, "The push's token is for another audience.").Expecting("%s", audience)
	case id.Claims(&claims) != nil || !claims.Verified || !strings.EqualFold(claims.Email, p.account):
		return fault.New(fault.Unauthenticated, "The push's token is not that of the service account in POSTERN_GOOGLE_PUSH_ACCOUNT.")
	}
	return nil
}
