package people_test

import (
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestManyPeople(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	ctx, owner, users := t.Context(), f.Workspace("acme"), people.New(f.DB)
	f.Crowd(f.Workspace("globex"), 3)
	blind := f.MemberWith(owner, access.Rights{Everywhere: []access.Action{access.Read}})
	auditor := f.MemberWith(owner, access.Rights{Permissions: []access.Permission{access.ManageAudit}})

	choice, err := users.Choose(ctx, owner, people.Members, nil)
	if err != nil || choice.Many || len(choice.Offered) != 3 {
		t.Errorf("a choice of three = %+v (error: %v), want them all offered", choice, err)
	}

	f.Crowd(owner, 120)
	f.Exec(`UPDATE members SET name = 'Colleague 010' WHERE name BETWEEN 'Colleague 010' AND 'Colleague 019'`)
	f.Exec(`UPDATE members SET name = 'Zoë 100%' WHERE name = 'Colleague 120'`)
	f.Exec(`UPDATE members SET removed_at = now(), role_id = NULL WHERE name = 'Colleague 119'`)

	var names []string
	seen := map[uuid.UUID]bool{}
	for token, more := "", true; more; more = token != "" {
		page, err := users.Search(ctx, owner, "LEAGUE 0", 7, token)
		if err != nil {
			t.Fatal(err)
		}
		for _, person := range page.Users {
			names, seen[person.ID] = append(names, person.Name), true
		}
		token = page.NextCursor
	}
	// All up to 110 have a zero, and so has the address of 120.
	if len(names) != 111 || len(seen) != 111 || !slices.IsSorted(names) {
		t.Errorf("the pages hold %d people, %d of them different: %q", len(names), len(seen), names)
	}

	for _, tc := range []struct {
		as    access.Principal
		among people.Among
		text  string
		want  int
	}{
		{owner, people.Members, "colleague", 8},
		{owner, people.Members, "zoe", 1},
		{owner, people.Members, "%", 1},
		{owner, people.Members, `_`, 0},
		{owner, people.Members, `\`, 0},
		{owner, people.Members, "globex", 0},
		{owner, people.Members, "119", 0},
		{owner, people.Actors, "119", 1},
		{auditor, people.Actors, "119", 1},
		{auditor, people.Actors, "colleague001@", 0},
		{auditor, people.Members, "colleague", 0},
		{blind, people.Actors, "colleague", 0},
	} {
		if found, err := users.Suggest(ctx, tc.as, tc.among, tc.text); err != nil || len(found) != tc.want {
			t.Errorf("%s asks for %q among the %s: %d people (error: %v), want %d", tc.as.Member.Name, tc.text, tc.among, len(found), err, tc.want)
		}
	}

	choice, err = users.Choose(ctx, auditor, people.Actors, []string{"Colleague 001", "colleague002@acme.example"})
	if err != nil || len(choice.Chosen) != 1 || choice.Chosen[0].Name == "" || choice.Chosen[0].Email != "" {
		t.Errorf("an auditor's choice = %+v (error: %v), want a name and nothing by or of an address", choice, err)
	}

	f.Exec(`UPDATE members SET name = 'League', email = 'league100@acme.example' WHERE name = 'Colleague 050'`)
	for _, whole := range []string{"league", "league100@acme.example"} {
		if found, err := users.Suggest(ctx, owner, people.Members, whole); err != nil || len(found) < 2 || found[0].Name != "League" || found[1] == found[0] {
			t.Errorf("%q suggests %v (error: %v), want the one that it names and then the others", whole, found, err)
		}
	}

	choice, err = users.Choose(ctx, owner, people.Guests, []string{"colleague 007", "Colleague 010", "colleague007@acme.example", "Nobody"})
	if err != nil || !choice.Many || len(choice.Offered) > 0 || len(choice.Chosen) != 1 || len(choice.Candidates) != 8 ||
		!slices.Equal(choice.Unknown, []string{"Colleague 010", "Nobody"}) {
		t.Errorf("a choice of many = %+v (error: %v)", choice, err)
	}
	choice, err = users.Choose(ctx, blind, people.Members, []string{choice.Chosen[0].ID.String(), "Colleague 008"})
	if err != nil || choice.Many || len(choice.Offered) != 1 || len(choice.Chosen) != 1 || choice.Chosen[0].Name != "" || len(choice.Candidates) > 0 {
		t.Errorf("without people:read, the choice = %+v (error: %v), want the caller and a bare id", choice, err)
	}

	trips := 0
	d := people.For(owner, func(queue func(*pgx.Batch)) error {
		trips++
		return f.DB.TenantBatch(ctx, owner.Workspace.ID, queue)
	})
	found, err := d.FindAll("userIds", []string{"me", "Colleague 001", "colleague002@acme.example", blind.Member.ID.String()})
	if err != nil || len(found) != 4 || trips != 1 {
		t.Errorf("found %d of 4 people in %d round trips (error: %v), want one", len(found), trips, err)
	}
	if unasked := d.Mention(auditor.Member.ID); unasked.Name != "" {
		t.Errorf("the directory read %q, whom nothing named", unasked.Name)
	}
}
