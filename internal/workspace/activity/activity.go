// Package activity shows people the audit log: the part that they may see, in
// sentences, with names in place of ids.
package activity

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// PageSize is the most events on a Page.
const PageSize = 50

// The chart shows usualDays unless the filter has a first day, and never more than mostDays.
const (
	usualDays = 30
	mostDays  = 92
)

// Service reads the activity of every workspace. Someone with audit:manage
// sees all of theirs; any other member sees what they and their credentials did.
type Service struct {
	db      *db.DB
	records *record.Service
}

// New returns a Service on database.
func New(database *db.DB, records *record.Service) *Service {
	return &Service{db: database, records: records}
}

// Page is one screen of activity.
type Page struct {
	// Credentials are those to offer as filters.
	Credentials credential.Newest
	// Events are newest first.
	Events []Event
	// Older is where the next page starts, or the nil id if there is none.
	Older uuid.UUID
	Days  []audit.Day
	// Retention is how many days are kept.
	Retention int
}

// Page returns the events that pass f, from before the given id if it is not nil.
// With a refusal of the filter, it still returns the Credentials.
func (s *Service) Page(ctx context.Context, p access.Principal, f audit.Filter, before uuid.UUID) (Page, error) {
	v, err := s.viewOf(ctx, p, f)
	if err != nil {
		return Page{}, err
	}
	page, send := Page{Retention: v.retention}, s.db.TenantSender(ctx, p.Workspace.ID)
	if page.Credentials, err = v.choices(send, f); err != nil {
		return Page{}, err
	}
	if f, err = v.confine(f); err != nil {
		return page, err
	}
	log := audit.Reader{DB: s.db, Workspace: p.Workspace.ID}
	entries, err := log.Page(ctx, f, before, PageSize+1)
	if err != nil {
		return Page{}, err
	}
	if len(entries) > PageSize {
		entries, page.Older = entries[:PageSize], entries[PageSize-1].ID
	}
	if err := v.learn(send, entries); err != nil {
		return Page{}, err
	}
	if v.records, err = s.records.Find(ctx, v.viewer, namedRecords(entries)); err != nil {
		return Page{}, err
	}
	for _, entry := range entries {
		page.Events = append(page.Events, v.describe(entry))
	}
	page.Days, err = log.Days(ctx, charted(f))
	return page, err
}

func charted(f audit.Filter) audit.Filter {
	if today := time.Now().UTC().Truncate(24 * time.Hour); f.LastDay.IsZero() || f.LastDay.After(today) {
		f.LastDay = today
	}
	if f.FirstDay.IsZero() {
		f.FirstDay = f.LastDay.AddDate(0, 0, 1-usualDays)
	} else if earliest := f.LastDay.AddDate(0, 0, 1-mostDays); f.FirstDay.Before(earliest) {
		f.FirstDay = earliest
	}
	return f
}

// confine narrows f to what the viewer may see. Another's credential is refused like one that does not exist.
func (v *view) confine(f audit.Filter) (audit.Filter, error) {
	if !f.LastDay.IsZero() && f.LastDay.Before(f.FirstDay) {
		return f, fault.New(fault.ValueInvalid, "The last day is before the first.").On("to")
	}
	if !v.seesAll() {
		if f.Member != nil && *f.Member != v.viewer.Member.ID {
			return f, fault.New(fault.AccessDenied, "You can see only your own activity.").On("member")
		}
		f.Member = &v.viewer.Member.ID
	}
	if f.Member != nil {
		if _, ok := v.members[*f.Member]; !ok && *f.Member != uuid.Nil {
			return f, fault.New(fault.NotFound, "There is no such member.").On("member")
		}
	}
	if f.Credential != nil && *f.Credential != uuid.Nil {
		c, ok := v.credentials[*f.Credential]
		if !ok || !v.sees(c.MemberID) {
			return f, fault.New(fault.NotFound, "There is no such credential.").On("credential")
		}
		if f.Member == nil {
			f.Member = &c.MemberID // it changes no result, but leads the index
		}
	}
	return f, nil
}
