package triage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
)

const (
	day = 24 * time.Hour
	// fewRecipients is the most that a message can name in To and still be addressed to each.
	fewRecipients = 5
)

// score is a sum of points, each with its reason.
type score struct {
	points  int
	reasons []string
}

func (s *score) add(holds bool, points int, reason string) {
	if holds {
		s.points, s.reasons = s.points+points, append(s.reasons, fmt.Sprintf("%+d %s", points, reason))
	}
}

// score ranks a conversation, which is not empty.
func (o owner) score(messages []inbox.Entry) (s score) {
	last := messages[len(messages)-1]
	incoming, received := o.lastIncoming(messages)
	bulk, age := received && incoming.Bulk, o.now.Sub(last.Date)

	s.add(anyHas(messages, backend.LabelUnread), 15, "unread")
	s.add(age < day, 20, "active in the last day")
	s.add(day <= age && age < 3*day, 12, "active in the last 3 days")
	s.add(3*day <= age && age < 7*day, 6, "active in the last week")
	s.add(received && !bulk && len(incoming.To) <= fewRecipients && slices.ContainsFunc(incoming.To, o.identities.Owns), 15, "addressed to you")
	s.add(!bulk && !o.wrote(last), 15, "they wrote last")
	s.add(slices.ContainsFunc(messages, o.wrote), 10, "you took part")
	s.add(anyHas(messages, backend.LabelStarred), 20, "starred")
	s.add(anyHas(messages, backend.LabelImportant), 10, "important")
	s.add(bulk, -25, "bulk mail")
	s.add(incoming.Has(backend.LabelPromotions), -30, "Promotions")
	s.add(incoming.Has(backend.LabelSocial), -20, "Social")
	s.add(incoming.Has(backend.LabelUpdates), -15, "Updates")
	s.add(incoming.Has(backend.LabelForums), -15, "Forums")
	for _, label := range o.labelsOn(messages) {
		for name, points := range o.weights { // no two differ only in case
			s.add(strings.EqualFold(name, label), points, "labelled "+label)
		}
	}
	return s
}

// labelsOn returns the names of the labels that any of the messages carries, in order.
func (o owner) labelsOn(messages []inbox.Entry) (names []string) {
	for _, label := range o.labels {
		if anyHas(messages, label.ID) {
			names = append(names, label.Name)
		}
	}
	slices.Sort(names)
	return names
}
