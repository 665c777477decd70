package gmailsim

import (
	"context"
	"errors"
	"slices"
	"sync"

	"google.golang.org/api/gmail/v1"
)

// Always is the Times of a fault that lasts until [Account.ClearFaults].
const Always = -1

// Drop is a way to lose a connection.
type Drop int

// A call is lost before Gmail acts on it, or after.
const (
	DropRequest Drop = iota + 1
	DropReply
)

// Fault makes calls of the OAuth client go wrong. Go's HTTP client repeats a GET by itself when a
// connection that it has used before drops, so such a fault may need Times above one.
type Fault struct {
	// Method is a name such as "messages.get", "token" or "revoke". Empty means any call to Gmail.
	Method string
	// ID limits the fault to calls on one message, thread, draft or label.
	ID string
	// Skip lets that many matching calls through first. Times is how many then fail: one by default.
	Skip, Times int
	// Error is the answer. With DropReply, Gmail acts and then answers with it all the same.
	Error *Error
	Drop  Drop
}

var errDropped = errors.New("the connection was dropped")

// Inject adds a fault. Of those that match a call, the oldest applies.
func (a *Account) Inject(f Fault) {
	if f.Error == nil && f.Drop == 0 {
		panic("gmailsim: a fault needs an Error or a Drop")
	}
	defer a.sim.lock()()
	a.faults = append(a.faults, &f)
}

// ClearFaults removes every fault.
func (a *Account) ClearFaults() {
	defer a.sim.lock()()
	a.faults = nil
}

func covers(wanted, method string) bool {
	return wanted == method || wanted == "" && method != methodToken && method != methodRevoke
}

// subject is the id that a call is about.
func (c *call) subject() string {
	if c.name == "drafts.send" {
		if d, err := decode[gmail.Draft](c); err == nil {
			return d.Id
		}
	}
	return c.id
}

func (a *Account) takeFault(method, id string) *Fault {
	for i, f := range a.faults {
		switch {
		case !covers(f.Method, method) || f.ID != "" && f.ID != id:
			continue
		case f.Skip > 0:
			f.Skip--
			continue
		case f.Times > 1:
			f.Times--
		case f.Times != Always:
			a.faults = slices.Delete(a.faults, i, i+1)
		}
		return f
	}
	return nil
}

// Hold keeps calls waiting, so that a test can act while they are in flight.
type Hold struct {
	// Arrived yields once for each call that is held.
	Arrived <-chan struct{}

	account   *Account
	method    string
	reply     bool
	arrived   chan struct{}
	released  chan struct{}
	waiting   sync.WaitGroup
	abandoned []func() (any, error)
}

// Hold stops calls of a method, named as in [Fault], before Gmail acts on them. One whose client
// gives up still takes effect on release, as a request on its way to Google would.
func (a *Account) Hold(method string) *Hold { return a.hold(method, false) }

// HoldReply stops calls of a method after Gmail has acted on them.
func (a *Account) HoldReply(method string) *Hold { return a.hold(method, true) }

func (a *Account) hold(method string, reply bool) *Hold {
	defer a.sim.lock()()
	arrived := make(chan struct{}, 1<<20) // Its elements take no memory.
	h := &Hold{Arrived: arrived, account: a, method: method, reply: reply, arrived: arrived, released: make(chan struct{})}
	a.holds = append(a.holds, h)
	return h
}

// Release lets the held calls and all later ones through, and returns once the held ones have taken effect. It is safe to repeat.
func (h *Hold) Release() {
	a := h.account
	defer h.waiting.Wait() // a call that wakes keeps the lock until it has acted
	defer a.sim.lock()()
	if i := slices.Index(a.holds, h); i >= 0 {
		a.holds = slices.Delete(a.holds, i, i+1)
		close(h.released)
		for _, act := range h.abandoned {
			_, _ = act() // Nobody is left to hear.
		}
	}
}

// wait is called with the lock, and gives it up meanwhile. It returns the hold if the client left first.
func (a *Account) wait(ctx context.Context, method string, reply bool) *Hold {
	i := slices.IndexFunc(a.holds, func(h *Hold) bool { return h.reply == reply && covers(h.method, method) })
	if i < 0 {
		return nil
	}
	h := a.holds[i]
	h.waiting.Add(1)
	defer h.waiting.Done()
	h.arrived <- struct{}{}
	a.sim.mu.Unlock()
	select {
	case <-h.released:
	case <-ctx.Done():
	}
	a.sim.mu.Lock()
	if slices.Contains(a.holds, h) {
		return h
	}
	return nil
}

// disturbed runs act with the lock, subject to holds and faults.
func (a *Account) disturbed(ctx context.Context, method, id string, act func() (any, error)) (any, error) {
	defer a.sim.lock()()
	if h := a.wait(ctx, method, false); h != nil {
		h.abandoned = append(h.abandoned, act)
		return nil, errDropped
	}
	f := a.takeFault(method, id)
	var reply any
	var err error
	if f == nil || f.Drop == DropReply {
		reply, err = act()
	}
	switch {
	case a.wait(ctx, method, true) != nil, f != nil && f.Error == nil:
		return nil, errDropped
	case f != nil:
		return nil, f.Error
	}
	return reply, err
}
