package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// teams follows a list to its end, one team at a time, and gives each with its size.
func (w workspace) teams(filters string) (found string) {
	w.t.Helper()
	for next := ""; ; {
		var list team.List
		w.call(`teams_list_teams {%s"limit":1,"cursor":%q}`, filters, next).Into(&list)
		for _, t := range list.Teams {
			found += fmt.Sprintf("%s:%d ", t.Name, t.MemberCount)
		}
		if next = list.NextCursor; next == "" {
			return strings.TrimSpace(found)
		}
	}
}

func TestTeamsAreKeptByThoseWhoManageMembers(t *testing.T) {
	t.Parallel()
	w := setup(t)
	mate, leaver := w.server.Member(w.owner, access.MemberRole), w.server.Member(w.owner, access.MemberRole)
	for range 2 {
		w.call(`teams_create_team {"name":"Sales","memberIds":["me",%q,%q],"idempotency_key":"k"}`, leaver.Email, leaver.Member.ID).OK()
	}
	w.call(`teams_create_team {"name":"Équipe"}`).OK()
	w.refuses(fault.Duplicate, `teams_create_team {"name":" SALES "}`)
	w.refuses(fault.NotFound, `teams_create_team {"name":"Lost","memberIds":["Nobody"]}`)
	if refusal := w.refuses(fault.NotFound, `teams_list_members {"teamId":"Sails"}`); !strings.Contains(refusal.Expected, `"Sales"`) {
		t.Errorf("an unknown team lists %q", refusal.Expected)
	}
	same(t, "candidates without teams:read", w.keyed(w.owner, access.TeamsWrite).refuses(fault.NotFound, `teams_add_member {"teamId":"Sails","userId":"me"}`).Expected, "")
	for range 2 {
		w.call(`teams_add_member {"teamId":"equipe","userId":%q}`, mate.Member.Name).OK()
		w.call(`teams_add_member {"teamId":"sales","userId":%q}`, mate.Email).OK()
		w.call(`teams_remove_member {"teamId":"Sales","userId":"me"}`).OK()
	}
	same(t, "the teams", w.teams(""), "Équipe:1 Sales:2")
	same(t, "one person's", w.teams(`"userId":"`+leaver.Email+`",`), "Sales:2")

	var first, second team.Roster
	w.call(`teams_list_members {"teamId":"Sales","limit":1}`).Into(&first)
	w.call(`teams_list_members {"teamId":"Sales","limit":1,"cursor":%q}`, first.NextCursor).Into(&second)
	same(t, "the members", first.Members[0].Email+" "+second.Members[0].Email+second.NextCursor, mate.Email+" "+leaver.Email)
	if err := w.server.Accounts.Remove(t.Context(), w.owner.Principal, leaver.Member.ID); err != nil {
		t.Fatal(err)
	}
	same(t, "once one has left", w.teams(""), "Équipe:1 Sales:1")

	same(t, "a member's tools", strings.Join(w.keyed(mate, access.TeamsRead, access.TeamsWrite).Names(), " "), "teams_list_teams teams_list_members")
	blind := w.keyed(w.server.Member(w.owner, w.server.Role(w.owner, access.Rights{})), access.TeamsRead, access.UsersRead)
	same(t, "the tools without people:read", strings.Join(blind.Names(), " "), "teams_list_teams users_get_me")
	if refusal := blind.call(`teams_list_teams {"userId":%q}`, mate.Member.ID).Refusal(); !strings.HasPrefix(refusal.Message, "Access denied") {
		t.Errorf("another's teams without people:read: %+v", refusal)
	}
}

func TestUsersAreLookedUp(t *testing.T) {
	t.Parallel()
	w := setup(t)
	mate := w.server.Member(w.owner, access.ViewerRole)
	if err := profile.New(w.server.DB).Set(t.Context(), mate.Principal, profile.Settings{TimeZone: "Asia/Tokyo", Start: "10:00", End: "18:30"}); err != nil {
		t.Fatal(err)
	}
	var me people.Self
	w.call(`users_get_me {}`).Into(&me)
	same(t, "me", strings.Join([]string{me.ID.String(), me.Email, me.Role, me.TimeZone, me.Workspace.Slug}, " "), w.owner.Member.ID.String()+" owner@acme.example owner UTC acme")
	var other people.User
	w.call(`users_get_user {"userId":%q}`, mate.Email).Into(&other)
	same(t, "another", other.Role+" "+other.WorkingHours.End+" "+other.LocalTime[len(other.LocalTime)-6:], "viewer 18:30 +09:00")
	for query, want := range map[string]int{"": 2, "OWN": 1, "acme.example": 2, "%": 0} {
		var found people.Users
		w.call(`users_search_users {"query":%q}`, query).Into(&found)
		same(t, query, len(found.Users), want)
	}
}
