package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Filter chooses verdicts. An empty Bucket or State is any.
type Filter struct {
	Bucket    string
	State     State
	FreshOnly bool
	// IncludeInactive adds the dismissed ones.
	IncludeInactive bool
}

// Curation is a page of the ledger, the most important first.
type Curation struct {
	inbox.Origin

	Records  []Record `json:"records"`
	Coverage Coverage `json:"coverage"`

	inbox.Rest
}

// Record is a verdict as it stands now.
type Record struct {
	Heading
	Opinion

	State     State     `json:"state"`
	Status    Status    `json:"ledger_status"`
	DraftID   string    `json:"draft_id,omitzero"`
	CuratedAt time.Time `json:"curated_at"`
}

// Coverage counts the threads of the inbox that are not done, by their status.
type Coverage struct {
	Curated   int `json:"curated"`
	Stale     int `json:"stale"`
	Uncurated int `json:"uncurated"`
	// Truncated says that the oldest mail was not looked at: the counts are low, and a verdict on it shows as it was saved.
	Truncated bool `json:"truncated"`
}

// rank is a record's place in the order.
type rank struct {
	Importance float64 `json:"i"`
	ThreadID   string  `json:"t"`
}

func (r Record) rank() rank { return rank{r.Importance, r.ThreadID} }

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(other.Importance, r.Importance), strings.Compare(other.ThreadID, r.ThreadID))
}

// Curation returns the verdicts that pass a filter, checked against Gmail's lists. It fetches no message.
func (s *Service) Curation(ctx context.Context, p access.Principal, filter Filter, page inbox.Search) (Curation, error) {
	box, err := s.mailboxes.Open(ctx, p, access.GmailRead, page.Account)
	if err != nil {
		return Curation{}, err
	}
	request := []any{"ledger", box.ID, filter}
	last, err := cursor.Decode[*rank](request, page.Cursor)
	if err != nil {
		return Curation{}, err
	}
	verdicts, err := s.verdicts(ctx, box, nil)
	if err != nil {
		return Curation{}, err
	}
	now, err := s.survey(ctx, box, verdicts)
	if err != nil {
		return Curation{}, err
	}
	curation := Curation{Origin: inbox.ListOrigin(box), Coverage: now.coverage(verdicts)}
	var records []Record
	for _, v := range verdicts {
		if r := now.record(v); filter.passes(r) && (last == nil || last.compare(r.rank()) < 0) {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return a.rank().compare(b.rank()) })
	fit := cursor.Fit(records, page.Limit, cursor.Budget)
	if curation.Records = records[:fit]; fit < len(records) {
		err = curation.Continue(request, records[fit-1].rank())
	}
	return curation, err
}

func (f Filter) passes(r Record) bool {
	return (f.Bucket == "" || r.Bucket == f.Bucket) && (!f.FreshOnly || r.Status == Fresh) &&
		(r.State == f.State || f.State == "" && (f.IncludeInactive || r.State != Dismissed))
}
