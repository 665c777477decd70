package google

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// Scope is the narrowest that covers reading, labelling, drafts, sending and the watch.
const Scope = "https://www.googleapis.com/auth/gmail.modify"

const oauthTimeout = 15 * time.Second

// Grant is what an owner's consent gave.
type Grant struct {
	RefreshToken string
	Scopes       []string
	access       *oauth2.Token
}

// Consent is one visit to Google's consent page.
type Consent struct {
	RedirectURL string
	// Verifier is PKCE's secret.
	Verifier string
}

// NewConsent starts a visit that ends at redirectURL.
func NewConsent(redirectURL string) Consent {
	return Consent{RedirectURL: redirectURL, Verifier: oauth2.GenerateVerifier()}
}

// ConsentURL returns the page to send the owner to. A hint is the address to suggest there.
func (c *Client) ConsentURL(consent Consent, state, hint string) string {
	options := []oauth2.AuthCodeOption{
		oauth2.SetAuthURLParam("redirect_uri", consent.RedirectURL), oauth2.S256ChallengeOption(consent.Verifier),
		// Google gives a refresh token only when it has shown the consent page.
		oauth2.AccessTypeOffline, oauth2.SetAuthURLParam("prompt", "select_account consent"),
	}
	if hint != "" {
		options = append(options, oauth2.SetAuthURLParam("login_hint", hint))
	}
	return c.oauth.AuthCodeURL(state, options...)
}

// Exchange turns the code of a consent into its grant. It gives ErrScopeMissing if the owner left Gmail unticked.
func (c *Client) Exchange(ctx context.Context, consent Consent, code string) (Grant, error) {
	ctx, cancel := c.oauthContext(ctx)
	defer cancel()
	token, err := c.oauth.Exchange(ctx, code, oauth2.SetAuthURLParam("redirect_uri", consent.RedirectURL), oauth2.VerifierOption(consent.Verifier))
	if err != nil {
		return Grant{}, oauthFailure(err)
	}
	granted, _ := token.Extra("scope").(string)
	scopes := strings.Fields(granted)
	switch {
	case !slices.Contains(scopes, Scope):
		return Grant{}, &backend.Error{Kind: backend.ErrScopeMissing, Detail: "unticked at consent"}
	case token.RefreshToken == "":
		return Grant{}, &backend.Error{Kind: backend.ErrRevoked, Detail: "no refresh token"}
	}
	return Grant{RefreshToken: token.RefreshToken, Scopes: scopes, access: token}, nil
}

func (c *Client) refresh(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	ctx, cancel := c.oauthContext(ctx)
	defer cancel()
	token, err := c.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if err != nil {
		return nil, oauthFailure(err)
	}
	return token, nil
}

// Revoke ends the account's whole grant to Postern, with every token of it. One that has ended already is no error.
func (c *Client) Revoke(ctx context.Context, refreshToken string) error {
	ctx, cancel := c.oauthContext(ctx)
	defer cancel()
	form := url.Values{"token": {refreshToken}}.Encode() // in the body, since URLs get logged
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoints.Revoke, strings.NewReader(form))
	if err != nil {
		return fmt.Errorf("revoke a grant: %w", err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	if err != nil {
		return unanswered(backend.ErrUnavailable, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusBadRequest {
		return &backend.Error{Kind: backend.ErrUnavailable, Detail: "revoke: " + response.Status}
	}
	return nil
}

func (c *Client) oauthContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, c.http), oauthTimeout)
}

// oauthFailure takes only invalid_grant for the end of a grant, since that erases data.
// A wrong client secret, say, is the operator's to mend.
func oauthFailure(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return unanswered(backend.ErrUnavailable, err)
	}
	status := refusal.Response.StatusCode
	failure := &backend.Error{Kind: backend.ErrUnavailable, Detail: fmt.Sprintf("token: %d %s", status, refusal.ErrorCode)}
	switch {
	case refusal.ErrorCode == "invalid_grant":
		failure.Kind = backend.ErrRevoked
	case refusal.ErrorCode != "" && status < http.StatusInternalServerError && status != http.StatusTooManyRequests:
		failure.Kind = backend.ErrBlocked
	}
	return failure
}
