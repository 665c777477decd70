// Package google is the backend on Gmail's REST API, and the OAuth client that opens it.
// It makes each call once: waiting and trying again are the caller's business.
package google

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/gmail/v1"
	"google.golang.org/api/option"
)

// Endpoints are Google's URLs. An empty one is the real one.
type Endpoints struct {
	API, Auth, Token, Revoke string
	// Keys serves the keys that sign Pub/Sub pushes.
	Keys string
}

func (e Endpoints) orGoogle() Endpoints {
	return Endpoints{
		API:    strings.TrimSuffix(cmp.Or(e.API, "https://gmail.googleapis.com"), "/") + "/",
		Auth:   cmp.Or(e.Auth, "https://accounts.google.com/o/oauth2/v2/auth"),
		Token:  cmp.Or(e.Token, "https://oauth2.googleapis.com/token"),
		Revoke: cmp.Or(e.Revoke, "https://oauth2.googleapis.com/revoke"),
		Keys:   cmp.Or(e.Keys, "https://www.googleapis.com/oauth2/v3/certs"),
	}
}

// Config is Postern's registration at Google.
type Config struct {
	ClientID, ClientSecret string
	Endpoints              Endpoints
	// Version is Postern's, for the User-Agent.
	Version string
}

// Client is the connections to Google that all mailboxes share.
type Client struct {
	endpoints Endpoints
	oauth     oauth2.Config
	http      *http.Client
	users     *gmail.UsersService
}

const (
	connectTimeout = 10 * time.Second
	// idleConnections only matters over HTTP/1, where each call in flight needs its own.
	idleConnections = 512
)

// New returns a client that reaches only the configured endpoints, with only the configured credentials.
func New(config Config) (*Client, error) {
	endpoints := config.Endpoints.orGoogle()
	client := &http.Client{
		Transport: transport{
			// Google compresses only for an agent that says "gzip".
			agent: "Postern/" + config.Version + " (MCP server for AI agents; gzip)",
			base: &http.Transport{
				DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
				TLSHandshakeTimeout: connectTimeout,
				ForceAttemptHTTP2:   true,
				HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
				MaxIdleConnsPerHost: idleConnections,
				IdleConnTimeout:     90 * time.Second,
			},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// Given a client, the library looks for no credentials. Its own logger, which the environment can switch on, would print mail.
	service, err := gmail.NewService(context.Background(),
		option.WithHTTPClient(client), option.WithEndpoint(endpoints.API), option.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, fmt.Errorf("set up the Gmail client: %w", err)
	}
	return &Client{
		endpoints: endpoints, http: client, users: service.Users,
		oauth: oauth2.Config{
			ClientID: config.ClientID, ClientSecret: config.ClientSecret, Scopes: []string{Scope},
			Endpoint: oauth2.Endpoint{AuthURL: endpoints.Auth, TokenURL: endpoints.Token, AuthStyle: oauth2.AuthStyleInParams},
		},
	}, nil
}

// accessTokenKey holds a call's access token in its context.
type accessTokenKey struct{}

type transport struct {
	agent string
	base  http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", t.agent)
	if token, ok := r.Context().Value(accessTokenKey{}).(string); ok {
		r.Header.Set("Authorization", "Bearer "+token)
		// net/http cannot replay a request whose body it cannot get again.
		r.GetBody = nil
	}
	return t.base.RoundTrip(r)
}
