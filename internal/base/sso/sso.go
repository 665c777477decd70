// Package sso learns who someone is from an OpenID Connect provider, by the
// authorisation code flow with state, a nonce and PKCE.
package sso

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/postern-mcp/postern/internal/base/secret"
)

var client = &http.Client{Timeout: 10 * time.Second}

// Provider is the operator's identity provider. It is first contacted when someone
// wants it, so nothing else depends on its being up.
type Provider struct {
	// Name is what people know the provider as.
	Name                           string
	Issuer, ClientID, ClientSecret string
	RedirectURL                    string

	discovered atomic.Pointer[oidc.Provider]
}

// Identity is a person as a provider knows them. Only Issuer and Subject say who:
// the rest may be missing, may change, and may pass to someone else.
type Identity struct {
	Issuer, Subject string
	Name, Email     string
	EmailVerified   bool
}

// Attempt is a secret that one browser keeps while it is at the provider. The state,
// the nonce and the PKCE verifier all derive from it, which binds them to that browser.
type Attempt string

// NewAttempt returns a random Attempt.
func NewAttempt() Attempt { return Attempt(secret.NewKey()) }

// Expects reports whether state answers this attempt.
func (a Attempt) Expects(state string) bool {
	return a != "" && subtle.ConstantTimeCompare([]byte(state), []byte(a.derive("state"))) == 1
}

func (a Attempt) derive(purpose string) string {
	digest := secret.Hash(purpose + " " + string(a))
	return base64.RawURLEncoding.EncodeToString(digest[:])
}

// Begin returns the address to send the browser to. With afresh, the provider is
// asked to make the person sign in even if it has a session for them.
func (p *Provider) Begin(ctx context.Context, attempt Attempt, afresh bool) (string, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.derive("nonce")), oauth2.S256ChallengeOption(attempt.derive("verifier"))}
	if afresh {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return p.oauth(provider).AuthCodeURL(attempt.derive("state"), options...), nil
}

// Finish redeems the code of an answer that attempt Expects.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, code string) (Identity, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, client)
	tokens, err := p.oauth(provider).Exchange(ctx, code, oauth2.VerifierOption(attempt.derive("verifier")))
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code: %w", err)
	}
	said, err := p.verify(ctx, provider, tokens, attempt)
	if err != nil {
		return Identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	// The standard lets a provider keep the address out of the ID token.
	if said.Email == "" && provider.UserInfoEndpoint() != "" {
		if said, err = userInfo(ctx, provider, tokens, said.Subject); err != nil {
			return Identity{}, fmt.Errorf("read the user's details: %w", err)
		}
	}
	return Identity{
		Issuer: p.Issuer, Subject: said.Subject, Name: cmp.Or(said.Name, said.Username), Email: said.Email,
		EmailVerified: said.EmailVerified == true || said.EmailVerified == "true",
	}, nil
}

type claims struct {
	Subject  string `json:"sub"`
	Party    string `json:"azp"`
	Name     string `json:"name"`
	Username string `json:"preferred_username"`
	Email    string `json:"email"`
	// Some providers send a string.
	EmailVerified any `json:"email_verified"`
}

func (p *Provider) verify(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, attempt Attempt) (said claims, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return said, err
	}
	switch err := token.Claims(&said); {
	case err != nil:
		return said, err
	case token.Nonce != attempt.derive("nonce"):
		return said, errors.New("its nonce belongs to another attempt")
	case said.Party != "" && said.Party != p.ClientID:
		return said, errors.New("it was issued to another client")
	case said.Subject == "" || strings.ContainsFunc(said.Subject, unicode.IsControl):
		return said, errors.New("it has no usable subject")
	}
	return said, nil
}

func userInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) (said claims, err error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return said, err
	}
	if info.Subject != subject {
		return said, errors.New("they describe another subject")
	}
	err = info.Claims(&said)
	return said, err
}

// Check reports whether the provider can be discovered.
func (p *Provider) Check(ctx context.Context) error {
	_, err := p.discover(ctx)
	return err
}

// discover remembers only success, so a provider that comes back is found.
func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if provider := p.discovered.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), p.Issuer)
	if err != nil {
		return nil, fmt.Errorf("discover the provider: %w", err)
	}
	p.discovered.Store(provider)
	return provider, nil
}

func (p *Provider) oauth(provider *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURL: p.RedirectURL,
		Endpoint: provider.Endpoint(), Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
}
