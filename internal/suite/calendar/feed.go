package calendar

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/suite/ical"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// A feed holds what takes place from FeedDaysBack ago until FeedDaysAhead from now.
const (
	FeedDaysBack  = 90
	FeedDaysAhead = 3 * 365
)

const feedPrefix secret.Prefix = "pstn_cal_"

const (
	feedPurpose = "calendar feed"
	uidSuffix   = "@postern"
)

// Feed is a member's link for other calendars to subscribe to.
type Feed struct {
	// Token is empty if the secret that sealed it has gone. The link still works.
	Token     string
	CreatedAt time.Time
	FetchedAt *time.Time
}

// requirePerson refuses every credential: a feed's link works alone, so no client may make or see one.
func requirePerson(p access.Principal) error {
	if p.Credential != nil || p.Member.ID == uuid.Nil {
		return fault.New(fault.AccessDenied, "A calendar feed is opened by its member, in the browser.")
	}
	return nil
}

// Feed returns that of p's member, or nil if they have none.
func (s *Service) Feed(ctx context.Context, p access.Principal) (*Feed, error) {
	if err := requirePerson(p); err != nil {
		return nil, err
	}
	var feeds []*Feed
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(`SELECT sealed, created_at, fetched_at FROM calendar_feeds WHERE member_id = $1`, p.Member.ID).Query(func(rows pgx.Rows) error {
			var (
				feed   Feed
				sealed []byte
			)
			_, err := pgx.ForEachRow(rows, []any{&sealed, &feed.CreatedAt, &feed.FetchedAt}, func() error {
				token, _ := s.secret.Open(feedPurpose, p.Member.ID.String(), sealed)
				feed.Token, feeds = string(token), append(feeds, &feed)
				return nil
			})
			return err
		})
	})
	if err != nil || len(feeds) == 0 {
		return nil, err
	}
	return feeds[0], nil
}

// OpenFeed gives p's member a new link, and ends any earlier one.
func (s *Service) OpenFeed(ctx context.Context, p access.Principal) error {
	token := feedPrefix.New()
	return s.changeFeed(ctx, p, "calendar.open_feed", `
		INSERT INTO calendar_feeds (workspace_id, member_id, hash, sealed, created_at)
		SELECT workspace_id, id, $2, $3, now() FROM members WHERE id = $1 AND removed_at IS NULL FOR SHARE
		ON CONFLICT (workspace_id, member_id) DO UPDATE SET hash = $2, sealed = $3, created_at = now(), fetched_at = NULL`,
		p.Member.ID, secret.Hash(token), s.secret.Seal(feedPurpose, p.Member.ID.String(), []byte(token)))
}

const closeFeed = `DELETE FROM calendar_feeds WHERE member_id = $1`

// CloseFeed ends the link of p's member.
func (s *Service) CloseFeed(ctx context.Context, p access.Principal) error {
	return s.changeFeed(ctx, p, "calendar.close_feed", closeFeed, p.Member.ID)
}

func (s *Service) changeFeed(ctx context.Context, p access.Principal, action, statement string, args ...any) error {
	if err := requirePerson(p); err != nil {
		return err
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := tx.Batch(func(batch *pgx.Batch) { batch.Queue(statement, args...) }); err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: action})
	})
}

// Feeds ends a member's feed when they are removed.
type Feeds struct{}

var _ account.Holding = Feeds{}

// HeldBy lists the member's feed, without its link.
func (Feeds) HeldBy(tx *db.Tx, member uuid.UUID) (held []account.Held, err error) {
	err = tx.Raw(`SELECT 'Calendar feed' AS kind, 'The link that other calendars subscribe to' AS name FROM calendar_feeds WHERE member_id = ?`, member).Scan(&held).Error
	return held, err
}

// Release ends it.
func (Feeds) Release(tx *db.Tx, _ access.Principal, member uuid.UUID) error {
	return tx.Batch(func(batch *pgx.Batch) { batch.Queue(closeFeed, member) })
}

var errNoFeed = fault.New(fault.NotFound, "There is no such calendar. Its link may have been replaced or turned off.")

// Fetch returns the iCalendar file behind a feed's token. It leaves out imported events, which the subscriber has already.
func (s *Service) Fetch(ctx context.Context, token string) ([]byte, error) {
	if !feedPrefix.Matches(token) {
		return nil, errNoFeed
	}
	var (
		workspace access.Workspace
		member    uuid.UUID
	)
	err := s.db.UnscopedBatch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`UPDATE calendar_feeds f SET fetched_at = now() FROM workspaces w WHERE f.hash = $1 AND w.id = f.workspace_id RETURNING w.id, w.name, f.member_id`,
			secret.Hash(token)).QueryRow(func(row pgx.Row) error { return row.Scan(&workspace.ID, &workspace.Name, &member) })
	})
	if db.IsNoRows(err) {
		return nil, errNoFeed
	} else if err != nil {
		return nil, fmt.Errorf("find a feed: %w", err)
	}
	now := s.Now()
	var stored []Event
	err = s.db.TenantBatch(ctx, workspace.ID, func(batch *pgx.Batch) {
		window := Span{now.Add(-FeedDaysBack * when.Day), now.Add(FeedDaysAhead * when.Day)}
		search{members: []uuid.UUID{member}, window: window, columns: withText, everySkip: true}.queue(batch, &stored)
	})
	if err != nil {
		return nil, fmt.Errorf("read a feed's events: %w", err)
	}
	var file bytes.Buffer
	err = ical.Write(&file, workspace.Name+" (Postern)", forFeed(stored, member), now)
	return file.Bytes(), err
}

// forFeed puts each exception inside its series, if the member is in both.
func forFeed(stored []Event, member uuid.UUID) []ical.Event {
	stored = slices.DeleteFunc(stored, func(e Event) bool { return e.Imported() && e.Organizer == member })
	slices.SortFunc(stored, func(a, b Event) int { return place{a.Start, a.ID}.compare(place{b.Start, b.ID}) })
	var events []ical.Event
	series := map[uuid.UUID]int{}
	for _, e := range stored {
		if e.IsSeries() {
			series[e.ID], events = len(events), append(events, e.published())
		}
	}
	for _, e := range stored {
		if i, ok := series[e.SeriesID]; ok && !e.Occurrence.IsZero() {
			events[i].Exceptions = append(events[i].Exceptions, e.published())
		} else if !e.IsSeries() {
			events = append(events, e.published())
		}
	}
	return events
}

func (e Event) published() ical.Event {
	return ical.Event{
		UID: e.ID.String() + uidSuffix, Title: e.Title, Description: e.Description, Location: e.Location, URL: e.JoinURL,
		Start: e.Start, End: e.End, AllDay: e.AllDay, Free: !e.Busy, Series: e.Series, Skipped: e.skipped, Replaces: e.Occurrence,
		Modified: e.updatedAt, Sequence: e.Version,
	}
}

// idInFeed returns the event that a feed's UID names, or the nil id.
func idInFeed(uid string) uuid.UUID {
	text, ours := strings.CutSuffix(uid, uidSuffix)
	if id, err := uuid.Parse(text); ours && err == nil {
		return id
	}
	return uuid.Nil
}
