package web_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/lookup"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// inviteFromACrowd is a step for a browser that runs scripts.
func inviteFromACrowd(t *testing.T, s *servertest.Server, c *webtest.Chromium, owner servertest.User) {
	t.Helper()
	tenanttest.New(t, s.DB, nil).Crowd(owner.Principal, 120)
	c.Open("/w/acme/calendar/new")
	c.Fill("[name=title]", "Review")
	pickFirstMatch(c, ".picker-name", "league117@", "event-among-many")
	pickFirstMatch(c, ".picker-name", "Colleague 009; league004@", "event-among-many")
	c.Follow(saveButton)
	for _, guest := range []string{"Colleague 117", "Colleague 009", "Colleague 004"} {
		if !strings.Contains(c.Text("main"), guest) {
			t.Errorf("the event lacks %s: %s", guest, c.Text("main"))
		}
	}
}

// crowdKeys gives a member "Job 001" and so on, each newer than the last. Those up to a number are revoked.
const crowdKeys = `
INSERT INTO credentials (workspace_id, id, kind, name, member_id, scopes, level, ask_before_send, ask_before_subscribe, created_at, revoked_at)
SELECT ?, gen_random_uuid(), 'key', 'Job ' || to_char(n, 'FM000'), ?, 'mcp:read', 'full', true, true, now() - interval '1 day' + n * interval '1 second',
       CASE WHEN n <= 45 THEN now() END
FROM generate_series(1, 105) n`

