// Package mailertest runs an SMTP relay on loopback for one test.
package mailertest

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// The account that the relay requires.
const (
	Username = "postern@acme.example"
	Password = "p@ss/word"
)

// Mail is a message as it arrived.
type Mail struct {
	// Recipients are those of the envelope.
	Recipients    []string
	Header        mail.Header
	Subject, Body string
	Encrypted     bool
}

// Relay keeps what it is sent.
type Relay struct {
	Addr *net.TCPAddr
	// Busy is how many of the next messages are turned away for now.
	Busy atomic.Int64

	tb    testing.TB
	inbox chan Mail
}

// Start runs a Relay until the test ends. With a config it offers STARTTLS, or speaks only TLS if implicit.
func Start(tb testing.TB, config *tls.Config, implicit bool) *Relay {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		tb.Fatal(err)
	}
	r := &Relay{tb: tb, inbox: make(chan Mail, 100)}
	r.Addr, _ = listener.Addr().(*net.TCPAddr)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &session{relay: r, conn: conn}, nil }))
	server.TLSConfig, server.AllowInsecureAuth, server.ErrorLog = config, true, log.New(io.Discard, "", 0)
	var accepted net.Listener = listener
	if implicit {
		accepted = tls.NewListener(listener, config)
	}
	go func() { _ = server.Serve(accepted) }()
	tb.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return r
}

// URL names the relay and its account, as the setting does.
func (r *Relay) URL() string {
	return (&url.URL{Scheme: "smtp", User: url.UserPassword(Username, Password), Host: r.Addr.String()}).String()
}

// Next waits for a message.
func (r *Relay) Next() (m Mail) {
	r.tb.Helper()
	select {
	case m = <-r.inbox:
	case <-time.After(time.Minute):
		r.tb.Fatal("no mail came")
	}
	return m
}

// Unread counts the messages that Next has not returned.
func (r *Relay) Unread() int { return len(r.inbox) }

type session struct {
	relay      *Relay
	conn       *smtp.Conn
	signedIn   bool
	recipients []string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, username, password string) error {
		if s.signedIn = username == Username && password == Password; !s.signedIn {
			return errors.New("wrong password")
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	if s.relay.Busy.Load() > 0 {
		s.relay.Busy.Add(-1)
		return &smtp.SMTPError{Code: 451, Message: "busy"}
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *session) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	body, bodyErr := io.ReadAll(quotedprintable.NewReader(message.Body))
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	_, encrypted := s.conn.TLSConnectionState()
	s.relay.inbox <- Mail{Recipients: s.recipients, Header: message.Header, Subject: subject, Body: string(body), Encrypted: encrypted}
	return errors.Join(bodyErr, subjectErr)
}

func (s *session) Reset()      { s.recipients = nil }
func (*session) Logout() error { return nil }
