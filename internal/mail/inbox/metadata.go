package inbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/postern-mcp/postern/internal/base/cursor"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/letter"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

const (
	longestLine   = 500 // bytes of a subject, a sender or a snippet
	maxRecipients = 20  // of a message, that an outline keeps
)

// SummaryHeaders are those that a Summary is made from.
func SummaryHeaders() []string { return []string{"From", "Subject"} }

var outlineHeaders = append(SummaryHeaders(), "To", "List-Unsubscribe", "List-Id", "Precedence", "Auto-Submitted")

// Summary is a message in a list. Nothing in it can change. Its JSON is a stored format too.
type Summary struct {
	ID       string    `json:"message_id"`
	ThreadID string    `json:"thread_id"`
	Subject  string    `json:"subject"`
	From     string    `json:"from"`
	Snippet  string    `json:"snippet"`
	Date     time.Time `json:"date"`
	// Draft marks a message that is not sent. Sending it, like editing it, makes another.
	Draft bool `json:"draft,omitzero"`
}

func summarise(m backend.Message) Summary {
	return Summary{
		ID: m.ID, ThreadID: m.ThreadID, Date: m.Received.UTC().Truncate(time.Second), Draft: m.Has(backend.LabelDraft),
		Subject: cursor.Shorten(letter.Header(m.Payload.Headers, "Subject"), longestLine),
		From:    cursor.Shorten(letter.Names(m.Payload.Headers.Get("From")), longestLine),
		Snippet: cursor.Shorten(letter.Line(m.Snippet), longestLine),
	}
}

// Outline is a thread without its bodies, as of one history id. Its JSON is a stored format.
type Outline struct {
	ID        string `json:"id"`
	HistoryID uint64 `json:"history_id"`
	// Entries are oldest first, with the drafts.
	Entries []Entry `json:"entries"`
}

// Entry is a message in an Outline.
type Entry struct {
	Summary

	// Sender and To are bare addresses.
	Sender string   `json:"sender"`
	To     []string `json:"to"`
	Labels []string `json:"labels"`
	Bulk   bool     `json:"bulk"`
}

// Has reports whether e carries a label.
func (e Entry) Has(labelID string) bool { return slices.Contains(e.Labels, labelID) }

// addThread puts a thread and each of its messages in the parcel, and returns its outline.
func (p parcel) addThread(thread backend.Thread) Outline {
	outline := Outline{ID: thread.ID, HistoryID: thread.HistoryID}
	for _, m := range thread.Messages {
		entry := Entry{Summary: summarise(m), Labels: m.LabelIDs, Bulk: letter.IsBulk(m.Payload.Headers)}
		if from := letter.Addresses(m.Payload.Headers.Get("From")); len(from) > 0 {
			entry.Sender = from[0].Email
		}
		to := letter.Addresses(m.Payload.Headers.Get("To"))
		for _, recipient := range to[:min(len(to), maxRecipients)] {
			entry.To = append(entry.To, recipient.Email)
		}
		outline.Entries = append(outline.Entries, entry)
		summaries.add(p, m.ID, entry.Summary)
	}
	outlines.add(p, outline.ID, outline)
	return outline
}

// Warm caches messages that were fetched with at least SummaryHeaders, so that listing them costs nothing more.
func (s *Service) Warm(ctx context.Context, box *mailbox.Mailbox, messages ...backend.Message) []Summary {
	fresh, all := parcel{}, make([]Summary, len(messages))
	for i, m := range messages {
		all[i] = summarise(m)
		summaries.add(fresh, m.ID, all[i])
	}
	s.store(ctx, box, fresh)
	return all
}

// Summaries returns the summary of each message, and fetches only those that the cache lacks.
func (s *Service) Summaries(ctx context.Context, box *mailbox.Mailbox, ids []string) ([]Got[Summary], error) {
	return readThrough(ctx, s, box, summaries, ids, mailbox.CostOfMessage(backend.Metadata),
		func(int, Summary) bool { return true },
		func(i int) (backend.Message, error) {
			return box.GetMessage(ctx, ids[i], backend.Metadata, SummaryHeaders()...)
		},
		func(fresh parcel, m backend.Message) Summary {
			summary := summarise(m)
			summaries.add(fresh, m.ID, summary)
			return summary
		})
}

// Outlines returns the outline of each thread of a listing, and fetches only those that have changed, or have no history id.
func (s *Service) Outlines(ctx context.Context, box *mailbox.Mailbox, listed []backend.Thread) ([]Got[Outline], error) {
	ids := make([]string, len(listed))
	for i, thread := range listed {
		ids[i] = thread.ID
	}
	return readThrough(ctx, s, box, outlines, ids, mailbox.CostOfThread(backend.Metadata),
		func(i int, cached Outline) bool {
			// Nothing promises that it only rises: deleting a thread's newest message may take it back.
			return listed[i].HistoryID > 0 && cached.HistoryID == listed[i].HistoryID
		},
		func(i int) (backend.Thread, error) {
			thread, err := box.GetThread(ctx, ids[i], backend.Metadata, outlineHeaders...)
			thread.HistoryID = max(thread.HistoryID, listed[i].HistoryID) // it is no older than the listing
			return thread, err
		}, parcel.addThread)
}

// AsLastRead returns, by id, those of the threads that a client has listed or read, as they were then.
func (s *Service) AsLastRead(ctx context.Context, box *mailbox.Mailbox, ids []string) (map[string]Outline, error) {
	return outlines.load(ctx, s, box, ids)
}

// readThrough answers from the cache, and fetches the rest all at once: the first of them, if the budget does not hold all.
func readThrough[T, Fetched any](ctx context.Context, s *Service, box *mailbox.Mailbox, kind shelf[T], ids []string, cost mailbox.Cost,
	suffices func(i int, cached T) bool, fetch func(i int) (Fetched, error), keep func(parcel, Fetched) T,
) ([]Got[T], error) {
	cached, err := kind.load(ctx, s, box, ids)
	if err != nil {
		return nil, err
	}
	got := make([]Got[T], len(ids))
	var missing []int
	for i, id := range ids {
		if value, ok := cached[id]; ok && suffices(i, value) {
			got[i].Value = value
		} else {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return got, nil
	}
	affordable, err := box.Affords(ctx, cost)
	if err != nil {
		return nil, err
	}
	fresh, fetched := parcel{}, Together(missing[:min(len(missing), affordable)], fetch)
	for n, i := range missing {
		if n >= len(fetched) {
			got[i].Err = box.Exhausted()
		} else if got[i].Err = fetched[n].Err; got[i].Err == nil {
			got[i].Value = keep(fresh, fetched[n].Value)
		}
	}
	s.store(ctx, box, fresh)
	return got, nil
}

// Together makes one call for each item, all at once. The mailbox holds them to its limit.
func Together[T, R any](items []T, call func(T) (R, error)) []Got[R] {
	got := make([]Got[R], len(items))
	var calls sync.WaitGroup
	for i, item := range items {
		calls.Go(func() { got[i].Value, got[i].Err = call(item) })
	}
	calls.Wait()
	return got
}