func TestPagesOfALargeWorkspace(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	member, blind := s.Member(owner, access.MemberRole), s.Member(owner, s.Role(owner, access.Rights{Everywhere: []access.Action{access.Read}}))
	tenanttest.New(t, s.DB, nil).Crowd(owner.Principal, 120)
	tenanttest.New(t, s.DB, nil).Exec(crowdKeys, owner.Workspace.ID, member.Member.ID)
	ends := func(page *webtest.Page, selector string) []string {
		texts := page.Texts(selector)
		if len(texts) == 0 {
			return nil
		}
		return []string{strconv.Itoa(len(texts)), texts[0], texts[len(texts)-1]}
	}
	candidate := func(page *webtest.Page, name string) string {
		return valuesOf(page.Within(".candidates .choice", name), "input")[0]
	}

	t.Run("members", func(t *testing.T) {
		b := browserOf(t, s, owner)
		const addresses = ".identity div.hint"
		page := b.Get(membersPath).Expect(http.StatusOK, "1–50 of 123 people")
		expectList(t, "the first page", ends(page, addresses), "50", "colleague001@acme.example", "colleague050@acme.example")
		expectTexts(t, page, "main form[method=post]")
		page.Follow("Next").Follow("Next").Expect(http.StatusOK, "101–123 of 123 people", "The only owner")
		b.Get(membersPath+"?page=99").Expect(http.StatusOK, "101–123 of 123 people")

		page = page.Submit("Search", webtest.Fields{"q": {"CÖLLEAGUE0"}}).Follow("Next").Expect(http.StatusOK, "51–99 of 99 people")
		expectList(t, "a search's second page", ends(page, addresses), "49", "colleague051@acme.example", "colleague099@acme.example")
		page.Submit("Search", webtest.Fields{"q": {"%"}}).Expect(http.StatusOK, "Nobody matches")
		page.Submit("Search", webtest.Fields{"q": {owner.Email}}).Expect(http.StatusOK, "The only owner")

		alone := browserOf(t, s, blind)
		expectTexts(t, alone.Get(membersPath), addresses, blind.Email)
		expectTexts(t, alone.Get(membersPath+"?q=colleague"), addresses)
		if got := alone.Get("/w/acme/people/actors?q=colleague").Expect(http.StatusOK).Text("body"); got != "[]" {
			t.Errorf("suggestions for someone who may not read people: %s", got)
		}
	})

	t.Run("keys", func(t *testing.T) {
		b := browserOf(t, s, owner)
		const active, ended = "[aria-label='Active keys'] tbody th", ".ended-keys tbody th"
		page := b.Get(keysPath).Expect(http.StatusOK, "60 active keys")
		expectList(t, "the first page", append(ends(page, active), ends(page, ended)...), "50", "Job 105", "Job 056")
		page = page.Follow("Next")
		expectList(t, "the second", append(ends(page, active), ends(page, ended)...), "10", "Job 055", "Job 046", "40", "Job 045", "Job 006")
		page = page.Follow("Next")
		expectList(t, "the last", append(ends(page, active), ends(page, ended)...), "5", "Job 005", "Job 001")
		expectTexts(t, page, "a[rel=next]")

		found := page.Submit("Search", webtest.Fields{"q": {"job 04 " + member.Member.Name}})
		expectList(t, "a search", append(ends(found, active), ends(found, ended)...), "5", "Job 104", "Job 046", "7", "Job 045", "Job 004")
		page.Submit("Search", webtest.Fields{"q": {member.Email}}).Expect(http.StatusOK, "No key matches")
		own := s.Key(owner)
		expectList(t, "a search by hint", ends(page.Submit("Search", webtest.Fields{"q": {own.Hint()}}), active+" .hint"), "1", own.Hint(), own.Hint())
		browserOf(t, s, blind).Get(keysPath+"?q=job").Expect(http.StatusOK, "No key matches")

		oldest := found.Within("tr", "Job 004").Follow("Activity")
		expectTexts(t, oldest, "[name=credential] [selected]", "Job 004 · "+member.Member.Name+" (ended)")
		if offered := oldest.Find("[name=credential] option").Length(); offered > 70 {
			t.Errorf("Activity offers %d credentials", offered)
		}
	})

	t.Run("an event", func(t *testing.T) {
		b := browserOf(t, s, owner)
		form := b.Get("/w/acme/calendar/new")
		expectTexts(t, form, ".guest-list")
		form = form.Submit("Save", webtest.Fields{"title": {"Review"}, "attendeeIds": {"colleague 001; league11; colleague002@acme.example"}})
		if got := form.FieldError("attendeeIds"); got != `There is no member called "league11".` {
			t.Errorf("beside the attendees: %q", got)
		}
		expectTexts(t, form, ".picker > .picked", "Colleague 001", "Colleague 002")
		sent := append(valuesOf(form, ".picker > .picked input, .picker-name"), candidate(form, "Colleague 113"))
		event := form.Submit("Save", webtest.Fields{"attendeeIds": sent}).Expect(http.StatusOK, "Saved the event.")
		expectTexts(t, event.Follow("Edit").Submit("Save", nil).Follow("Edit"), ".picker > .picked", "Colleague 001", "Colleague 002", "Colleague 113")

		tenanttest.New(t, s.DB, nil).Exec(`UPDATE members SET name = 'Lee, Sam' WHERE name = 'Colleague 060'`)
		b.Get("/w/acme/calls/log").Submit("Save", webtest.Fields{"participantIds": {"Lee, Sam; colleague007@acme.example, colleague008@acme.example,"}}).
			Expect(http.StatusOK, "Saved the call.", "Lee, Sam", "Colleague 007", "Colleague 008")
	})

	t.Run("one person", func(t *testing.T) {
		b := browserOf(t, s, owner)
		form := b.Get("/w/acme/tasks/new").Submit("Create task", webtest.Fields{"title": {"File it"}, "assigneeId": {"Colleague 101"}}).Follow("Edit")
		held := valuesOf(form, ".picker > .picked input")[0]
		form = form.Submit("Save", webtest.Fields{"assigneeId": {held, "league10"}})
		form = form.Submit("Save", webtest.Fields{"assigneeId": {"league10", candidate(form, "Colleague 102")}}).Expect(http.StatusOK, "Colleague 101 to Colleague 102").Follow("Edit")
		form.Submit("Save", webtest.Fields{"assigneeId": {""}}).Expect(http.StatusOK, "Unassigned")

		b.Get("/w/acme/teams").Submit("Create team", webtest.Fields{"name": {"Sales"}}).
			Submit("Add to team", webtest.Fields{"userId": {"colleague 120"}}).Expect(http.StatusOK, "colleague120@acme.example")
		b.Get("/w/acme/chat/new").Submit("Make channel", webtest.Fields{"name": {"deals"}, "privacy": {"private"}}).
			Submit("Add", webtest.Fields{"member": {"colleague119@acme.example"}}).Expect(http.StatusOK, "Remove Colleague 119")
	})

	t.Run("a record", func(t *testing.T) {
		b := browserOf(t, s, owner)
		form := b.Get(addProjects(t, s, owner)+"/edit").Submit("Save", entering("lead", "league11"))
		form.Submit("Save", entering("lead", "league11", "lead", candidate(form, "Colleague 112"))).Expect(http.StatusOK, "Saved.", "Colleague 112")
	})

	// Most names hold a 1 before any has a word that starts with one.
	t.Run("the workspace's search", func(t *testing.T) {
		var hits []string
		verbs, q := lookup.New(s.Records, s.Documents, s.Accounts, s.Memory), lookup.Search{Text: "1 coll", Kinds: []ref.Kind{ref.User}, Limit: 4}
		for more := true; more; more = q.Cursor != "" {
			page, err := verbs.Search(t.Context(), owner.Principal, q)
			if err != nil {
				t.Fatal(err)
			}
			for _, hit := range page.Hits {
				hits = append(hits, hit.String())
			}
			q.Cursor = page.NextCursor
		}
		if len(hits) != 21 {
			t.Fatalf("found %d people, want 21: %s", len(hits), hits)
		}
		for i, hit := range hits {
			if want := "Colleague " + strconv.Itoa(100+i); !strings.Contains(hit, want) {
				t.Errorf("hit %d is %s, want %s", i, hit, want)
			}
		}
	})

	t.Run("activity", func(t *testing.T) {
		b := browserOf(t, s, owner)
		page := b.Get(activityPath).Expect(http.StatusOK, "Added Colleague 120 to a team").Submit("Filter", webtest.Fields{"member": {"league11"}})
		page = page.Submit("Filter", webtest.Fields{"member": {"league11", candidate(page, "Colleague 111")}}).Expect(http.StatusOK, "No activity matches")
		expectTexts(t, page, ".picker > .picked", "Colleague 111")
		page.Submit("Filter", webtest.Fields{"member": {owner.Email}}).Expect(http.StatusOK, "Made a team")
		expectTexts(t, page.Submit("Filter", webtest.Fields{"member": {"operator"}}).Expect(http.StatusOK), ".picker > .picked", "Operator")
	})
}
