// Package gmailsim simulates Gmail's REST API, Google's OAuth endpoints and Pub/Sub pushes, for
// tests, benchmarks and the demo.
//
// It follows Google's discovery document and the behaviour that Gmail's users report, awkward parts
// included, and shares no code with Postern's own reading of mail. It has never been compared with
// Google itself.
//
// The methods of [Account] act as the owner would in Gmail, or as the outside world would. They
// cost no quota, and panic on an id that does not exist, which is a mistake in the calling code.
package gmailsim

import (
	"crypto/rand"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Where the simulator serves Google's other endpoints. Gmail's own is its root.
const (
	AuthPath   = "/o/oauth2/v2/auth"
	TokenPath  = "/token"
	RevokePath = "/revoke"
	CertsPath  = "/oauth2/v3/certs"
)

// The one Cloud project that the simulator knows.
const (
	ClientID     = projectNumber + "-simulated.apps.googleusercontent.com"
	ClientSecret = "simulated-client-secret"
	Topic        = "projects/" + project + "/topics/gmail"
	PushAccount  = "gmail-push@" + project + ".iam.gserviceaccount.com"
	Issuer       = "https://accounts.google.com"

	project       = "simulated-project"
	projectNumber = "407408718192"
)

// Options are a simulator's settings. The zero value is real time, and no delay.
type Options struct {
	// Now is the clock behind quota windows, dates and every expiry.
	Now func() time.Time
	// Latency delays each call of the OAuth client, in real time.
	Latency time.Duration
}

// Simulator is Google, as an [http.Handler]. It is safe for concurrent use.
type Simulator struct {
	now     func() time.Time
	latency time.Duration
	mux     *http.ServeMux

	// mu guards what follows, and every account.
	mu       sync.Mutex
	accounts []*Account
	serial   uint64
	codes    map[string]*grant // by authorisation code
	grants   map[string]*grant // by refresh token
	bearers  map[string]*bearer
	uploads  map[string]*call // resumable ones that await their last chunk
	meter    meter
	pubsub   pubsub
}

// New returns a simulator with no accounts.
func New(o Options) *Simulator {
	s := &Simulator{
		now: o.Now, latency: o.Latency, mux: http.NewServeMux(),
		codes: map[string]*grant{}, grants: map[string]*grant{}, bearers: map[string]*bearer{}, uploads: map[string]*call{},
	}
	if s.now == nil {
		s.now = time.Now
	}
	s.pubsub.idle.L = &s.mu
	s.routeGmail()
	s.routeOAuth()
	s.routeConsole()
	s.mux.HandleFunc("GET "+CertsPath, serveCerts)
	return s
}

func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// AddAccount makes an empty mailbox under [DefaultLimits], or returns the one with that address.
func (s *Simulator) AddAccount(address, name string) *Account {
	defer s.lock()()
	if a := s.account(address); a != nil {
		return a
	}
	a := newAccount(s, address, name)
	s.accounts = append(s.accounts, a)
	return a
}

// Account returns the mailbox with that address, or nil.
func (s *Simulator) Account(address string) *Account {
	defer s.lock()()
	return s.account(address)
}

func (s *Simulator) account(address string) *Account {
	for _, a := range s.accounts {
		if strings.EqualFold(a.Address, address) {
			return a
		}
	}
	return nil
}

func (s *Simulator) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Simulator) locked(act func() (any, error)) (any, error) {
	defer s.lock()()
	return act()
}

// next numbers things across all accounts, so that an id from one mailbox is unknown in another.
func (s *Simulator) next() uint64 {
	s.serial++
	return s.serial
}

func randomToken(prefix string) string { return prefix + rand.Text() + rand.Text() }

func must[T any](v T, err error) T {
	if err != nil {
		panic("gmailsim: " + err.Error())
	}
	return v
}
