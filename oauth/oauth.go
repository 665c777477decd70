// Package oauth is the authorisation server for /mcp: the code flow with PKCE, on fosite.
//
// Consent makes a connection, which is a credential. Tokens only name it: what it
// may do is read from the database on every request. The package renders no pages;
// web calls Authorize, and asks the member.
package oauth

import (
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/ratelimit"
	"github.com/postern-mcp/postern/internal/base/safehttp"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

// The endpoints. web serves AuthorizePath.
const (
	AuthorizePath  = "/oauth/authorize"
	TokenPath      = "/oauth/token"
	RegisterPath   = "/oauth/register"
	RevokePath     = "/oauth/revoke"
	IntrospectPath = "/oauth/introspect"
)

const (
	codeLifetime   = 2 * time.Minute
	accessLifetime = time.Hour
	// refreshGrace is how long a spent refresh token goes on giving its successor.
	refreshGrace = time.Minute

	// registrationCost is how many other requests one registration is worth, since it leaves a row behind.
	registrationCost = 10
	preflightSeconds = 7200
)

// Config is what a Server is made of.
type Config struct {
	// URL is the public origin, which is the issuer.
	URL *url.URL
	// ResourcePath is that of the one resource, at URL.
	ResourcePath string
	// RateLimit is requests a minute from each network, or 0 for no limit.
	RateLimit int
	// Schemes are more apps' own redirect schemes.
	Schemes []Scheme
	// Pinned documents are used as they are, and never fetched.
	Pinned []Document
	// NoFetch turns off the fetching of metadata documents, so that clients register instead.
	NoFetch bool
	// HideIss stops the metadata from saying that redirects carry iss. They still do.
	HideIss  bool
	Outbound safehttp.Options

	DB          *db.DB
	Secret      secret.Ring
	Credentials *credential.Service
	Log         *slog.Logger
}

// Server answers OAuth clients.
type Server struct {
	config           Config
	issuer, resource string
	fetcher          *http.Client
}

// New returns a Server, ready to mount.
func New(config Config) *Server {
	issuer := config.URL.String()
	return &Server{config: config, issuer: issuer, resource: issuer + config.ResourcePath, fetcher: safehttp.New(config.Outbound, fetchTimeout)}
}

// Mount adds the metadata, and every endpoint but AuthorizePath, to app.
func (s *Server) Mount(app *echo.Echo) {
	// Any page may call these: none of them reads a cookie.
	cors := middleware.CORSWithConfig(middleware.CORSConfig{
		AllowMethods: []string{http.MethodGet, http.MethodPost}, ExposeHeaders: []string{echo.HeaderRetryAfter}, MaxAge: preflightSeconds,
	})
	read := []string{http.MethodGet, http.MethodHead, http.MethodOptions}
	app.Match(read, serverMetadataPath, s.serverMetadata, cors)
	app.Match(read, resourceMetadataPath, s.resourceMetadata, cors)
	app.Match(read, resourceMetadataPath+s.config.ResourcePath, s.resourceMetadata, cors)

	requests := ratelimit.New[netip.Prefix](s.config.RateLimit)
	registrations := ratelimit.New[netip.Prefix]((s.config.RateLimit + registrationCost - 1) / registrationCost)
	post := []string{http.MethodPost, http.MethodOptions}
	app.Match(post, RegisterPath, s.register, cors, s.endpoint(registrations))
	app.Match(post, TokenPath, s.token, cors, s.endpoint(requests))
	app.Match(post, RevokePath, s.revoke, cors, s.endpoint(requests))
	app.Match(post, IntrospectPath, s.introspect, cors, s.endpoint(requests))
}
