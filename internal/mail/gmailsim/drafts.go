package gmailsim

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/mail"
	"time"

	"google.golang.org/api/gmail/v1"
)

// SaveDraft makes a draft.
func (a *Account) SaveDraft(m Mail) Message {
	defer a.sim.lock()()
	return a.ownersDraft(m, nil)
}

// EditDraft replaces a draft's content.
func (a *Account) EditDraft(draftID string, m Mail) Message {
	defer a.sim.lock()()
	return a.ownersDraft(m, must(a.draft(draftID)))
}

func (a *Account) ownersDraft(m Mail, old *message) Message {
	msg := a.newMessage(a.completed(a.compose(m, true)), m.quirks())
	threadID := a.threadByHeaders(msg)
	if old != nil && threadID == "" {
		threadID = must(a.threadAsked(msg, old.ThreadID, old))
	}
	a.storeDraft(msg, threadID, old)
	return msg.snapshot()
}

// DeleteDraft discards a draft.
func (a *Account) DeleteDraft(draftID string) {
	defer a.sim.lock()()
	a.remove(must(a.draft(draftID)))
}

// Draft returns the message that a draft holds now, if the draft still exists.
func (a *Account) Draft(draftID string) (Message, bool) {
	defer a.sim.lock()()
	m, ok := a.drafts[draftID]
	if !ok {
		return Message{}, false
	}
	return m.snapshot(), true
}

// Drafts returns every draft, the last saved first.
func (a *Account) Drafts() []Message { return a.Search("in:drafts") }

func (a *Account) draft(id string) (*message, error) {
	if m, ok := a.drafts[id]; ok {
		return m, nil
	}
	return nil, NotFound
}

// storeDraft keeps old's draft id, if there is an old one. The message id is always new.
func (a *Account) storeDraft(m *message, threadID string, old *message) {
	m.Labels, m.DraftID = []string{labelDraft}, fmt.Sprintf("r-%d", 7_000_000_000_000_000_000+m.serial*7_919_000_003)
	if old != nil {
		m.DraftID = old.DraftID
		a.remove(old)
	}
	a.store(m, threadID)
}

func (a *Account) defaultSender() string {
	sender := a.aliases[0]
	for _, alias := range a.aliases {
		if alias.Default {
			sender = alias
		}
	}
	return (&mail.Address{Name: sender.Name, Address: sender.Address}).String()
}

func gmailMessageID() string { return "<CA" + rand.Text() + "@mail.gmail.com>" }

// completed adds the headers that Gmail supplies when they are missing.
func (a *Account) completed(raw []byte) []byte {
	h, body := splitHeader(raw)
	var added header
	for _, f := range []field{newField("From", a.defaultSender()), newField("Date", a.sim.now().Format(time.RFC1123Z)), newField("Message-Id", gmailMessageID())} {
		if h.get(f.name) == "" {
			h, added = h.without(f.name), append(added, f)
		}
	}
	if added == nil {
		return raw
	}
	return append(h, added...).join(body)
}

func (a *Account) listDrafts(c *call) (*gmail.ListDraftsResponse, error) {
	p, err := a.list(c, labelled(labelDraft))
	reply := &gmail.ListDraftsResponse{NextPageToken: p.next, ResultSizeEstimate: p.estimate}
	for _, m := range p.messages {
		reply.Drafts = append(reply.Drafts, &gmail.Draft{Id: m.DraftID, Message: m.stub()})
	}
	return reply, err
}

func (a *Account) getDraft(c *call) (*gmail.Draft, error) {
	m, err := a.draft(c.id)
	if err != nil {
		return nil, err
	}
	return &gmail.Draft{Id: m.DraftID, Message: m.render(c)}, nil
}

// writeDraft serves create and update. An update keeps nothing but the draft's id: not even its thread.
func (a *Account) writeDraft(c *call) (*gmail.Draft, error) {
	asked, err := decode[gmail.Draft](c)
	if err != nil {
		return nil, err
	}
	var old *message
	if c.id != "" {
		if old, err = a.draft(c.id); err != nil {
			return nil, err
		}
	}
	content := cmp.Or(asked.Message, &gmail.Message{})
	raw, err := c.requiredRaw(content.Raw)
	if err != nil {
		return nil, err
	}
	m := a.newMessage(a.completed(raw), quirks{})
	if _, err := recipients(m.root.header); err != nil {
		return nil, err
	}
	threadID, err := a.threadAsked(m, content.ThreadId, old)
	if err != nil {
		return nil, err
	}
	a.storeDraft(m, threadID, old)
	return &gmail.Draft{Id: m.DraftID, Message: m.labelled()}, nil
}

func (a *Account) deleteDraft(c *call) (*noContent, error) {
	m, err := a.draft(c.id)
	if err == nil {
		a.remove(m)
	}
	return &noContent{}, err
}
