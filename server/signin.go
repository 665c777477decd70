package server

import (
	"cmp"
	"errors"
	"net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/base/mailer"
	"github.com/postern-mcp/postern/internal/base/sso"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/web"
)

func (c *Config) settleOIDC() error {
	if c.OIDCIssuer == "" {
		if c.OIDCClientID != "" || c.OIDCClientSecret != "" || c.OIDCOnly {
			return errors.New("POSTERN_OIDC_ISSUER must be set when another POSTERN_OIDC setting is")
		}
		return nil
	}
	issuer, err := url.Parse(c.OIDCIssuer)
	switch {
	case err != nil || issuer.Hostname() == "" || issuer.User != nil || strings.ContainsAny(c.OIDCIssuer, "?#") || strings.Contains(issuer.Path, "/.well-known/"):
		return errors.New("POSTERN_OIDC_ISSUER must be the provider's issuer, such as https://id.example/realms/staff, without /.well-known/openid-configuration")
	case issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLoopback(issuer.Hostname())):
		return errors.New("POSTERN_OIDC_ISSUER must be https unless it is a loopback address")
	case c.OIDCClientID == "":
		return errors.New("POSTERN_OIDC_CLIENT_ID must be set when POSTERN_OIDC_ISSUER is")
	}
	return nil
}

// provider returns nil without single sign-on.
func (s *Server) provider() *sso.Provider {
	c := s.Config
	if c.OIDCIssuer == "" {
		return nil
	}
	return &sso.Provider{
		Name: cmp.Or(c.OIDCName, "single sign-on"), Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID, ClientSecret: c.OIDCClientSecret,
		RedirectURL: s.link(web.SSOCallbackPath),
	}
}

func (c *Config) settleSMTP() error {
	if c.SMTPURL == "" {
		if c.SMTPFrom != "" {
			return errors.New("POSTERN_SMTP_URL must be set when POSTERN_SMTP_FROM is")
		}
		return nil
	}
	relay, ok := parseRelay(c.SMTPURL)
	if !ok {
		return errors.New("POSTERN_SMTP_URL must be like smtp://user:password@mail.example:587 or smtps://mail.example, with the user and password percent-encoded")
	}
	from, err := mail.ParseAddress(c.SMTPFrom)
	if err != nil {
		return errors.New("POSTERN_SMTP_FROM must be an address, such as Postern <postern@company.example>")
	}
	relay.From, c.Mailer = *from, relay
	return nil
}

// parseRelay gives no reason, because the parser's own may hold part of the password.
func parseRelay(text string) (relay *mailer.Mailer, ok bool) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || len(u.Path) > 1 || u.RawQuery != "" || u.Fragment != "" {
		return nil, false
	}
	relay = &mailer.Mailer{Host: u.Hostname(), Username: u.User.Username()}
	relay.Password, _ = u.User.Password()
	usualPort := "587"
	switch {
	case u.Scheme == "smtps":
		relay.Security, usualPort = mailer.ImplicitTLS, "465"
	case u.Scheme != "smtp":
		return nil, false
	case IsLoopback(relay.Host):
		relay.Security = mailer.NoTLS
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usualPort), 10, 16)
	relay.Port = int(port)
	return relay, err == nil && port > 0
}

// courier returns nil without SMTP.
func (s *Server) courier() *account.Courier {
	if s.Config.Mailer == nil {
		return nil
	}
	return &account.Courier{
		Accounts: s.Accounts, Mailer: s.Config.Mailer, ResetLink: s.ResetLink,
		InvitationLink: func(token string) string { return s.link(web.InvitationPath(token)) },
	}
}
