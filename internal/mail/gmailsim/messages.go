package gmailsim

import (
	"cmp"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/gmail/v1"
)

// page is one page of a list, newest first.
type page struct {
	messages []*message
	next     string
	estimate int64
}

// list pages through the matching messages that keep accepts.
func (a *Account) list(c *call, keep func(*message) bool) (page, error) {
	size, err := c.pageSize()
	if err = cmp.Or(err, a.checkLabels(c.query["labelIds"])); err != nil {
		return page{}, err
	}
	found := a.find(c.query.Get("q"), c.query["labelIds"], c.query.Get("includeSpamTrash") == "true")
	found = slices.DeleteFunc(found, func(m *message) bool { return !keep(m) })
	if token := c.query.Get("pageToken"); token != "" {
		var last message
		var millis int64
		if _, err := fmt.Sscanf(token, "%d_%d", &millis, &last.serial); err != nil {
			return page{}, invalid("Invalid pageToken")
		}
		last.Date = time.UnixMilli(millis)
		found = slices.DeleteFunc(found, func(m *message) bool { return olderFirst(m, &last) >= 0 })
	}
	if len(found) <= size {
		return page{messages: found, estimate: int64(len(found))}, nil
	}
	// When there is more, Gmail's estimate says nothing of how much.
	last := found[size-1]
	return page{found[:size], fmt.Sprintf("%d_%d", last.Date.UnixMilli(), last.serial), int64(max(201, size+1))}, nil
}

func (a *Account) listMessages(c *call) (*gmail.ListMessagesResponse, error) {
	p, err := a.list(c, allOf(nil))
	reply := &gmail.ListMessagesResponse{NextPageToken: p.next, ResultSizeEstimate: p.estimate}
	for _, m := range p.messages {
		reply.Messages = append(reply.Messages, m.stub())
	}
	return reply, err
}

func (a *Account) getMessage(c *call) (*gmail.Message, error) {
	m, err := a.message(c.id)
	if err != nil {
		return nil, err
	}
	return m.render(c), nil
}

func (a *Account) modifyMessage(c *call) (*gmail.Message, error) {
	m, err := a.message(c.id)
	if err != nil {
		return nil, err
	}
	err = a.modify(c, []*message{m})
	return m.labelled(), err
}

// batchModify passes over unknown ids in silence.
func (a *Account) batchModify(c *call) (*noContent, error) {
	asked, err := decode[gmail.BatchModifyMessagesRequest](c)
	if err != nil {
		return nil, err
	}
	if len(asked.Ids) == 0 || len(asked.Ids) > 1000 {
		return nil, invalid("Number of ids must be from 1 to 1000")
	}
	var targets []*message
	for _, id := range asked.Ids {
		if m, ok := a.messages[id]; ok {
			targets = append(targets, m)
		}
	}
	return &noContent{}, a.modify(c, targets)
}

func (a *Account) deleteMessage(c *call) (*noContent, error) {
	m, err := a.message(c.id)
	if err == nil {
		a.remove(m)
	}
	return &noContent{}, err
}

// importMessage serves import, which treats a mail as if it had just arrived but dates it by its
// header, and insert, which stores it as it is.
func (a *Account) importMessage(c *call) (*gmail.Message, error) {
	asked, err := decode[gmail.Message](c)
	if err != nil {
		return nil, err
	}
	raw, err := c.requiredRaw(asked.Raw)
	if err = cmp.Or(err, a.checkLabels(asked.LabelIds, labelDraft)); err != nil {
		return nil, err
	}
	m, arrives := a.newMessage(raw, quirks{}), c.name == "messages.import"
	threadID, err := a.threadAsked(m, asked.ThreadId, nil)
	if err != nil {
		return nil, err
	}
	source := c.query.Get("internalDateSource")
	if date, err := mail.ParseDate(m.root.header.get("Date")); err == nil && (strings.EqualFold(source, "dateHeader") || source == "" && arrives) {
		m.Date = date
	}
	m.Labels = asked.LabelIds
	if arrives {
		threadID = cmp.Or(threadID, a.threadByHeaders(m))
		if len(m.Labels) == 0 {
			m.Labels = a.arrivalLabels(m)
		}
	}
	a.store(m, threadID)
	return m.labelled(), nil
}

// listThreads orders threads by their newest matching message, and gives the newest one's snippet.
func (a *Account) listThreads(c *call) (*gmail.ListThreadsResponse, error) {
	seen := map[string]bool{}
	p, err := a.list(c, func(m *message) bool {
		isFirst := !seen[m.ThreadID]
		seen[m.ThreadID] = true
		return isFirst
	})
	reply := &gmail.ListThreadsResponse{NextPageToken: p.next, ResultSizeEstimate: p.estimate}
	for _, m := range p.messages {
		t := a.threads[m.ThreadID]
		reply.Threads = append(reply.Threads, &gmail.Thread{Id: t.id, HistoryId: t.historyID, Snippet: t.messages[len(t.messages)-1].snippet})
	}
	return reply, err
}

// getThread includes drafts, and messages in the bin.
func (a *Account) getThread(c *call) (*gmail.Thread, error) {
	if c.format() == "raw" {
		return nil, invalid(`Invalid value at 'format', "raw"`)
	}
	t, err := a.thread(c.id)
	if err != nil {
		return nil, err
	}
	reply := &gmail.Thread{Id: t.id, HistoryId: t.historyID}
	for _, m := range t.messages {
		reply.Messages = append(reply.Messages, m.render(c))
	}
	return reply, nil
}

// modifyThread labels the messages that the thread has now. Later ones do not inherit the labels.
func (a *Account) modifyThread(c *call) (*gmail.Thread, error) {
	t, err := a.thread(c.id)
	if err != nil {
		return nil, err
	}
	err = a.modify(c, t.messages)
	reply := &gmail.Thread{Id: t.id}
	for _, m := range t.messages {
		reply.Messages = append(reply.Messages, m.labelled())
	}
	return reply, err
}

func (a *Account) deleteThread(c *call) (*noContent, error) {
	t, err := a.thread(c.id)
	if err != nil {
		return nil, err
	}
	for _, m := range slices.Clone(t.messages) {
		a.remove(m)
	}
	return &noContent{}, nil
}
