package people_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestFind(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner, stranger := f.Workspace("acme"), f.Workspace("globex")
	add := func(name, email string) uuid.UUID {
		id := f.Member(owner, access.MemberRole).Member.ID
		f.Exec(`UPDATE members SET name = ?, email = ? WHERE id = ?`, name, email, id)
		return id
	}
	zoe, sam, gone := add("Zoë Adler", "zoe@acme.example"), add("Sam Lee", "sam@acme.example"), add("Gil Gone", "gil@acme.example")
	folded := map[string]uuid.UUID{}
	for typed, name := range map[string]string{"soren strauss": "Søren Strauß", "ЁЛКА": "Ёлка", "ΟΔΥΣΣΕΥΣ": "Οδυσσεύς", "ﾔﾏﾀﾞ": "ヤマダ", "김민수": "김민수"} {
		folded[typed] = add(name, "")
	}
	add("Sam Lee", "lee@acme.example")
	add("zoe@acme.example", "mimic@acme.example")
	f.Exec(`UPDATE members SET removed_at = now(), role_id = NULL WHERE id = ?`, gone)
	blind := f.MemberWith(owner, access.Rights{Everywhere: []access.Action{access.Read}})

	for _, tc := range []struct {
		as          access.Principal
		name        string
		want        uuid.UUID
		code        fault.Code
		says, hides string
	}{
		{as: owner, name: zoe.String(), want: zoe},
		{as: owner, name: "user:" + zoe.String(), want: zoe},
		{as: owner, name: " zoe  ADLER ", want: zoe},
		{as: owner, name: "ZOE@acme.example", want: zoe},
		{as: owner, name: "sam@acme.example", want: sam},
		{as: owner, name: "soren strauss", want: folded["soren strauss"]},
		{as: owner, name: "ЁЛКА", want: folded["ЁЛКА"]},
		{as: owner, name: "ΟΔΥΣΣΕΥΣ", want: folded["ΟΔΥΣΣΕΥΣ"]},
		{as: owner, name: "ﾔﾏﾀﾞ", want: folded["ﾔﾏﾀﾞ"]},
		{as: owner, name: "김민수", want: folded["김민수"]},
		{as: owner, name: "ヤマタ", code: fault.NotFound},
		{as: owner, name: "Zo\x00e \xff", code: fault.NotFound},
		{as: owner, name: "Me", want: owner.Member.ID},
		{as: owner, name: "Sam Lee", code: fault.ValueInvalid, says: "lee@acme.example", hides: "Adler"},
		{as: owner, name: "Adler", code: fault.NotFound, says: "Zoë Adler <zoe@acme.example>", hides: "Sam"},
		{as: owner, name: "Nobody", code: fault.NotFound, says: "Sam Lee", hides: "Gil"},
		{as: owner, name: "Nobody", code: fault.NotFound, says: "or 1 more"},
		{as: owner, name: "", code: fault.NotFound},
		{as: owner, name: "Gil Gone", code: fault.ValueInvalid, says: "no longer"},
		{as: owner, name: stranger.Member.ID.String(), code: fault.NotFound, hides: "globex"},
		{as: blind, name: "me", want: blind.Member.ID},
		{as: blind, name: zoe.String(), want: zoe},
		{as: blind, name: "zoe@acme.example", code: fault.NotFound, says: blind.Member.Name, hides: "Adler"},
	} {
		got, err := people.For(tc.as, f.DB.TenantSender(t.Context(), owner.Workspace.ID)).Find("assigneeId", tc.name)
		tenanttest.Expect(t, tc.name, err, tc.code)
		if got.ID != tc.want {
			t.Errorf("%q is %v, want %v", tc.name, got.ID, tc.want)
		}
		if err != nil && (!strings.Contains(err.Error(), tc.says) || tc.hides != "" && strings.Contains(err.Error(), tc.hides)) {
			t.Errorf("%q: %q should say %q and not %q", tc.name, err, tc.says, tc.hides)
		}
		if tc.as.Member == blind.Member && got.ID == zoe && got != (people.Person{ID: zoe}) {
			t.Errorf("without people:read, an id revealed %+v", got)
		}
	}
}
