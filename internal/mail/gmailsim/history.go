package gmailsim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"
)

const historyLifetime = 7 * 24 * time.Hour

const (
	messageAdded   = "messageAdded"
	messageDeleted = "messageDeleted"
	labelAdded     = "labelAdded"
	labelRemoved   = "labelRemoved"
)

// change is one record of history.
type change struct {
	id                  uint64
	at                  time.Time
	kind                string
	messageID, threadID string
	labels              []string // the message's, after the change
	changed             []string
}

func (c change) touches(label string) bool {
	return slices.Contains(c.labels, label) || slices.Contains(c.changed, label)
}

// HistoryID returns the mailbox's current history id.
func (a *Account) HistoryID() uint64 {
	defer a.sim.lock()()
	return a.historyID
}

// ExpireHistory makes every history id given out so far too old to list from.
func (a *Account) ExpireHistory() {
	defer a.sim.lock()()
	a.historyID++
	a.history, a.oldest = nil, a.historyID
}

// OmitHistoryLabels makes history name messages by their ids alone, which is all that Google promises.
func (a *Account) OmitHistoryLabels() {
	defer a.sim.lock()()
	a.bare = true
}

func (a *Account) record(kind string, m *message, changed []string) {
	a.historyID += 2 + a.historyID%7 // Ids ascend, with gaps.
	m.HistoryID, a.threads[m.ThreadID].historyID = a.historyID, a.historyID
	c := change{a.historyID, a.sim.now(), kind, m.ID, m.ThreadID, slices.Clone(m.Labels), changed}
	a.history = append(a.history, c)
	if a.watching() && a.watch.covers(c) {
		a.notify()
	}
}

func (a *Account) listHistory(c *call) (*gmail.ListHistoryResponse, error) {
	for len(a.history) > 0 && a.sim.now().Sub(a.history[0].at) > historyLifetime {
		a.oldest, a.history = a.history[0].id, a.history[1:]
	}
	size, err := c.pageSize()
	if err != nil {
		return nil, err
	}
	start, err := strconv.ParseUint(c.query.Get("startHistoryId"), 10, 64)
	if err != nil {
		return nil, invalid("Missing or invalid startHistoryId")
	}
	if start < a.oldest || start > a.historyID {
		return nil, NotFound
	}
	after, err := strconv.ParseUint(cmp.Or(c.query.Get("pageToken"), "0"), 10, 64)
	if err != nil {
		return nil, invalid("Invalid pageToken")
	}
	kinds, label := c.query["historyTypes"], c.query.Get("labelId")
	// Every page carries the newest id, so storing it before the last page loses changes.
	reply := &gmail.ListHistoryResponse{HistoryId: a.historyID}
	for _, change := range a.history {
		wanted := kinds == nil || slices.ContainsFunc(kinds, func(k string) bool { return strings.EqualFold(k, change.kind) })
		if change.id <= max(start, after) || !wanted || label != "" && !change.touches(label) {
			continue
		}
		if len(reply.History) == size {
			reply.NextPageToken = strconv.FormatUint(reply.History[size-1].Id, 10)
			break
		}
		if a.bare {
			change.labels = nil
		}
		reply.History = append(reply.History, change.render())
	}
	return reply, nil
}

func (c change) render() *gmail.History {
	h := &gmail.History{Id: c.id, Messages: []*gmail.Message{{Id: c.messageID, ThreadId: c.threadID}}}
	m := &gmail.Message{Id: c.messageID, ThreadId: c.threadID, LabelIds: c.labels}
	switch c.kind {
	case messageAdded:
		h.MessagesAdded = []*gmail.HistoryMessageAdded{{Message: m}}
	case messageDeleted:
		h.MessagesDeleted = []*gmail.HistoryMessageDeleted{{Message: m}}
	case labelAdded:
		h.LabelsAdded = []*gmail.HistoryLabelAdded{{Message: m, LabelIds: c.changed}}
	case labelRemoved:
		h.LabelsRemoved = []*gmail.HistoryLabelRemoved{{Message: m, LabelIds: c.changed}}
	}
	return h
}
