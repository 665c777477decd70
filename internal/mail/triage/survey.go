package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/mail/backend"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
)

// listsPerSurvey, and one more when a draft has gone, keep a survey within 25 units however large the mailbox.
const listsPerSurvey = 4

// survey is how a mailbox stands. Lists of messages name each one's thread, which is all that
// it takes to tell whether a thread is still in the inbox, and whether anyone has written since its verdict.
type survey struct {
	open, incoming newest
}

// newest holds the id of each thread's newest message in a list.
type newest struct {
	of  map[string]string
	cut bool
}

func listNewest(ctx context.Context, box *mailbox.Mailbox, q backend.Query, pages int) (newest, error) {
	found := newest{of: map[string]string{}, cut: true}
	for q.Limit = backend.MaxPage; found.cut && pages > 0; pages-- {
		page, err := box.ListMessages(ctx, q)
		if err != nil {
			return found, err
		}
		for _, m := range page.Items {
			if _, known := found.of[m.ThreadID]; !known {
				found.of[m.ThreadID] = m.ID
			}
		}
		q.PageToken, found.cut = page.NextPageToken, page.NextPageToken != ""
	}
	return found, nil
}

// since returns a search term for the mail that may be newer than any of the verdicts.
func since(verdicts []*verdict) string {
	oldest := slices.MinFunc(verdicts, func(a, b *verdict) int { return a.LastMessageAt.Compare(b.LastMessageAt) })
	if seconds := oldest.LastMessageAt.Add(-time.Minute).Unix(); seconds > 0 {
		return fmt.Sprint(" after:", seconds)
	}
	return ""
}

func (s *Service) survey(ctx context.Context, box *mailbox.Mailbox, verdicts map[string]*verdict) (now survey, _ error) {
	var all, drafted []*verdict
	for _, v := range verdicts {
		if all = append(all, v); v.draftID != "" {
			drafted = append(drafted, v)
		}
	}
	var calls errgroup.Group
	pages := listsPerSurvey
	if len(all) > 0 {
		pages--
		q := backend.Query{Search: "-in:sent -in:drafts -from:me" + since(all)}
		calls.Go(func() (err error) {
			now.incoming, err = listNewest(ctx, box, q, 1)
			return err
		})
	}
	if len(drafted) > 0 {
		pages--
		calls.Go(func() error { return s.followDrafts(ctx, box, drafted) })
	}
	calls.Go(func() (err error) {
		now.open, err = listNewest(ctx, box, open(""), pages)
		return err
	})
	err := calls.Wait()
	return now, err
}

// followDrafts brings verdicts up to date with the replies that their owner has sent or discarded in Gmail itself.
func (s *Service) followDrafts(ctx context.Context, box *mailbox.Mailbox, drafted []*verdict) error {
	drafts, err := box.ListDrafts(ctx, backend.Query{Limit: backend.MaxPage})
	if err != nil || drafts.NextPageToken != "" {
		return err
	}
	gone := slices.DeleteFunc(drafted, func(v *verdict) bool {
		return slices.ContainsFunc(drafts.Items, func(d backend.Draft) bool { return d.ID == v.draftID })
	})
	if len(gone) == 0 {
		return nil
	}
	sent, err := listNewest(ctx, box, backend.Query{Search: "in:sent" + since(gone)}, 1)
	if err != nil {
		return err
	}
	return s.db.Tenant(ctx, box.Workspace, func(tx *db.Tx) error {
		slices.SortFunc(gone, func(a, b *verdict) int { return strings.Compare(a.ThreadID, b.ThreadID) }) // as Save locks them
		for _, v := range gone {
			note := Discarded
			if id, ok := sent.of[v.ThreadID]; ok && !v.covers(id) {
				note, v.replied = Sent, true
			}
			if err := note(tx, box.ID, v.draftID); err != nil {
				return err
			}
			v.draftID = ""
		}
		return nil
	})
}

// status returns a verdict's, and whether the lists reach far enough back to be sure of it.
func (s survey) status(v *verdict) (_ Status, sure bool) {
	id, listed := s.incoming.of[v.ThreadID]
	if !listed && s.incoming.cut {
		id, listed = s.open.of[v.ThreadID]
	}
	return statusIf(listed && !v.covers(id)), listed || !s.incoming.cut
}

func (s survey) record(v *verdict) Record {
	r := Record{Heading: v.Heading, Opinion: v.Opinion, State: Curated, DraftID: v.draftID, CuratedAt: v.At}
	r.Status, _ = s.status(v)
	// Gmail's word comes first, since its owner may have archived or restored the thread there.
	switch _, isOpen := s.open.of[v.ThreadID]; {
	case !isOpen && (v.archived || v.done || v.inInbox && !s.open.cut):
		r.State = Dismissed
	case v.draftID != "" || v.replied && r.Status == Fresh:
		r.State = Acted
	}
	return r
}

func (s survey) coverage(verdicts map[string]*verdict) Coverage {
	c := Coverage{Uncurated: len(s.open.of), Truncated: s.open.cut}
	for id, v := range verdicts {
		status, sure := s.status(v)
		switch _, isOpen := s.open.of[id]; {
		case !isOpen:
			c.Truncated = c.Truncated || !sure && s.record(v).State != Dismissed
		case status == Stale:
			c.Stale++
		default:
			c.Curated++
		}
	}
	c.Uncurated -= c.Curated + c.Stale
	return c
}
