package inbox

import (
	"regexp"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

var (
	quotedPhrase = regexp.MustCompile(`"[^"]*"`)
	folderTerm   = regexp.MustCompile(`(?i)(?:^|[\s({])(?:in:\S|-in:inbox\b)`)
	binTerm      = regexp.MustCompile(`(?i)(?:^|[\s({])(?:in|label):(?:anywhere|spam|trash)\b`)
)

// Anywhere returns the query for a search of every folder. Spam and the trash count only if it names them.
func Anywhere(search string) backend.Query {
	return backend.Query{Search: strings.TrimSpace(search), IncludeSpamTrash: binTerm.MatchString(quotedPhrase.ReplaceAllString(search, `""`))}
}

// InInbox returns the query for a search of the inbox, or of the folder that its own in: term names.
func InInbox(search string) backend.Query {
	q := Anywhere(search)
	if !folderTerm.MatchString(quotedPhrase.ReplaceAllString(search, `""`)) {
		q.LabelIDs = []string{backend.LabelInbox}
	}
	return q
}

// Place is where a listing goes on. Gmail can resume only at one of its pages, so a place within
// one is marked by the items on both sides of it: either may be archived, and new mail shifts both.
type Place struct {
	Token  string `json:"t,omitzero"`
	Offset int    `json:"o,omitzero"`
	Last   string `json:"l,omitzero"`
	Next   string `json:"n,omitzero"`
}

// Stretch is the items of a listing from a place on, as far as one call to Gmail gave them.
type Stretch[T any] struct {
	Items []T

	id      func(T) string
	from    Place
	skipped int
	token   string // of the page after
}

// Walk returns up to count items from a place on, in one call of list.
func Walk[T any](q backend.Query, from Place, count int, id func(T) string, list func(backend.Query) (backend.Page[T], error)) (Stretch[T], error) {
	const newMail = 50 // that may have pushed the place down its page
	q.PageToken, q.Limit = from.Token, min(count, backend.MaxPage)
	if from.Offset > 0 {
		q.Limit = min(from.Offset+count+newMail, backend.MaxPage)
	}
	page, err := list(q)
	skipped := slices.IndexFunc(page.Items, func(item T) bool { return id(item) == from.Next })
	// If the marks disagree or both are gone, repeating some of the page loses nothing.
	if last := slices.IndexFunc(page.Items, func(item T) bool { return id(item) == from.Last }); skipped < 0 || 0 <= last && last < skipped {
		skipped = last + 1
	}
	return Stretch[T]{Items: page.Items[skipped:], id: id, from: from, skipped: skipped, token: page.NextPageToken}, err
}

// After returns the place that follows the first n items, and false at the end of the listing.
func (s Stretch[T]) After(n int) (Place, bool) {
	if n == len(s.Items) {
		return Place{Token: s.token}, s.token != ""
	}
	place := Place{Token: s.from.Token, Offset: s.skipped + n, Last: s.from.Last, Next: s.id(s.Items[n])}
	if n > 0 {
		place.Last = s.id(s.Items[n-1])
	}
	if place.Offset == 0 { // new mail at the top is then no loss either
		place.Next = ""
	}
	return place, true
}
