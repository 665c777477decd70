package gmailsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"
)

// Account is one Google account and its mailbox.
type Account struct {
	Address string

	sim      *Simulator
	aliases  []Alias // the primary address first
	labels   []*gmail.Label
	messages map[string]*message
	threads  map[string]*thread
	drafts   map[string]*message // by draft id
	sent     []Sent

	history   []change
	historyID uint64
	oldest    uint64 // the lowest id from which history can still be listed
	bare      bool   // history leaves out labels
	watch     *watch

	limits  Limits
	latency time.Duration
	window  time.Time
	spent   int // units, in the window
	meter   meter
	faults  []*Fault
	holds   []*Hold
}

// Alias is an address that the account may send as.
type Alias struct {
	Address, Name, ReplyTo string
	Signature              string // HTML
	Default                bool
	Pending                bool // not verified yet, so Gmail will not send as it
}

// Message is a stored message as it was when it was asked for.
type Message struct {
	ID, ThreadID string
	DraftID      string   // empty unless it is a draft
	Labels       []string // ids
	HistoryID    uint64
	Date         time.Time
	Raw          []byte
}

// Header returns the decoded value of the first header with that name.
func (m Message) Header(name string) string {
	fields, _ := splitHeader(m.Raw)
	return decodeWords(fields.get(name))
}

type message struct {
	Message
	serial uint64
	root   *part
	quirks quirks
	*index
}

type thread struct {
	id        string
	historyID uint64
	messages  []*message // oldest first
}

func newAccount(s *Simulator, address, name string) *Account {
	const firstHistoryID = 48210
	return &Account{
		Address: address, sim: s, aliases: []Alias{{Address: address, Name: name, Default: true}},
		labels: systemLabels(), messages: map[string]*message{}, threads: map[string]*thread{}, drafts: map[string]*message{},
		historyID: firstHistoryID, oldest: firstHistoryID, limits: DefaultLimits, latency: s.latency,
	}
}

// AddAlias adds a send-as address, or replaces the settings of one that exists.
func (a *Account) AddAlias(alias Alias) {
	defer a.sim.lock()()
	if alias.Default {
		for i := range a.aliases {
			a.aliases[i].Default = false
		}
	}
	i := slices.IndexFunc(a.aliases, func(old Alias) bool { return strings.EqualFold(old.Address, alias.Address) })
	if i < 0 {
		a.aliases = append(a.aliases, alias)
		return
	}
	alias.Default = alias.Default || a.aliases[i].Default
	a.aliases[i] = alias
}

// Deliver puts a mail in the mailbox. It joins a thread by its reply headers and subject.
func (a *Account) Deliver(m Mail) Message {
	defer a.sim.lock()()
	msg := a.newMessage(a.compose(m, false), m.quirks())
	msg.Date = cmp.Or(m.Date, msg.Date).Truncate(time.Millisecond)
	msg.Labels = a.labelIDs(m.Labels)
	if m.Labels == nil {
		msg.Labels = a.arrivalLabels(msg)
	}
	a.store(msg, a.threadByHeaders(msg))
	return msg.snapshot()
}

// Import delivers a whole RFC 5322 message.
func (a *Account) Import(raw []byte) Message { return a.Deliver(Mail{Raw: raw}) }

// Message returns the message with that id, if it still exists.
func (a *Account) Message(id string) (Message, bool) {
	defer a.sim.lock()()
	m, ok := a.messages[id]
	if !ok {
		return Message{}, false
	}
	return m.snapshot(), true
}

// Search returns the messages that match a Gmail query, newest first.
func (a *Account) Search(query string) []Message {
	defer a.sim.lock()()
	var found []Message
	for _, m := range a.find(query, nil, false) {
		found = append(found, m.snapshot())
	}
	return found
}

// Modify adds and removes labels, given by id or name. A thread's id, which is also that of its
// first message, changes the whole thread.
func (a *Account) Modify(id string, add, remove []string) {
	defer a.sim.lock()()
	var targets []*message
	if t, ok := a.threads[id]; ok {
		targets = t.messages
	} else {
		targets = []*message{must(a.message(id))}
	}
	for _, m := range targets {
		a.relabel(m, a.labelIDs(add), a.labelIDs(remove))
	}
}

