package triage

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/inbox"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	mostHistoryPages = 5 // past these, a plain search is cheaper
	mostSiftedPages  = 4 // of threads, in one call
)

// Findings are a page of threads, newest first.
type Findings struct {
	inbox.Origin

	Items []Item `json:"items"`
	// HistoryID was taken before the first page was listed, so a search since it skips nothing.
	HistoryID uint64 `json:"current_history_id,string"`
	// Reset says that Gmail could not tell what is new, so the search covers everything.
	Reset bool `json:"history_reset,omitzero"`

	inbox.Rest
}

// Item is a thread, with how it stands in the ledger.
type Item struct {
	Heading

	Status Status `json:"ledger_status"`
	Prior  int    `json:"importance_prior"`
}

type searchPlace struct {
	inbox.Place

	HistoryID uint64 `json:"h,omitzero"`
}

// Search lists the threads that are not done. With since, a history id, it keeps those with mail that came after it.
func (s *Service) Search(ctx context.Context, p access.Principal, search inbox.Search, since string) (Findings, error) {
	box, err := s.mailboxes.Open(ctx, p, access.GmailRead, search.Account)
	if err != nil {
		return Findings{}, err
	}
	q := open(search.Query)
	request := []any{"threads", box.ID, q, since}
	at, err := cursor.Decode[searchPlace](request, search.Cursor)
	if err != nil {
		return Findings{}, err
	}
	found := Findings{Origin: inbox.ListOrigin(box), HistoryID: at.HistoryID}
	waitForOwner := ownerOf(ctx, box, s.now())
	changed, err := found.date(ctx, box, since)
	o, ownerErr := waitForOwner()
	if err = errors.Join(err, ownerErr); err != nil || changed != nil && len(changed) == 0 {
		return found, err
	}
	threads, after, err := sift(ctx, box, q, at.Place, search.Limit, changed)
	if err != nil {
		return Findings{}, err
	}
	var used int
	found.Items, used, err = inbox.Fill(threads, &found.Rest, func(threads []backend.Thread) ([]inbox.Got[Item], error) { return s.items(ctx, box, o, threads) })
	if next, more := after(used); more && err == nil {
		err = found.Continue(request, searchPlace{next, found.HistoryID})
	}
	return found, err
}

// date gives f its history id, unless a cursor has. It returns the threads with mail since another, or nil for all threads.
func (f *Findings) date(ctx context.Context, box *mailbox.Mailbox, since string) (changed map[string]bool, err error) {
	var now uint64
	if since != "" {
		after, err := strconv.ParseUint(strings.TrimSpace(since), 10, 64)
		if err != nil {
			return nil, fault.New(fault.ValueInvalid, "since_history_id is not a history id.").Expecting("the current_history_id of an earlier inbox_search").On("since_history_id")
		}
		if changed, now, err = arrivals(ctx, box, after); err != nil {
			return nil, err
		}
		f.Reset = changed == nil
	}
	if f.HistoryID == 0 && now == 0 {
		profile, err := box.Profile(ctx)
		f.HistoryID = profile.HistoryID
		return changed, err
	}
	if f.HistoryID == 0 {
		f.HistoryID = now
	}
	return changed, nil
}

// arrivals returns the threads that got a message, or came back to the inbox, after a history id, and the present one.
// It returns nil if Gmail no longer knows, or there are too many to list.
func arrivals(ctx context.Context, box *mailbox.Mailbox, after uint64) (threads map[string]bool, now uint64, _ error) {
	threads = map[string]bool{}
	q := backend.HistoryQuery{After: after, Limit: backend.MaxPage}
	for range mostHistoryPages {
		history, err := box.ListHistory(ctx, q)
		if errors.Is(err, backend.ErrHistoryExpired) || errors.Is(err, backend.ErrInvalid) {
			break
		} else if err != nil {
			return nil, 0, err
		}
		for _, change := range history.Changes {
			for _, m := range change.Added {
				if !m.Has(backend.LabelDraft) {
					threads[m.ThreadID] = true
				}
			}
			for _, labelled := range change.LabelsAdded {
				if slices.Contains(labelled.LabelIDs, backend.LabelInbox) {
					threads[labelled.Message.ThreadID] = true
				}
			}
		}
		if q.PageToken = history.NextPageToken; q.PageToken == "" {
			return threads, history.HistoryID, nil
		}
	}
	return nil, 0, nil
}

// sift lists up to limit threads from a place on, keeping only the wanted ones unless that is nil.
// After gives the place that follows the first n of them.
func sift(ctx context.Context, box *mailbox.Mailbox, q backend.Query, from inbox.Place, limit int, wanted map[string]bool) (
	threads []backend.Thread, after func(n int) (inbox.Place, bool), _ error,
) {
	var before []inbox.Place // each of the threads
	more, count, pages := true, limit, 1
	if wanted != nil {
		count, pages = backend.MaxPage, mostSiftedPages
	}
	for ; more && pages > 0 && len(threads) <= limit; pages-- {
		stretch, err := inbox.Walk(q, from, count, func(t backend.Thread) string { return t.ID },
			func(q backend.Query) (backend.Page[backend.Thread], error) { return box.ListThreads(ctx, q) })
		if err != nil {
			return nil, nil, err
		}
		for i, thread := range stretch.Items {
			if wanted == nil || wanted[thread.ID] {
				place, _ := stretch.After(i)
				threads, before = append(threads, thread), append(before, place)
			}
		}
		from, more = stretch.After(len(stretch.Items))
		more = more && (wanted == nil || len(threads) < len(wanted))
	}
	return threads[:min(len(threads), limit)], func(n int) (inbox.Place, bool) {
		if n < len(before) {
			return before[n], true
		}
		return from, more
	}, nil
}

func (s *Service) items(ctx context.Context, box *mailbox.Mailbox, o owner, listed []backend.Thread) ([]inbox.Got[Item], error) {
	threads, err := s.inbox.Outlines(ctx, box, listed)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(listed))
	for i, thread := range listed {
		ids[i] = thread.ID
	}
	verdicts, err := s.verdicts(ctx, box, ids)
	items := make([]inbox.Got[Item], len(threads))
	for i, thread := range threads {
		messages := conversation(thread.Value)
		switch {
		case thread.Err != nil:
			items[i].Err = thread.Err
		case len(messages) == 0:
			items[i].Err = errOnlyADraft
		default:
			items[i].Value = Item{Heading: o.heading(messages), Status: Uncurated, Prior: o.score(messages).points}
			if v, judged := verdicts[ids[i]]; judged {
				incoming, received := o.lastIncoming(messages)
				items[i].Value.Status = statusIf(received && !v.covers(incoming.ID) && !incoming.Date.Before(v.LastMessageAt))
			}
		}
	}
	return items, err
}

var errOnlyADraft = fault.New(fault.NotFound, "The thread holds only a draft.").Then("gmail_list_drafts")
