package server

import (
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/caarlos0/env/v11"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/postern-mcp/postern/internal/base/localpg"
	"github.com/postern-mcp/postern/internal/base/mailer"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/oauth"
)

// Config is every setting. docs/configuration.md describes them, and "want" completes the error for a bad value.
type Config struct {
	Addr string `env:"POSTERN_ADDR" envDefault:"127.0.0.1:8080"`
	// URL is the public origin. If it is not set, Listen makes it from the address that it gets.
	URL            *url.URL `env:"POSTERN_URL" want:"an origin, such as https://postern.example"`
	AllowedOrigins []string `env:"POSTERN_ALLOWED_ORIGINS"`
	RateLimit      int      `env:"POSTERN_RATE_LIMIT" envDefault:"1200" want:"a number of calls a minute, or 0 for no limit"`
	OpenSignUp     bool     `env:"POSTERN_OPEN_SIGNUP" want:"true or false"`

	TLSCert        string    `env:"POSTERN_TLS_CERT"`
	TLSKey         string    `env:"POSTERN_TLS_KEY"`
	TrustedProxies []Network `env:"POSTERN_TRUSTED_PROXIES"`

	OAuthRateLimit int              `env:"POSTERN_OAUTH_RATE_LIMIT" envDefault:"600" want:"a number of requests a minute, or 0 for no limit"`
	OAuthSchemes   []oauth.Scheme   `env:"POSTERN_OAUTH_SCHEMES"`
	OAuthPinned    []oauth.Document `env:"POSTERN_OAUTH_PINNED"`
	OAuthNoFetch   bool             `env:"POSTERN_OAUTH_NO_FETCH" want:"true or false"`
	OAuthHideIss   bool             `env:"POSTERN_OAUTH_HIDE_ISS" want:"true or false"`
	OutboundAllow  []netip.Prefix   `env:"POSTERN_OUTBOUND_ALLOW" want:"networks separated by commas alone, such as 10.1.0.0/16,fd00::/64"`

	OIDCIssuer       string `env:"POSTERN_OIDC_ISSUER"`
	OIDCClientID     string `env:"POSTERN_OIDC_CLIENT_ID"`
	OIDCClientSecret string `env:"POSTERN_OIDC_CLIENT_SECRET"`
	OIDCName         string `env:"POSTERN_OIDC_NAME"`
	OIDCOnly         bool   `env:"POSTERN_OIDC_ONLY" want:"true or false"`

	SMTPURL  string `env:"POSTERN_SMTP_URL"`
	SMTPFrom string `env:"POSTERN_SMTP_FROM"`
	// Mailer is made from the two above, and is nil without them.
	Mailer *mailer.Mailer `env:"-"`

	GmailConfig
	PDFConfig
	OperationConfig

	DatabaseURL string `env:"DATABASE_URL"`
	DataDir     string `env:"POSTERN_DATA" envDefault:".postern"`
	PostgresBin string `env:"POSTERN_POSTGRES_BIN"`
	// Secret is read from DataDir by Open, if it is not set.
	Secret secret.Ring `env:"POSTERN_SECRET"`

	LogLevel slog.Level `env:"POSTERN_LOG_LEVEL" want:"debug, info, warn or error"`

	// Scratch marks DataDir as throw-away. It is for the demo.
	Scratch *localpg.Scratch `env:"-"`
	// OutboundRoots lets tests serve metadata documents.
	OutboundRoots *x509.CertPool `env:"-"`
	// PasswordCost is lowered by tests.
	PasswordCost secret.Cost `env:"-"`
	// Unscheduled leaves the periodic jobs to a test, which runs them when it means to.
	Unscheduled bool `env:"-"`
}

// LoadConfig reads the settings in environ, which is in the form of os.Environ.
// Its error names the setting at fault, and quotes no secret.
func LoadConfig(environ []string) (Config, error) {
	config, err := env.ParseAsWithOptions[Config](env.Options{Environment: env.ToMap(environ)})
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		field, _ := reflect.TypeFor[Config]().FieldByName(bad.Name)
		if want := field.Tag.Get("want"); want != "" {
			return Config{}, fmt.Errorf("%s must be %s", field.Tag.Get("env"), want)
		}
		return Config{}, fmt.Errorf("%s: %w", field.Tag.Get("env"), bad.Err)
	} else if err != nil {
		return Config{}, err
	}
	for _, settle := range []func() error{config.settleURL, config.settleAddr, config.settleTLS, config.settleOrigins, config.settleLimit, config.settleDatabase, config.settleOIDC, config.settleSMTP, config.settleOperation, config.settleGmail, config.settlePDF} {
		if err := settle(); err != nil {
			return Config{}, err
		}
	}
	return config, nil
}

func (c *Config) settleURL() (err error) {
	if c.URL == nil {
		return nil
	}
	if c.URL, err = parseOrigin(c.URL.String()); err != nil {
		return fmt.Errorf("POSTERN_URL %w", err)
	}
	if c.URL.Scheme != "https" && !IsLoopback(c.URL.Hostname()) {
		return errors.New("POSTERN_URL must be https unless it is a loopback address, because passwords and keys travel over it")
	}
	return nil
}

func (c *Config) settleAddr() error {
	host, port, err := net.SplitHostPort(c.Addr)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return fmt.Errorf("POSTERN_ADDR must be a host and a port, such as 127.0.0.1:8080, not %q", c.Addr)
	}
	if c.URL == nil && !IsLoopback(host) && !isEveryAddress(host) {
		return fmt.Errorf("POSTERN_URL must be set to the public https origin, because POSTERN_ADDR is %s", c.Addr)
	}
	return nil
}

func (c *Config) settleOrigins() error {
	for i, text := range c.AllowedOrigins {
		origin, err := parseOrigin(text)
		if err != nil {
			return fmt.Errorf("POSTERN_ALLOWED_ORIGINS: entry %d %w", i+1, err)
		}
		c.AllowedOrigins[i] = origin.String()
	}
	return nil
}

func (c *Config) settleLimit() error {
	if c.RateLimit < 0 {
		return errors.New("POSTERN_RATE_LIMIT cannot be negative; 0 means no limit")
	}
	if c.OAuthRateLimit < 0 {
		return errors.New("POSTERN_OAUTH_RATE_LIMIT cannot be negative; 0 means no limit")
	}
	return nil
}

func (c *Config) settleDatabase() error {
	if c.DatabaseURL == "" {
		return nil
	}
	// The parser's own message may hold part of the password.
	if _, err := pgxpool.ParseConfig(c.DatabaseURL); err != nil {
		return errors.New("DATABASE_URL must be a Postgres URL, such as postgres://user:password@host:5432/postern, with any files that it names readable")
	}
	if c.Secret.IsZero() {
		return errors.New("POSTERN_SECRET must be set when DATABASE_URL is; make one with `openssl rand -hex 32`, and keep it with your backups")
	}
	return nil
}

// parseOrigin returns an origin as a browser writes it, since that is what it is compared with.
func parseOrigin(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.Host, "*") ||
		*u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return nil, errors.New("must be an origin with no path or wildcard, such as https://postern.example")
	}
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u, nil
}

// localOrigin is how a browser on this machine reaches a listener at addr.
func localOrigin(addr string) (*url.URL, error) {
	host, port, _ := net.SplitHostPort(addr)
	if isEveryAddress(host) {
		host = "127.0.0.1"
	}
	return parseOrigin("http://" + net.JoinHostPort(host, port))
}

// IsLoopback reports whether only this machine can reach host.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func isEveryAddress(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
