package server_test

import (
	"net/mail"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/mailer"
	"github.com/postern-mcp/postern/server"
)

func TestOnlyARelayOnLoopbackGoesWithoutTLS(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]mailer.Mailer{
		"smtp://me%40acme.example:p%2Fw@mail.example": {Host: "mail.example", Port: 587, Security: mailer.StartTLS, Username: "me@acme.example", Password: "p/w"},
		"smtp://10.0.0.5:25":                          {Host: "10.0.0.5", Port: 25, Security: mailer.StartTLS},
		"smtp://localhost.mail.example":               {Host: "localhost.mail.example", Port: 587, Security: mailer.StartTLS},
		"smtps://mail.example/":                       {Host: "mail.example", Port: 465, Security: mailer.ImplicitTLS},
		"smtp://localhost:25":                         {Host: "localhost", Port: 25, Security: mailer.NoTLS},
	} {
		want.From = mail.Address{Name: "Postern", Address: "postern@acme.example"}
		config, err := server.LoadConfig([]string{"POSTERN_SMTP_URL=" + address, "POSTERN_SMTP_FROM=Postern <postern@acme.example>"})
		if err != nil || *config.Mailer != want {
			t.Errorf("%s: %+v (error: %v), want %+v", address, config.Mailer, err, want)
		}
	}
}

func TestBadSignInSettingIsNamedAndNoSecretShown(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		"POSTERN_OIDC_ONLY=true":                 "POSTERN_OIDC_ISSUER must be set",
		"POSTERN_OIDC_CLIENT_SECRET=hunter2":     "POSTERN_OIDC_ISSUER must be set",
		"POSTERN_OIDC_ISSUER=id.example":         "POSTERN_OIDC_ISSUER",
		"POSTERN_OIDC_ISSUER=http://id.example":  "POSTERN_OIDC_ISSUER must be https",
		"POSTERN_OIDC_ISSUER=https://id.example": "POSTERN_OIDC_CLIENT_ID",

		"POSTERN_OIDC_ISSUER=https://id.example/.well-known/openid-configuration": "POSTERN_OIDC_ISSUER",

		"POSTERN_SMTP_URL=mail.example:587":                 "POSTERN_SMTP_URL",
		"POSTERN_SMTP_URL=https://mail.example":             "POSTERN_SMTP_URL",
		"POSTERN_SMTP_URL=smtp://mail.example:99999":        "POSTERN_SMTP_URL",
		"POSTERN_SMTP_URL=smtp://me:hunter2/x@mail.example": "POSTERN_SMTP_URL",
		"POSTERN_SMTP_URL=smtp://me:hunter2@mail.example":   "POSTERN_SMTP_FROM",
		"POSTERN_SMTP_FROM=postern@acme.example":            "POSTERN_SMTP_URL",
	} {
		if _, err := server.LoadConfig([]string{entry}); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v, want it to start with %q", entry, err, want)
		}
	}
}
