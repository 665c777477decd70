package server

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/mail/google"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
)

// GmailConfig is the settings for Gmail.
type GmailConfig struct {
	GoogleClientID     string `env:"POSTERN_GOOGLE_CLIENT_ID"`
	GoogleClientSecret string `env:"POSTERN_GOOGLE_CLIENT_SECRET"`
	GoogleTopic        string `env:"POSTERN_GOOGLE_PUBSUB_TOPIC"`
	GooglePushAccount  string `env:"POSTERN_GOOGLE_PUSH_ACCOUNT"`

	GoogleAPIURL    string `env:"POSTERN_GOOGLE_API_URL"`
	GoogleAuthURL   string `env:"POSTERN_GOOGLE_AUTH_URL"`
	GoogleTokenURL  string `env:"POSTERN_GOOGLE_TOKEN_URL"`
	GoogleRevokeURL string `env:"POSTERN_GOOGLE_REVOKE_URL"`
	GoogleKeysURL   string `env:"POSTERN_GOOGLE_KEYS_URL"`

	GmailQuota       int `env:"POSTERN_GMAIL_QUOTA" envDefault:"6000" want:"a number of quota units a minute"`
	GmailConcurrency int `env:"POSTERN_GMAIL_CONCURRENCY" envDefault:"25" want:"a number of calls"`

	// GmailBackoff is shortened by tests, and GmailNow moved.
	GmailBackoff time.Duration    `env:"-"`
	GmailNow     func() time.Time `env:"-"`
}

// leastQuota leaves room for the dearest tool call.
const leastQuota = 500

var topicName = regexp.MustCompile(`^projects/[^/\s]+/topics/[^/\s]+$`)

func (c *GmailConfig) settleGmail() error {
	switch {
	case (c.GoogleClientID == "") != (c.GoogleClientSecret == ""):
		return errors.New("POSTERN_GOOGLE_CLIENT_ID and POSTERN_GOOGLE_CLIENT_SECRET must be set together")
	case c.GoogleTopic != "" && !topicName.MatchString(c.GoogleTopic):
		return errors.New("POSTERN_GOOGLE_PUBSUB_TOPIC must be a topic's full name, such as projects/my-project/topics/gmail")
	case c.GoogleTopic != "" && c.GoogleClientID == "":
		return errors.New("POSTERN_GOOGLE_PUBSUB_TOPIC needs POSTERN_GOOGLE_CLIENT_ID")
	case (c.GoogleTopic != "") != strings.Contains(c.GooglePushAccount, "@"):
		return errors.New("POSTERN_GOOGLE_PUSH_ACCOUNT, the address of the service account that signs pushes, must be set together with POSTERN_GOOGLE_PUBSUB_TOPIC")
	case c.GmailQuota < leastQuota:
		return fmt.Errorf("POSTERN_GMAIL_QUOTA must be at least %d", leastQuota)
	case c.GmailConcurrency < 1:
		return errors.New("POSTERN_GMAIL_CONCURRENCY must be at least 1")
	}
	for name, address := range map[string]string{
		"API": c.GoogleAPIURL, "AUTH": c.GoogleAuthURL, "TOKEN": c.GoogleTokenURL, "REVOKE": c.GoogleRevokeURL, "KEYS": c.GoogleKeysURL,
	} {
		u, err := url.Parse(address)
		if address != "" && (err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u.Hostname()))) {
			return fmt.Errorf("POSTERN_GOOGLE_%s_URL must be an https URL, unless it is a loopback address", name)
		}
	}
	return nil
}

// googleClient returns nil without a client id.
func (c *GmailConfig) googleClient() (client *google.Client, err error) {
	if c.GoogleClientID != "" {
		client, err = google.New(google.Config{
			ClientID: c.GoogleClientID, ClientSecret: c.GoogleClientSecret, Version: Version(),
			Endpoints: google.Endpoints{API: c.GoogleAPIURL, Auth: c.GoogleAuthURL, Token: c.GoogleTokenURL, Revoke: c.GoogleRevokeURL, Keys: c.GoogleKeysURL},
		})
	}
	return client, err
}

func (s *Server) openMailboxes() (err error) {
	c := s.Config.GmailConfig
	s.google, err = c.googleClient()
	s.Mailboxes = mailbox.New(mailbox.Config{
		DB: s.DB, Log: s.Log, Secret: s.Config.Secret, Google: s.google, Origin: func() string { return s.link("") },
		Limits: mailbox.Limits{Units: mailbox.Cost(c.GmailQuota), Calls: c.GmailConcurrency}, Backoff: c.GmailBackoff, Now: c.GmailNow,
	})
	return err
}

func (s *Server) openWatches() {
	c := watch.Config{DB: s.DB, Log: s.Log, Secret: s.Config.Secret, Mailboxes: s.Mailboxes, Inbox: s.Inbox, Now: s.Config.GmailNow}
	if s.google != nil {
		c.Topic, c.Pushes = s.Config.GoogleTopic, s.google.Pushes(s.Config.GooglePushAccount, c.Now)
	}
	s.Watches = watch.New(c)
}
