package gmailsim

import (
	"regexp"
	"slices"
	"strings"
)

var (
	replyPrefixes = regexp.MustCompile(`(?i)^(\s*(re|fwd?|aw|sv)\s*:)+`)
	messageIDs    = regexp.MustCompile(`<[^<>]+>`)
)

func baseSubject(m *message) string {
	return strings.Join(strings.Fields(replyPrefixes.ReplaceAllString(decodeWords(m.root.header.get("Subject")), "")), " ")
}

func (m *message) mentions(header string) []string {
	return messageIDs.FindAllString(m.root.header.get(header), -1)
}

// follows reports whether m has parent's subject, and names it in the header.
func (m *message) follows(parent *message, header string) bool {
	return parent.DraftID == "" && slices.Contains(m.mentions(header), parent.messageID) && baseSubject(m) == baseSubject(parent)
}

// threadByHeaders finds the thread of mail that arrives, for which either reply header is enough.
func (a *Account) threadByHeaders(m *message) string {
	named := slices.Concat(m.mentions("In-Reply-To"), m.mentions("References"))
	if len(named) == 0 {
		return ""
	}
	var newest *message
	for _, parent := range a.messages {
		if slices.Contains(named, parent.messageID) && (m.follows(parent, "In-Reply-To") || m.follows(parent, "References")) &&
			(newest == nil || olderFirst(newest, parent) < 0) {
			newest = parent
		}
	}
	if newest == nil {
		return ""
	}
	return newest.ThreadID
}

// threadAsked applies Gmail's rule for what an app writes: it joins a thread only with the thread's
// id, both reply headers and a matching subject. Anything less silently starts a new thread.
// replaced is the draft that m takes the place of, if any.
func (a *Account) threadAsked(m *message, threadID string, replaced *message) (string, error) {
	if threadID == "" {
		return "", nil
	}
	t, err := a.thread(threadID)
	if err != nil {
		return "", err
	}
	alone := len(t.messages) == 1 && t.messages[0] == replaced
	if alone || slices.ContainsFunc(t.messages, func(p *message) bool { return m.follows(p, "In-Reply-To") && m.follows(p, "References") }) {
		return t.id, nil
	}
	return "", nil
}
