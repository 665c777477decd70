package tools

import (
	"context"
	"time"

	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func calendarTools(calendars *calendar.Service) []tool.Tool {
	return []tool.Tool{listEventsTool(calendars), createEventTool(calendars), availabilityTool(calendars), updateEventTool(calendars), cancelEventTool(calendars)}
}

type listEventsArgs struct {
	From    string `json:"from,omitzero" doc:"Default today."`
	To      string `json:"to,omitzero" doc:"A date includes its day. Default 7 days on; at most 366."`
	EventID string `json:"eventId,omitzero" doc:"Instead: this one event, uncut."`
	Limit   int    `json:"limit,omitzero" min:"1" max:"200" default:"50"`
	Cursor  string `json:"cursor,omitzero"`
}

func listEventsTool(calendars *calendar.Service) tool.Tool {
	return tool.New(tool.Spec[listEventsArgs, calendar.List]{
		Name:  "calendar.list-events",
		Title: "List events",
		Description: "Lists the user's own events, earliest first, with recurring ones expanded. " +
			"Times are ISO 8601; without an offset they are in the user's time zone.",
		Toolset: access.CalendarTools,
		Scope:   access.CalendarRead,
		Hints:   readOnly,
		Run: func(ctx context.Context, p access.Principal, in listEventsArgs) (calendar.List, error) {
			return calendars.List(ctx, p, calendar.Query(in))
		},
	})
}

type availabilityArgs struct {
	UserIDs []string `json:"userIds,omitzero" max:"50" doc:"Ids, addresses or names. Add me to count the user too. Default me."`
	From    string   `json:"from,omitzero" doc:"ISO 8601. Default now."`
	To      string   `json:"to,omitzero" doc:"A date includes its day. Default 7 days on; at most 92."`
	Minutes int      `json:"durationMinutes,omitzero" min:"1" max:"1440" default:"30"`
	AnyHour bool     `json:"outsideWorkingHours,omitzero" doc:"Ignore working hours."`
}

func availabilityTool(calendars *calendar.Service) tool.Tool {
	return tool.New(tool.Spec[availabilityArgs, calendar.Availability]{
		Name:        "calendar.check-availability",
		Title:       "Check availability",
		Description: "Gives each person's busy times, never titles, and the gaps in which all are free within their own working hours.",
		Toolset:     access.CalendarTools,
		Scope:       access.CalendarRead,
		Hints:       readOnly,
		Example:     `{"userIds":["me"],"durationMinutes":60}`,
		Run: func(ctx context.Context, p access.Principal, in availabilityArgs) (calendar.Availability, error) {
			return calendars.Availability(ctx, p, calendar.Question{
				People: in.UserIDs, From: in.From, To: in.To, Length: time.Duration(in.Minutes) * time.Minute, AnyHour: in.AnyHour,
			})
		},
	})
}

type createEventArgs struct {
	Title          string   `json:"title"`
	Start          string   `json:"start" doc:"ISO 8601. A date alone makes it all-day."`
	End            string   `json:"end,omitzero" doc:"Default 30 minutes on. If all-day, the last day."`
	AllDay         *bool    `json:"allDay,omitzero"`
	TimeZone       string   `json:"timeZone,omitzero" doc:"IANA name, for times without an offset and for recurrence. Default the user's."`
	AttendeeIDs    []string `json:"attendeeIds,omitzero" doc:"Members, by id, address or name."`
	Recurrence     string   `json:"recurrence,omitzero" doc:"An RRULE, at most daily, such as FREQ=WEEKLY;BYDAY=MO;COUNT=10."`
	Description    string   `json:"description,omitzero"`
	Location       string   `json:"location,omitzero"`
	JoinURL        string   `json:"joinUrl,omitzero"`
	Busy           *bool    `json:"busy,omitzero" doc:"False leaves the time free."`
	IdempotencyKey string   `json:"idempotency_key,omitzero" max:"255"`
}

func createEventTool(calendars *calendar.Service) tool.Tool {
	return tool.New(tool.Spec[createEventArgs, calendar.Outcome]{
		Name:        "calendar.create-event",
		Title:       "Create an event",
		Description: "Puts an event on the calendars of the user and the attendees. No mail is sent. For a single event, conflicts names who was already busy.",
		Toolset:     access.CalendarTools,
		Scope:       access.CalendarWrite,
		Example:     `{"title":"A trial event","start":"2030-01-07T10:00"}`,
		Run: func(ctx context.Context, p access.Principal, in createEventArgs) (calendar.Outcome, error) {
			return calendars.Create(ctx, p, calendar.Patch{
				Title: in.Title, Start: in.Start, End: in.End, AllDay: in.AllDay, TimeZone: in.TimeZone, Attendees: &in.AttendeeIDs,
				Recurrence: &in.Recurrence, Description: &in.Description, Location: &in.Location, JoinURL: &in.JoinURL, Busy: in.Busy,
			}, in.IdempotencyKey)
		},
	})
}

type eventTargetArgs struct {
	Ref        string `json:"eventId" doc:"A listed id is that one occurrence; its seriesId is all of them."`
	Occurrence string `json:"occurrence,omitzero" doc:"With a seriesId: only the occurrence of this date."`
	Following  bool   `json:"following,omitzero" doc:"This occurrence and all later ones."`
}

type updateEventArgs struct {
	eventTargetArgs

	Title       string    `json:"title,omitzero"`
	Start       string    `json:"start,omitzero" doc:"Alone, it keeps the length. Of a series, its first occurrence."`
	End         string    `json:"end,omitzero"`
	AllDay      *bool     `json:"allDay,omitzero"`
	TimeZone    string    `json:"timeZone,omitzero"`
	AttendeeIDs *[]string `json:"attendeeIds,omitzero" clears:"true" doc:"Replaces the list."`
	Recurrence  *string   `json:"recurrence,omitzero" clears:"true"`
	Description *string   `json:"description,omitzero" clears:"true"`
	Location    *string   `json:"location,omitzero" clears:"true"`
	JoinURL     *string   `json:"joinUrl,omitzero" clears:"true"`
	Busy        *bool     `json:"busy,omitzero"`
	tool.Patching
}

func updateEventTool(calendars *calendar.Service) tool.Tool {
	return tool.New(tool.Spec[updateEventArgs, calendar.Outcome]{
		Name:        "calendar.update-event",
		Title:       "Update an event",
		Description: "Changes an event that the user organizes. Fields are as in creating one; those left out stay.",
		Toolset:     access.CalendarTools,
		Scope:       access.CalendarWrite,
		Hints:       tool.Hints{Destructive: true, Idempotent: true},
		Run: func(ctx context.Context, p access.Principal, in updateEventArgs) (calendar.Outcome, error) {
			return calendars.Update(ctx, p, calendar.Target(in.eventTargetArgs), calendar.Patch{
				Title: in.Title, Start: in.Start, End: in.End, AllDay: in.AllDay, TimeZone: in.TimeZone, Attendees: in.AttendeeIDs,
				Recurrence: in.Recurrence, Description: in.Description, Location: in.Location, JoinURL: in.JoinURL, Busy: in.Busy,
			})
		},
	})
}

func cancelEventTool(calendars *calendar.Service) tool.Tool {
	return tool.New(tool.Spec[eventTargetArgs, calendar.Outcome]{
		Name:        "calendar.cancel-event",
		Title:       "Cancel an event",
		Description: "Cancels, for everyone in it, an event that the user organizes. The user can restore it on its page for 30 days.",
		Toolset:     access.CalendarTools,
		Scope:       access.CalendarWrite,
		Hints:       tool.Hints{Destructive: true, Idempotent: true},
		Run: func(ctx context.Context, p access.Principal, in eventTargetArgs) (calendar.Outcome, error) {
			return calendars.Cancel(ctx, p, calendar.Target(in))
		},
	})
}