// Delete removes a message for ever.
func (a *Account) Delete(id string) {
	defer a.sim.lock()()
	a.remove(must(a.message(id)))
}

func (m *message) snapshot() Message {
	copied := m.Message
	copied.Labels = slices.Clone(m.Labels)
	return copied
}

func (m *message) has(label string) bool { return slices.Contains(m.Labels, label) }

func olderFirst(a, b *message) int {
	return cmp.Or(a.Date.Compare(b.Date), cmp.Compare(a.serial, b.serial))
}

func (a *Account) newMessage(raw []byte, q quirks) *message {
	serial, now := a.sim.next(), a.sim.now()
	root := parsePart(raw, "", "text/plain", 0)
	return &message{
		// Gmail's ids are the time in milliseconds followed by twenty more bits.
		Message: Message{ID: fmt.Sprintf("%016x", uint64(now.UnixMilli())<<20|serial&0xfffff), Date: now.Truncate(time.Millisecond), Raw: raw},
		serial:  serial, root: root, quirks: q, index: newIndex(root),
	}
}

func (a *Account) arrivalLabels(m *message) []string {
	if a.owns(m.root.header.get("From")) {
		return []string{labelSent}
	}
	return []string{labelUnread, labelInbox}
}

// owns reports whether an address header names one of the account's verified addresses.
func (a *Account) owns(header string) bool {
	addresses, _ := parseAddresses(header)
	return slices.ContainsFunc(a.aliases, func(alias Alias) bool {
		return !alias.Pending && slices.ContainsFunc(addresses, func(s string) bool { return strings.EqualFold(s, alias.Address) })
	})
}

// store adds m to the thread with that id, or with none to a thread of its own.
func (a *Account) store(m *message, threadID string) {
	m.ThreadID = cmp.Or(threadID, m.ID)
	t := a.threads[m.ThreadID]
	if t == nil {
		t = &thread{id: m.ThreadID}
		a.threads[t.id] = t
	}
	at, _ := slices.BinarySearchFunc(t.messages, m, olderFirst)
	t.messages = slices.Insert(t.messages, at, m)
	a.messages[m.ID] = m
	if m.DraftID != "" {
		a.drafts[m.DraftID] = m
	}
	a.record(messageAdded, m, nil)
}

func (a *Account) remove(m *message) {
	a.record(messageDeleted, m, nil)
	t := a.threads[m.ThreadID]
	if t.messages = slices.DeleteFunc(t.messages, func(other *message) bool { return other == m }); len(t.messages) == 0 {
		delete(a.threads, t.id)
	}
	delete(a.messages, m.ID)
	delete(a.drafts, m.DraftID)
}

func (a *Account) message(id string) (*message, error) { return lookUp(a.messages, id) }
func (a *Account) thread(id string) (*thread, error)   { return lookUp(a.threads, id) }

// lookUp tells an id that is not hexadecimal (400) from one that is unknown (404), as Gmail does.
func lookUp[T any](in map[string]*T, id string) (*T, error) {
	if found, ok := in[id]; ok {
		return found, nil
	}
	if id == "" || len(id) > 16 || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, invalid("Invalid id value")
	}
	return nil, NotFound
}

// find returns the messages that match the query and carry all of the labels, newest first.
func (a *Account) find(query string, labels []string, spamAndTrash bool) []*message {
	matches, wide := a.parseQuery(query)
	wide = wide || spamAndTrash || slices.Contains(labels, labelSpam) || slices.Contains(labels, labelTrash)
	var found []*message
	for _, m := range a.messages {
		hidden := !wide && (m.has(labelSpam) || m.has(labelTrash))
		if !hidden && !slices.ContainsFunc(labels, func(l string) bool { return !m.has(l) }) && matches(m) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *message) int { return olderFirst(b, a) })
	return found
}
