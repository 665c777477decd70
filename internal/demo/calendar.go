package demo

import (
	"context"
	"time"

	"github.com/postern-mcp/postern/internal/suite/calendar"
	calls "github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// remoteColleague works from another time zone, so that a common free slot takes some finding.
const remoteColleague = "Ines Duarte"

// addCalendar gives three people their working hours, and a week that repeats.
func (s *seeder) addCalendar(ctx context.Context) error {
	user, _, err := s.addUser(ctx, remoteColleague)
	if err != nil {
		return err
	}
	colleague, err := s.Accounts.Operator().AddMember(ctx, s.owner.Workspace, user, access.MemberRole)
	if err != nil {
		return err
	}
	days := profile.Default().Days
	for _, person := range []struct {
		who   access.Principal
		hours profile.Settings
	}{
		{s.owner, profile.Settings{TimeZone: "America/New_York", Days: days, Start: "08:30", End: "17:00"}},
		{s.member, profile.Settings{TimeZone: "America/Chicago", Days: days, Start: "08:00", End: "16:30"}},
		{colleague, profile.Settings{TimeZone: "Europe/Lisbon", Days: days[:4], Start: "10:00", End: "18:30"}},
	} {
		if err := s.Profiles.Set(ctx, person.who, person.hours); err != nil {
			return err
		}
	}
	owner, member := s.firm.owner, s.firm.member
	for _, e := range []struct {
		by                 access.Principal
		title, start, rule string
		minutes            int
		with               []string
	}{
		{s.owner, "Stand-up", thisWeek(-14) + "T09:30", "FREQ=WEEKLY;BYDAY=MO,WE,FR", 15, []string{member, remoteColleague}},
		{s.owner, "Pipeline review", thisWeek(-6) + "T11:00", "FREQ=WEEKLY", 60, []string{member}},
		{s.owner, "Board papers", thisWeek(3) + "T14:00", "", 120, nil},
		{s.member, "One to one", thisWeek(2) + "T13:00", "FREQ=WEEKLY;INTERVAL=2", 30, []string{owner}},
		{s.member, "Dentist", thisWeek(7) + "T09:00", "", 60, nil},
		{s.member, "Trade fair", thisWeek(10), "", 0, nil},
		{colleague, "Support rota", thisWeek(-7) + "T15:00", "FREQ=WEEKLY;BYDAY=MO,TH", 90, nil},
	} {
		patch := calendar.Patch{Title: e.title, Start: e.start, Minutes: e.minutes, Recurrence: &e.rule, Attendees: &e.with}
		if _, err := s.Calendars.Create(ctx, e.by, patch, ""); err != nil {
			return err
		}
	}
	return nil
}

// thisWeek returns the date so many days after this week's Monday.
func thisWeek(days int) string {
	now := time.Now()
	return now.AddDate(0, 0, days-(int(now.Weekday())+6)%7).Format(time.DateOnly)
}

// addCalls has an assistant log a call with a customer, and schedule the next.
func (s *seeder) addCalls(ctx context.Context) error {
	assistant, err := s.Credentials.Authenticate(ctx, s.made.Key)
	if err != nil {
		return err
	}
	page, err := s.Records.Query(ctx, s.owner, record.Query{Object: "companies", Sorts: []record.Sort{{Attribute: record.CreatedAt}}, Limit: 1})
	if err != nil {
		return err
	}
	customer, with := page.Records[0], []string{s.firm.member}
	_, err = s.Calls.Log(ctx, assistant, calls.Report{
		Title: "Renewal terms", Start: thisWeek(-4) + "T15:00", Minutes: 25, Participants: &with, Record: new(customer.ID.String()),
		Outcome: new("Wants a revised quote"), Notes: new("They would start a month early if the price holds.\nTheir board meets next week."),
	})
	if err != nil {
		return err
	}
	_, err = s.Calls.Schedule(ctx, assistant, calls.Plan{
		Title: "Walk " + customer.Title + " through the quote", Start: thisWeek(8) + "T14:00", Minutes: 45, Participants: with,
		Record: customer.ID.String(), JoinURL: "https://meet.example/" + s.firm.slug + "-renewal", Agenda: "The start date, then the price.",
	})
	return err
}
