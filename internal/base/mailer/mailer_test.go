package mailer_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/mailer"
	"github.com/postern-mcp/postern/internal/base/mailer/mailertest"
)

func through(relay *mailertest.Relay, security mailer.Security) *mailer.Mailer {
	return &mailer.Mailer{
		Host: relay.Addr.IP.String(), Port: relay.Addr.Port, Security: security, Username: mailertest.Username, Password: mailertest.Password,
		From: mail.Address{Name: "Postern", Address: "postern@acme.example"},
	}
}

func TestMailTravelsOnlyOverVerifiedTLS(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	config, roots := &tls.Config{Certificates: certified.TLS.Certificates}, x509.NewCertPool()
	roots.AddCert(certified.Certificate())

	for name, tc := range map[string]struct {
		offered  *tls.Config
		security mailer.Security
		roots    *x509.CertPool
		refusal  string
	}{
		"STARTTLS":                {config, mailer.StartTLS, roots, ""},
		"TLS":                     {config, mailer.ImplicitTLS, roots, ""},
		"STARTTLS is not offered": {nil, mailer.StartTLS, roots, "STARTTLS"},
		"STARTTLS, unknown":       {config, mailer.StartTLS, nil, "certificate"},
		"TLS, unknown":            {config, mailer.ImplicitTLS, nil, "certificate"},
	} {
		relay := mailertest.Start(t, tc.offered, tc.security == mailer.ImplicitTLS)
		m := through(relay, tc.security)
		m.Roots = tc.roots
		err := m.Send(t.Context(), mailer.Message{To: "ada@acme.example", Subject: "Hello", Body: "Hello"})
		if tc.refusal == "" && (err != nil || !relay.Next().Encrypted) {
			t.Errorf("%s: not sent encrypted (error: %v)", name, err)
		}
		if tc.refusal != "" && (err == nil || !strings.Contains(err.Error(), tc.refusal) || relay.Unread() > 0) {
			t.Errorf("%s: error = %v, want nothing sent and one about %q", name, err, tc.refusal)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	relay := mailertest.Start(t, nil, false)
	m := through(relay, mailer.NoTLS)
	const body = "Zoë\r\n.\r\nRCPT TO:<eve@evil.example>\r\n"
	for subject, want := range map[string]string{
		"Hi\r\nBcc: eve@evil.example": "Hi Bcc: eve@evil.example",
		"=?utf-8?q?a=0D=0Ab?=":        "= ?utf-8?q?a=0D=0Ab?=",
		strings.Repeat("Zoë 株", 30):   strings.Repeat("Zoë 株", 30),
	} {
		if err := m.Send(t.Context(), mailer.Message{To: "ada@acme.example", Subject: subject, Body: body}); err != nil {
			t.Fatal(err)
		}
		if got := relay.Next(); got.Subject != want || got.Body != body || got.Header.Get("Bcc") != "" || !slices.Equal(got.Recipients, []string{"ada@acme.example"}) {
			t.Errorf("the subject %q arrived as %+v", subject, got)
		}
	}
	if m.Send(t.Context(), mailer.Message{To: "ada@acme.example\r\nBcc: eve@evil.example"}) == nil {
		t.Error("an address with a second header in it was taken")
	}
}
