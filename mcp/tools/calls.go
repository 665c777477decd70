package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

func callTools(calls *call.Service) []tool.Tool {
	return []tool.Tool{listCallsTool(calls), getCallTool(calls), scheduleCallTool(calls), logCallTool(calls)}
}

type listCallsArgs struct {
	Record string      `json:"recordId,omitzero" doc:"record:<id>, for everyone's calls on it."`
	Status call.Status `json:"status,omitzero" enum:"SCHEDULED,LOGGED,CANCELLED"`
	From   string      `json:"from,omitzero" doc:"ISO 8601."`
	To     string      `json:"to,omitzero"`
	Limit  int         `json:"limit,omitzero" min:"1" max:"100" default:"50"`
	Cursor string      `json:"cursor,omitzero"`
}

func listCallsTool(calls *call.Service) tool.Tool {
	return tool.New(tool.Spec[listCallsArgs, call.List]{
		Name:        "call.list-calls",
		Title:       "List calls",
		Description: "Lists the user's calls without their notes: latest first, or soonest first for status SCHEDULED.",
		Toolset:     access.CallTools,
		Scope:       access.CallsRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in listCallsArgs) (call.List, error) {
			return calls.List(ctx, p, call.Query(in))
		},
	})
}

type getCallArgs struct {
	CallID string `json:"callId"`
	Cursor string `json:"cursor,omitzero" doc:"For the rest of long notes."`
}

func getCallTool(calls *call.Service) tool.Tool {
	return tool.New(tool.Spec[getCallArgs, call.Part]{
		Name:        "call.get-call",
		Title:       "Get a call",
		Description: "Gives one call with its agenda, notes and outcome.",
		Toolset:     access.CallTools,
		Scope:       access.CallsRead,
		Hints:       readOnly,
		Run: func(ctx context.Context, p access.Principal, in getCallArgs) (call.Part, error) {
			id, err := call.ParseID(in.CallID)
			if err != nil {
				return call.Part{}, err
			}
			return calls.GetPart(ctx, p, id, in.Cursor)
		},
	})
}

type scheduleCallArgs struct {
	Title          string   `json:"title"`
	Start          string   `json:"start" doc:"ISO 8601. Without an offset, in timeZone or the user's."`
	TimeZone       string   `json:"timeZone,omitzero"`
	Minutes        int      `json:"durationMinutes,omitzero" min:"1" max:"1440" default:"30"`
	Participants   []string `json:"participantIds,omitzero" doc:"Members, by id, address or name."`
	JoinURL        string   `json:"joinUrl,omitzero" doc:"The meeting's link. Postern makes none."`
	Agenda         string   `json:"agenda,omitzero"`
	Record         string   `json:"recordId,omitzero" doc:"record:<id>. Whoever may read that record then sees the call."`
	IdempotencyKey string   `json:"idempotency_key,omitzero" max:"255"`
}

func scheduleCallTool(calls *call.Service) tool.Tool {
	return tool.New(tool.Spec[scheduleCallArgs, call.Call]{
		Name:        "call.schedule-call",
		Title:       "Schedule a call",
		Description: "Schedules a call, with an event on its people's calendars. To move or cancel it, change that event.",
		Toolset:     access.CallTools,
		Scope:       access.CallsWrite,
		Example:     `{"title":"A trial call","start":"2030-01-07T10:00","joinUrl":"https://meet.example/trial"}`,
		Run: func(ctx context.Context, p access.Principal, in scheduleCallArgs) (call.Call, error) {
			return calls.Schedule(ctx, p, call.Plan(in))
		},
	})
}

type logCallArgs struct {
	CallID         string    `json:"callId,omitzero" doc:"A scheduled call that took place, or a logged one to correct. Omit for a new one."`
	Title          string    `json:"title,omitzero"`
	Start          string    `json:"start,omitzero" doc:"ISO 8601. A new call ended just now by default."`
	Minutes        int       `json:"durationMinutes,omitzero" min:"0" max:"1440"`
	Outcome        *string   `json:"outcome,omitzero" clears:"true" doc:"A few words, such as Agreed to renew."`
	Notes          *string   `json:"notes,omitzero" clears:"true" doc:"Markdown. Replaces any earlier notes."`
	Participants   *[]string `json:"participantIds,omitzero" clears:"true" doc:"Members, by id, address or name."`
	Record         *string   `json:"recordId,omitzero" clears:"true" doc:"record:<id>. Whoever may read that record then sees the call."`
	IdempotencyKey string    `json:"idempotency_key,omitzero" max:"255"`
	tool.Patching
}

func logCallTool(calls *call.Service) tool.Tool {
	return tool.New(tool.Spec[logCallArgs, call.Call]{
		Name:        "call.log-call",
		Title:       "Log a call",
		Description: "Records the notes, outcome and length of a call that took place.",
		Toolset:     access.CallTools,
		Scope:       access.CallsWrite,
		Hints:       tool.Hints{Destructive: true},
		Example:     `{"title":"A trial call","durationMinutes":10,"outcome":"Left a message"}`,
		Run: func(ctx context.Context, p access.Principal, in logCallArgs) (_ call.Call, err error) {
			report := call.Report{
				Title: in.Title, Start: in.Start, Minutes: in.Minutes, Outcome: in.Outcome, Notes: in.Notes,
				Participants: in.Participants, Record: in.Record, IdempotencyKey: in.IdempotencyKey,
			}
			if in.CallID != "" {
				if report.ID, err = call.ParseID(in.CallID); err != nil {
					return call.Call{}, err
				}
			}
			return calls.Log(ctx, p, report)
		},
	})
}
