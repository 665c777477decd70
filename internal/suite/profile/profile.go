// Package profile keeps each member's time zone and working hours.
package profile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// Profile is where and when a member works.
type Profile struct {
	Zone *time.Location
	// Days are those on which a working day starts.
	Days []time.Weekday
	// Start and End are times on the member's clock. An End at or before Start is on the next day.
	Start, End Clock
	// Chosen is false while the member has the default.
	Chosen bool
}

// Default is the profile of a member who has not chosen one.
func Default() Profile {
	return Profile{Zone: time.UTC, Days: []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}, Start: 9 * 60, End: 17 * 60}
}

// Clock is a time of day, in minutes after midnight.
type Clock int

func (c Clock) String() string { return fmt.Sprintf("%02d:%02d", c/60, c%60) }

// Hours puts the working hours in a few words, such as "Mon Tue Thu 09:00-17:00".
func (p Profile) Hours() string {
	if len(p.Days) == 0 {
		return "none"
	}
	var text strings.Builder
	for _, day := range p.Days {
		text.WriteString(day.String()[:3] + " ")
	}
	return text.String() + p.Start.String() + "-" + p.End.String()
}

// Shift returns the working hours that start on a date, if any do.
func (p Profile) Shift(date time.Time) (start, end time.Time, ok bool) {
	if !slices.Contains(p.Days, date.Weekday()) {
		return start, end, false
	}
	start, end = date.Add(time.Duration(p.Start)*time.Minute), date.Add(time.Duration(p.End)*time.Minute)
	if p.End <= p.Start {
		end = end.Add(when.Day)
	}
	return when.At(start, p.Zone), when.At(end, p.Zone), true
}

// Queue adds the reading of members' profiles to a batch. The map holds every one of them once the batch has run.
func Queue(batch *pgx.Batch, members ...uuid.UUID) map[uuid.UUID]Profile {
	found := make(map[uuid.UUID]Profile, len(members))
	for _, member := range members {
		found[member] = Default()
	}
	batch.Queue(`SELECT member_id, time_zone, work_days, work_start, work_end FROM profiles WHERE member_id = ANY($1)`, members).Query(func(rows pgx.Rows) error {
		var (
			member uuid.UUID
			zone   string
			p      = Profile{Chosen: true}
		)
		_, err := pgx.ForEachRow(rows, []any{&member, &zone, &p.Days, &p.Start, &p.End}, func() (err error) {
			p.Zone, err = when.Zone("timeZone", zone)
			found[member] = p
			return err
		})
		return err
	})
	return found
}

// Of returns one member's profile, within a transaction that has already authorised its caller.
func Of(tx *db.Tx, member uuid.UUID) (Profile, error) {
	var found map[uuid.UUID]Profile
	err := tx.Batch(func(batch *pgx.Batch) { found = Queue(batch, member) })
	return found[member], err
}

// Service reads and changes a member's own profile.
type Service struct{ db *db.DB }

// New returns a Service on database.
func New(database *db.DB) *Service { return &Service{db: database} }

// Get returns the profile of p's member.
func (s *Service) Get(ctx context.Context, p access.Principal) (Profile, error) {
	var found map[uuid.UUID]Profile
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) { found = Queue(batch, p.Member.ID) })
	return found[p.Member.ID], err
}

// Settings is a profile as a member enters it. Start and End are like "09:00".
type Settings struct {
	TimeZone   string
	Days       []time.Weekday
	Start, End string
}

// Set replaces the profile of p's member. Any member may, in their browser.
func (s *Service) Set(ctx context.Context, p access.Principal, in Settings) error {
	if p.Credential != nil {
		return access.Denied(access.Update, "profile")
	}
	zone, err := when.Zone("timeZone", in.TimeZone)
	if err != nil {
		return err
	}
	start, err := parseClock("start", in.Start)
	if err != nil {
		return err
	}
	end, err := parseClock("end", in.End)
	if err != nil {
		return err
	}
	days := []int16{}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if slices.Contains(in.Days, day) {
			days = append(days, int16(day))
		}
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		err := tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(`INSERT INTO profiles (workspace_id, member_id, time_zone, work_days, work_start, work_end) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (workspace_id, member_id) DO UPDATE SET time_zone = $3, work_days = $4, work_start = $5, work_end = $6`,
				p.Workspace.ID, p.Member.ID, zone.String(), days, int(start), int(end))
		})
		if err != nil {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: "profile.update"})
	})
}

func parseClock(field, text string) (Clock, error) {
	read, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fault.New(fault.ValueInvalid, "Enter a time of day, such as 09:00.").On(field)
	}
	return Clock(read.Hour()*60 + read.Minute()), nil
}
