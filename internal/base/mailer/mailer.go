// Package mailer sends the server's own mail through the operator's SMTP relay.
package mailer

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	netmail "net/mail"
	"strings"

	"github.com/wneessen/go-mail"
)

// Security is how the connection to the relay is protected.
type Security int

// The kinds of Security. Neither kind of TLS falls back to none.
const (
	StartTLS Security = iota
	ImplicitTLS
	NoTLS
)

// Mailer is a relay, and who the mail is from.
type Mailer struct {
	Host               string
	Port               int
	Security           Security
	Username, Password string
	From               netmail.Address
	// Roots is nil for the system's certificate authorities.
	Roots *x509.CertPool
}

// Message is plain text for one address. Any text is safe in Subject and Body.
type Message struct{ To, Subject, Body string }

// Send returns once the relay has taken the message.
func (m *Mailer) Send(ctx context.Context, message Message) error {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := msg.From(m.From.String()); err != nil {
		return fmt.Errorf("set the sender: %w", err)
	}
	if err := msg.To(message.To); err != nil {
		return fmt.Errorf("set the recipient: %w", err)
	}
	// Readers would decode what looks like an encoded word into any text at all.
	msg.Subject(strings.ReplaceAll(strings.Join(strings.Fields(message.Subject), " "), "=?", "= ?"))
	// The default would name this machine.
	msg.SetMessageIDWithValue(rand.Text() + m.From.Address[strings.LastIndex(m.From.Address, "@"):])
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(mail.TypeTextPlain, message.Body)

	client, err := mail.NewClient(m.Host, m.options()...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, msg)
	}
	if err != nil {
		return fmt.Errorf("send mail through %s: %w", m.Host, err)
	}
	return nil
}

// Check connects to the relay and signs in, and sends nothing.
func (m *Mailer) Check(ctx context.Context) error {
	client, err := mail.NewClient(m.Host, m.options()...)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err != nil {
		return fmt.Errorf("connect to %s: %w", m.Host, err)
	}
	return client.Close()
}

func (m *Mailer) options() []mail.Option {
	options := []mail.Option{mail.WithPort(m.Port), mail.WithTLSConfig(&tls.Config{ServerName: m.Host, RootCAs: m.Roots})}
	auth := mail.SMTPAuthAutoDiscover
	switch m.Security {
	case StartTLS:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	case ImplicitTLS:
		options = append(options, mail.WithSSL())
	case NoTLS:
		options, auth = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlainNoEnc
	}
	if m.Username != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(m.Username), mail.WithPassword(m.Password))
	}
	return options
}
