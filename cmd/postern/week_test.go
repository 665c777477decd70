package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/postern-mcp/postern/internal/suite/calendar"
	"github.com/postern-mcp/postern/web/webtest"
)

// bearer signs each request of the official client.
type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

func planAMeeting(t *testing.T, report demoReport) {
	acme := report.Workspaces[0]
	c := webtest.NewChromium(t, report.URL)

	transport := &sdk.StreamableClientTransport{Endpoint: report.MCPURL, HTTPClient: &http.Client{Transport: bearer(acme.Key)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "planner", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	check(t, err)
	defer session.Close()
	ask := func(tool string, arguments map[string]any, into any) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		check(t, err)
		text, _ := result.Content[0].(*sdk.TextContent)
		if result.IsError {
			t.Fatalf("%s: %s", tool, text.Text)
		}
		check(t, json.Unmarshal([]byte(text.Text), into))
	}

	three := []string{"me", acme.Member.Email, "Ines Duarte"}
	question := map[string]any{"userIds": three, "durationMinutes": 45, "to": time.Now().AddDate(0, 0, 21).Format(time.DateOnly)}
	var before, after calendar.Availability
	if ask("calendar_check_availability", question, &before); len(before.People) != 3 || len(before.FreeSlots) == 0 {
		t.Fatalf("no slot for three: %+v", before)
	}
	start := before.FreeSlots[0].Start
	end := start.Add(45 * time.Minute)

	var booked calendar.Outcome
	if ask("calendar_create_event", map[string]any{"title": "Launch review", "start": start, "end": end, "attendeeIds": three}, &booked); len(booked.Conflicts) > 0 {
		t.Errorf("the free slot clashes for %v", booked.Conflicts)
	}
	if ask("calendar_check_availability", question, &after); after.FreeSlots[0].Start.Before(end) {
		t.Errorf("%v is still offered", after.FreeSlots[0])
	}
	ask("tasks_create_task", map[string]any{"title": "Prepare the launch review", "assigneeId": acme.Member.Email, "dueDate": start}, &struct{}{})
	summary := fmt.Sprintf("The launch review is booked for %s.", start.Format("Monday at 15:04"))
	ask("messages_send_message", map[string]any{"channelId": "general", "content": summary}, &struct{}{})

	// A colleague looks, whose clock is an hour behind that of the client's member.
	c.SignIn(acme.Member.Email, acme.Member.Password)
	c.Open("/w/acme/calendar?week=" + start.Format(time.DateOnly))
	c.Screenshot("demo-calendar")
	c.Follow(".agenda-entry[href$='" + booked.ID + "']")
	wantIn(t, c.Text("main"), "Launch review", start.Add(-time.Hour).Format("Jan 2, 2006, 3:04 PM"), "Ines Duarte")
	c.Follow("#sidebar [href$=tasks]")
	wantIn(t, c.Text("main"), "Prepare the launch review")
	c.Follow("#sidebar [href$=chat]")
	wantIn(t, c.Text("main"), summary, "Demo key")
}
