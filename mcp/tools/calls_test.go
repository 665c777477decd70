package tools_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/call"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func (w workspace) phoned(format string, args ...any) (c call.Call) {
	w.t.Helper()
	w.call("call_"+format, args...).Into(&c)
	return c
}

// callTitles follows a list to its end, one call at a time.
func (w workspace) callTitles(filters string) string {
	w.t.Helper()
	var titles []string
	for next := ""; ; {
		var list call.List
		w.call(`call_list_calls {%s"limit":1,"cursor":%q}`, filters, next).Into(&list)
		for _, c := range list.Calls {
			titles = append(titles, c.Title)
		}
		if next = list.NextCursor; next == "" {
			return strings.Join(titles, " ")
		}
	}
}

func TestACallFollowsItsEventUntilItIsLogged(t *testing.T) {
	t.Parallel()
	w := setup(t)
	user := w.server.Member(w.owner, access.MemberRole)
	mate := w.keyed(user, access.CallsRead, access.CallsWrite, access.CalendarRead)
	first := w.phoned(`schedule_call {"title":"first","start":"2047-03-01T10:00","joinUrl":"https://meet.example/1","participantIds":[%q]}`, user.Email)
	second := w.phoned(`schedule_call {"title":"second","start":"2047-03-02T10:00"}`)
	private := w.phoned(`log_call {"title":"past","start":"2020-01-01T10:00","notes":"Walrus","durationMinutes":5}`)

	same(t, "the participant's calendar", mate.agenda("2047-03-01", "2047-03-02"), "03-01T10:00Z first")
	same(t, "latest first", w.callTitles(""), "second first past")
	same(t, "soonest first", w.callTitles(`"status":"SCHEDULED",`), "first second")
	same(t, "one day", w.callTitles(`"from":"2047-03-01","to":"2047-03-01",`), "first")
	same(t, "the participant's", mate.callTitles(""), "first")
	mate.refuses(fault.NotFound, `call_get_call {"callId":%q}`, private.ID)
	mate.refuses(fault.NotFound, `call_log_call {"callId":%q}`, private.ID)
	w.refuses(fault.ValueInvalid, `call_log_call {"start":"2047-01-01T10:00"}`)
	w.refuses(fault.ValueInvalid, `calendar_update_event {"eventId":%q,"recurrence":"FREQ=DAILY"}`, first.EventID)

	w.event(`update_event {"eventId":%q,"title":"moved","start":"2047-03-03T10:00"}`, first.EventID)
	w.event(`cancel_event {"eventId":%q}`, second.EventID)
	same(t, "after the events changed", w.callTitles("")+"; "+w.callTitles(`"status":"CANCELLED",`), "moved second past; second")

	mate.phoned(`log_call {"callId":%q,"outcome":"Agreed","notes":"Twelve months."}`, first.ID)
	w.event(`cancel_event {"eventId":%q}`, first.EventID)
	w.refuses(fault.ReferenceInvalid, `call_get_call {"callId":"first"}`)
	logged := w.phoned(`get_call {"callId":"call:%s"}`, first.ID)
	if logged.Status != call.Logged || logged.Notes != "Twelve months." || logged.Minutes != 30 || logged.LoggedBy.ID != user.Member.ID || logged.JoinURL == "" || logged.Via != "Test key" {
		t.Errorf("the logged call is %+v", logged)
	}
	if got := w.keyed(w.owner, access.CallsWrite).call(`call_log_call {"callId":%q,"outcome":"Signed"}`, first.ID).OK(); strings.Contains(got, "Twelve") {
		t.Errorf("without the read scope, a change shows %s", got)
	}
}

func TestSchedulingACallNamesWhoIsBusy(t *testing.T) {
	t.Parallel()
	w := setup(t)
	mate := w.server.Member(w.owner, access.MemberRole)
	w.keyed(mate).event(`create_event {"title":"A","start":"2047-03-01T10:15"}`)
	busy := w.phoned(`schedule_call {"title":"B","start":"2047-03-01T10:00","participantIds":[%q]}`, mate.Email).Conflicts
	if len(busy) != 1 || busy[0].ID != mate.Member.ID {
		t.Errorf("conflicts = %v, want only the participant", busy)
	}
}

func TestACallOnARecordHasThatRecordsRights(t *testing.T) {
	t.Parallel()
	w := setup(t)
	company := func(name string) string {
		return regexp.MustCompile(`record:[\w-]+`).FindString(w.call(`write {"action":"create","object":"companies","data":{"name":%q}}`, name).OK())
	}
	scopes := []access.Scope{access.CallsRead, access.CallsWrite}
	blindUser := w.server.Member(w.owner, w.server.Role(w.owner, access.Rights{Objects: map[string][]access.Action{"deals": {access.Read, access.Update}}}))
	readerUser := w.server.Member(w.owner, w.server.Role(w.owner, access.Rights{Objects: map[string][]access.Action{"deals": {access.Update}, "companies": {access.Read}}}))
	blind, reader := w.keyed(blindUser, scopes...), w.keyed(readerUser, scopes...)
	twin, kept := company("Twin"), company("Kept")
	c := w.keyed(w.owner, scopes...).phoned(`schedule_call {"title":"renewal","start":"2047-03-01T10:00","recordId":%q,"participantIds":[%q],
		"joinUrl":"https://meet.example/walrus","agenda":"walrus"}`, twin, blindUser.Email)

	same(t, "a participant who may not read the record", blind.callTitles(""), "")
	blind.refuses(fault.NotFound, `call_get_call {"callId":%q}`, c.ID)
	blind.refuses(fault.NotFound, `call_list_calls {"recordId":%q}`, twin)
	blind.refuses(fault.NotFound, `call_log_call {"recordId":%q}`, twin)

	same(t, "a reader of the record", reader.callTitles(`"recordId":"`+twin+`",`), "renewal")
	if got := reader.call(`call_get_call {"callId":%q}`, c.ID).OK(); strings.Contains(got, "walrus") || strings.Contains(got, "eventId") || !strings.Contains(got, "Twin") {
		t.Errorf("someone who is not in the event sees %s", got)
	}
	if refusal := reader.call(`call_log_call {"recordId":%q}`, twin).Refusal(); !strings.Contains(refusal.Message, "not authorized to update") {
		t.Errorf("logging on a record that it may only read: %v", &refusal)
	}
	same(t, "a reader logs it", strings.HasPrefix(reader.call(`call_log_call {"callId":%q}`, c.ID).Refusal().Message, "A call is logged by"), true)

	idOf := func(reference string) uuid.UUID { return uuid.MustParse(strings.TrimPrefix(reference, "record:")) }
	if _, err := w.server.Records.Merge(t.Context(), w.owner.Principal, record.Merge{Into: idOf(kept), From: idOf(twin), IntoVersion: 1, FromVersion: 1}); err != nil {
		t.Fatal(err)
	}
	same(t, "after a merge", reader.callTitles(`"recordId":"`+kept+`",`), "renewal")
	w.call(`delete {"ref":%q}`, kept).OK()
	w.exec(`UPDATE records SET trashed_at = trashed_at - interval '1 year'`)
	if err := w.server.Records.PurgeTrash(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.refuses(fault.NotFound, `call_get_call {"callId":%q}`, c.ID)
}
