package gmailsim

import (
	"context"
	"maps"
	"time"
)

// Limits bound what the OAuth client may do in one mailbox. Zero means no limit.
type Limits struct {
	UnitsPerMinute int // counted in fixed windows, on the minute
	InFlight       int
}

// DefaultLimits are a new Cloud project's quota, and the most calls at once that are known to work.
var DefaultLimits = Limits{UnitsPerMinute: 6000, InFlight: 25}

// Usage counts the OAuth client's calls to Gmail. Calls with [Account.Token] are another app's.
type Usage struct {
	Calls int
	Units int
	Sent  int
	// Rounds is the longest chain of calls in which each began after the one before had ended.
	Rounds       int
	PeakInFlight int
	// Refused counts the calls that met a limit. They cost nothing.
	Refused int
	// Methods counts calls by name. It also has "token" and "revoke", which Calls leaves out.
	Methods map[string]int
}

type meter struct {
	Usage
	inFlight int
	finished int // the last round of which a call has ended
}

func (m *meter) count(method string) {
	if m.Methods == nil {
		m.Methods = map[string]int{}
	}
	m.Methods[method]++
}

// begin counts a call, and returns what ends it.
func (m *meter) begin(method string, units int, refused bool) (end func()) {
	m.count(method)
	m.Calls++
	round := m.finished + 1
	m.Rounds = max(m.Rounds, round)
	if refused {
		m.Refused++
	} else {
		m.Units += units
		m.inFlight++
		m.PeakInFlight = max(m.PeakInFlight, m.inFlight)
	}
	return func() {
		m.finished = min(max(m.finished, round), m.Rounds)
		if !refused {
			m.inFlight--
		}
	}
}

func (m *meter) usage() Usage {
	u := m.Usage
	u.Methods = maps.Clone(u.Methods)
	return u
}

func (m *meter) reset() { *m = meter{inFlight: m.inFlight} }

// Usage counts all mailboxes together.
func (s *Simulator) Usage() Usage {
	defer s.lock()()
	return s.meter.usage()
}

// ResetUsage starts every count again. Quota that was spent stays spent.
func (s *Simulator) ResetUsage() {
	defer s.lock()()
	s.meter.reset()
	for _, a := range s.accounts {
		a.meter.reset()
	}
}

// Usage counts this mailbox's calls.
func (a *Account) Usage() Usage {
	defer a.sim.lock()()
	return a.meter.usage()
}

// ResetUsage starts this mailbox's counts again. Quota that was spent stays spent.
func (a *Account) ResetUsage() {
	defer a.sim.lock()()
	a.meter.reset()
}

// SetLimits replaces the mailbox's limits.
func (a *Account) SetLimits(l Limits) {
	defer a.sim.lock()()
	a.limits = l
}

// SetLatency replaces the delay of this mailbox's calls.
func (a *Account) SetLatency(d time.Duration) {
	defer a.sim.lock()()
	a.latency = d
}

// metered runs a call of the OAuth client, under the limits. The call has ended before its answer
// leaves, so a client that keeps within the cap is never refused.
func (a *Account) metered(ctx context.Context, c *call, act func() (any, error)) (any, error) {
	s := a.sim
	s.mu.Lock()
	refusal := a.charge(c.cost())
	endHere, endAll := a.meter.begin(c.name, c.cost(), refusal != nil), s.meter.begin(c.name, c.cost(), refusal != nil)
	latency := a.latency
	s.mu.Unlock()
	defer func() {
		defer s.lock()()
		endHere()
		endAll()
	}()

	time.Sleep(latency)
	if refusal != nil {
		return nil, refusal
	}
	return a.disturbed(ctx, c.name, c.subject(), act)
}

func (a *Account) charge(units int) error {
	if window := a.sim.now().Truncate(time.Minute); !window.Equal(a.window) {
		a.window, a.spent = window, 0
	}
	switch l := a.limits; {
	case l.InFlight > 0 && a.meter.inFlight >= l.InFlight:
		return TooManyConcurrent
	case l.UnitsPerMinute > 0 && a.spent+units > l.UnitsPerMinute:
		return QuotaExceeded
	}
	a.spent += units
	return nil
}
