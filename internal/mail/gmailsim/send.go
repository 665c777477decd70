package gmailsim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"
)

const maxRecipients = 500

// Sent is a mail that left the account. It reaches those recipients that the simulator has.
type Sent struct {
	ID         string    `json:"id"`
	ThreadID   string    `json:"thread_id"`
	Date       time.Time `json:"date"`
	From       string    `json:"from"`
	Subject    string    `json:"subject"`
	Recipients []string  `json:"recipients"` // To, Cc and Bcc
	// Submitted is the message as Gmail was given it.
	Submitted []byte `json:"-"`
	// Raw is the message as its recipients get it: with no Bcc, a new Message-ID and Date, and the
	// default From in place of one that the account may not use.
	Raw []byte `json:"raw"`
}

// Sent returns what the account has sent, oldest first.
func (a *Account) Sent() []Sent {
	defer a.sim.lock()()
	return slices.Clone(a.sent)
}

// SendDraft sends a draft.
func (a *Account) SendDraft(draftID string) Message {
	defer a.sim.lock()()
	draft := must(a.draft(draftID))
	return must(a.send(draft.Raw, draft.ThreadID, draft)).snapshot()
}

func recipients(h header) ([]string, error) {
	var all []string
	for _, f := range h {
		if i := slices.Index([]string{"to", "cc", "bcc"}, strings.ToLower(f.name)); i >= 0 {
			addresses, err := parseAddresses(f.value)
			if err != nil {
				return nil, invalid("Invalid %s header", []string{"To", "Cc", "Bcc"}[i])
			}
			all = append(all, addresses...)
		}
	}
	return all, nil
}

// send has no memory: the same call twice sends twice, unless it names a draft, which is then gone.
func (a *Account) send(submitted []byte, threadID string, draft *message) (*message, error) {
	h, body := splitHeader(submitted)
	to, err := recipients(h)
	switch {
	case err != nil:
		return nil, err
	case len(to) == 0:
		return nil, invalid("Recipient address required")
	case len(to) > maxRecipients:
		return nil, invalid("Too many recipients")
	}
	if !a.owns(h.get("From")) {
		h = h.set("From", a.defaultSender())
	}
	h = h.set("Date", a.sim.now().Format(time.RFC1123Z)).set("Message-ID", gmailMessageID())
	m := a.newMessage(h.join(body), quirks{})
	if threadID, err = a.threadAsked(m, threadID, draft); err != nil {
		return nil, err
	}
	if draft != nil {
		a.remove(draft)
	}
	addressed := func(other *Account) bool { return slices.ContainsFunc(to, other.owns) }
	if m.Labels = []string{labelSent}; addressed(a) {
		m.Labels = append(m.Labels, labelUnread, labelInbox)
	}
	a.store(m, threadID)

	outgoing := h.without("Bcc").join(body)
	a.sent = append(a.sent, Sent{
		ID: m.ID, ThreadID: m.ThreadID, Date: m.Date, From: decodeAddresses(h.get("From")), Subject: decodeWords(h.get("Subject")),
		Recipients: to, Submitted: submitted, Raw: outgoing,
	})
	a.meter.Sent++
	a.sim.meter.Sent++
	for _, other := range a.sim.accounts {
		if other != a && addressed(other) {
			received := other.newMessage(outgoing, quirks{})
			received.Labels = []string{labelUnread, labelInbox}
			other.store(received, other.threadByHeaders(received))
		}
	}
	return m, nil
}

func (a *Account) sendMessage(c *call) (*gmail.Message, error) {
	asked, err := decode[gmail.Message](c)
	if err != nil {
		return nil, err
	}
	raw, err := c.requiredRaw(asked.Raw)
	if err != nil {
		return nil, err
	}
	m, err := a.send(raw, asked.ThreadId, nil)
	if err != nil {
		return nil, err
	}
	return m.labelled(), nil
}

// sendDraft sends the draft, or content that the call carries in its place. As in an update, such
// content must name its thread again.
func (a *Account) sendDraft(c *call) (*gmail.Message, error) {
	asked, err := decode[gmail.Draft](c)
	if err != nil {
		return nil, err
	}
	if asked.Id == "" {
		return nil, invalid("Invalid draft")
	}
	draft, err := a.draft(asked.Id)
	if err != nil {
		return nil, err
	}
	content := cmp.Or(asked.Message, &gmail.Message{})
	raw, err := c.raw(content.Raw)
	if err != nil {
		return nil, err
	}
	if raw == nil {
		raw, content.ThreadId = draft.Raw, draft.ThreadID
	}
	m, err := a.send(raw, content.ThreadId, draft)
	if err != nil {
		return nil, err
	}
	return m.labelled(), nil
}
