package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/suite/calendar"
)

const calendarPeople = 20

// Twenty people have the same January 2030 at every size: two meetings each working day, and three weekly series.
// All else is their past, which reaches further back the more rows there are, as do those series and their skipped dates.
var generateEvents = `
WITH people AS (SELECT id, (n - 1)::int AS p FROM unnest(($3::uuid[])[1:20]) WITH ORDINALITY m (id, n)),
planned (number, member, starts_at, minutes, all_day, rule, last_day) AS (
    SELECT n, ($3::uuid[])[1 + n % 20], CASE WHEN n / 20 % 50 = 49 THEN date_trunc('day', at, 'UTC') ELSE at END,
           CASE WHEN n / 20 % 50 = 49 THEN 1440 ELSE 60 END, n / 20 % 50 = 49,
           CASE WHEN n / 20 % 100 = 98 THEN 'FREQ=DAILY;COUNT=2' END, CASE WHEN n / 20 % 100 = 98 THEN (at AT TIME ZONE 'UTC')::date + 1 END
    FROM generate_series(1, $2::bigint) n, LATERAL (SELECT timestamptz '2029-12-31 00:00Z' - n / 20 * interval '2 hours') t (at)
    UNION ALL
    SELECT $2 + 10000 + p * 1000 + day * 24 + hour, id, timestamptz '2030-01-01 00:00Z' + (day * 24 + hour) * interval '1 hour', 60, false, NULL, NULL
    FROM people, generate_series(0, 30) day, unnest(ARRAY[11, 14]) hour WHERE extract(isodow FROM date '2030-01-01' + day) < 6
    UNION ALL
    SELECT $2 + 1 + p * 3 + day, id, timestamptz '2029-12-31 09:00Z' + (day - $2 / 1000 * 7) * interval '24 hours', 30, false, 'FREQ=WEEKLY', NULL
    FROM people, generate_series(0, 2) day
), made AS (
    INSERT INTO events (workspace_id, id, organizer_id, attendee_ids, title, starts_at, ends_at, all_day, time_zone, busy, rule, last_day, is_call, version, updated_at)
    SELECT $1, ` + serialID("number") + `, member, '{}', 'Event ' || number, starts_at, starts_at + minutes * interval '1 minute', all_day, 'UTC', true, rule, last_day, false, 1, now()
    FROM planned RETURNING *
), skipped AS (
    INSERT INTO event_skips SELECT $1, id, (starts_at AT TIME ZONE 'UTC')::date + 7 * week::int FROM made, generate_series(0, $2 / 1000 - 1, 2) week WHERE rule = 'FREQ=WEEKLY'
)
INSERT INTO agendas
SELECT $1, id, organizer_id, starts_at - slack, CASE WHEN rule = 'FREQ=WEEKLY' THEN '2203-01-01' ELSE ends_at + slack * 2 END, slack = '0', false
FROM made, LATERAL (SELECT CASE WHEN all_day OR rule IS NOT NULL THEN interval '24 hours' ELSE '0' END) s (slack)`

var calendarModule = module{
	name: "Calendar",
	note: "A row is a past event of one of 20 people; 2% last all day and 1% are finished series. " +
		"Each person also has 46 events in the month asked about, and three weekly series that are ten times as old in the larger workspace.",
	seed: func(ctx context.Context, f *filled) error { return f.exec(ctx, generateEvents, f.rows, f.members) },
	calls: []moduleCall{
		{name: "a week", tool: "calendar_list_events", arguments: always(`{"from":"2030-01-07","to":"2030-01-13"}`), check: listsEvents(5*2 + 3)},
		{name: "the first 50 of a year", tool: "calendar_list_events", arguments: always(`{"from":"2030-01-01","to":"2030-12-31"}`), check: listsEvents(50)},
		{name: "the year that the past begins", tool: "calendar_list_events", check: listsOldestEvent, arguments: func(f *filled) string {
			return fmt.Sprintf(`{"from":%q,"to":%q}`, oldestEvent(f).Format(time.RFC3339), oldestEvent(f).AddDate(1, 0, 0).Format(time.RFC3339))
		}},
		{name: "20 people over a month", tool: "calendar_check_availability", check: findsJanuarysSlots, arguments: func(f *filled) string {
			ids, _ := json.Marshal(f.members[:calendarPeople]) // ids always encode
			return fmt.Sprintf(`{"userIds":%s,"from":"2030-01-01","to":"2030-01-31"}`, ids)
		}},
	},
}

func listsEvents(want int) func(*filled, jsontext.Value) error {
	return func(_ *filled, content jsontext.Value) error {
		var list calendar.List
		if err := json.Unmarshal(content, &list); err != nil || len(list.Events) == want {
			return err
		}
		return fmt.Errorf("%d events, want %d", len(list.Events), want)
	}
}

func oldestEvent(f *filled) time.Time {
	return time.Date(2029, time.December, 31, -2*(f.rows/calendarPeople), 0, 0, 0, time.UTC)
}

func listsOldestEvent(f *filled, content jsontext.Value) error {
	if want := fmt.Sprintf(`"Event %d"`, f.rows/calendarPeople*calendarPeople); !strings.Contains(string(content), want) {
		return fmt.Errorf("no %s in %.300s", want, content)
	}
	return listsEvents(50)(f, content)
}

// The month has 23 working days, each with three gaps and six free hours. On 14 of them a series takes half an hour.
func findsJanuarysSlots(_ *filled, content jsontext.Value) error {
	var answer calendar.Availability
	if err := json.Unmarshal(content, &answer); err != nil {
		return err
	}
	var free time.Duration
	for _, slot := range answer.FreeSlots {
		free += slot.End.Sub(slot.Start)
	}
	if len(answer.People) != calendarPeople || len(answer.FreeSlots) != 23*3 || free != (23*6-7)*time.Hour {
		return fmt.Errorf("%d people are free for %v in %d slots", len(answer.People), free, len(answer.FreeSlots))
	}
	return nil
}
