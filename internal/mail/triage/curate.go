package triage

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// A thread costs 40 units the first time, so only the newest are ranked, with any that carry a weighted label.
const (
	spareThreads    = 20 // beyond the limit
	mostRecent      = 100
	labelledThreads = 30
)

// Ranking is the threads that most deserve attention, best first.
type Ranking struct {
	inbox.Origin

	Threads []Ranked `json:"threads"`
	// Ranked counts the threads that were compared. More says that there are older ones.
	Ranked int  `json:"ranked"`
	More   bool `json:"older_threads_not_ranked,omitzero"`

	inbox.Rest
}

// Ranked is a thread and its score, which is the sum of the points in its reasons.
type Ranked struct {
	Heading

	Score    int      `json:"importance_score"`
	Reasons  []string `json:"reasons"`
	Labels   []string `json:"labels"`
	HasDraft bool     `json:"has_draft"`
}

// Curate ranks the newest threads that are not done. Its cursor leads to the best of those not yet shown.
func (s *Service) Curate(ctx context.Context, p access.Principal, search inbox.Search) (Ranking, error) {
	box, err := s.mailboxes.Open(ctx, p, access.GmailRead, search.Account)
	if err != nil {
		return Ranking{}, err
	}
	request := []any{"ranking", box.ID, search.Query}
	shown, err := cursor.Decode[[]uint32](request, search.Cursor) // a ranking moves, so no position in it would hold
	if err != nil {
		return Ranking{}, err
	}
	ranking := Ranking{Origin: inbox.ListOrigin(box)}
	all, err := s.rank(ctx, box, search, &ranking)
	if err != nil {
		return Ranking{}, err
	}
	mark := func(r Ranked) uint32 { return crc32.ChecksumIEEE([]byte(r.ThreadID)) }
	all = slices.DeleteFunc(all, func(r Ranked) bool { return slices.Contains(shown, mark(r)) })
	const cursorRoom = 2000
	ranking.Threads = all[:cursor.Fit(all, search.Limit, cursor.Budget-cursorRoom)]
	if !ranking.Incomplete && len(ranking.Threads) == min(len(all), search.Limit) {
		return ranking, nil
	}
	for _, r := range ranking.Threads {
		shown = append(shown, mark(r))
	}
	err = ranking.Continue(request, shown)
	return ranking, err
}

func (s *Service) rank(ctx context.Context, box *mailbox.Mailbox, search inbox.Search, ranking *Ranking) (all []Ranked, _ error) {
	waitForOwner := ownerOf(ctx, box, s.now())
	pages := inbox.Together(candidateQueries(box, search), func(q backend.Query) (backend.Page[backend.Thread], error) { return box.ListThreads(ctx, q) })
	o, err := waitForOwner()
	if err != nil {
		return nil, err
	}
	var candidates []backend.Thread
	for _, page := range pages {
		if page.Err != nil {
			return nil, page.Err
		}
		for _, thread := range page.Value.Items {
			if !slices.ContainsFunc(candidates, func(other backend.Thread) bool { return other.ID == thread.ID }) {
				candidates = append(candidates, thread)
			}
		}
		ranking.More = ranking.More || page.Value.NextPageToken != ""
	}
	threads, err := s.inbox.Outlines(ctx, box, candidates)
	if err != nil {
		return nil, err
	}
	for _, thread := range threads {
		if messages := conversation(thread.Value); len(messages) > 0 {
			score := o.score(messages)
			all = append(all, Ranked{o.heading(messages), score.points, score.reasons, o.labelsOn(messages), anyHas(thread.Value.Entries, backend.LabelDraft)})
		} else if thread.Err != nil && !thread.Gone() && ranking.Stop(thread.Err) != nil {
			return nil, thread.Err
		}
	}
	ranking.Ranked = len(all)
	slices.SortFunc(all, func(a, b Ranked) int {
		return cmp.Or(b.Score-a.Score, b.LastMessageAt.Compare(a.LastMessageAt), strings.Compare(b.ThreadID, a.ThreadID))
	})
	return all, nil
}

// candidateQueries finds the threads to rank. Those with a label that counts up come first, in case not all fit the quota.
func candidateQueries(box *mailbox.Mailbox, search inbox.Search) []backend.Query {
	recent := open(search.Query)
	recent.Limit = min(search.Limit+spareThreads, mostRecent)
	var terms []string
	for name, points := range box.LabelWeights {
		if points > 0 {
			terms = append(terms, labelTerm(name))
		}
	}
	if len(terms) == 0 {
		return []backend.Query{recent}
	}
	labelled := recent
	labelled.Search, labelled.Limit = "{"+strings.Join(terms, " ")+"} "+recent.Search, labelledThreads
	return []backend.Query{labelled, recent}
}
