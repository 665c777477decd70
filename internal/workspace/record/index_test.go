package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestLateIndexesGiveCandidatesToTheirOwnWorkspaceOnly(t *testing.T) {
	t.Parallel()
	f := setup(t)
	stranger := f.Workspace("globex")
	id := f.create("companies", `{"name":"Acme Labs"}`)
	f.load(record.Import{Object: "companies"}, slices.Repeat([]string{`{"name":"Common"}`}, 150)...)
	table := "o_" + strings.ReplaceAll(f.get(id).Object.ID.String(), "-", "")
	candidates := func(p access.Principal, test, operand string) (ids string) {
		f.check(f.DB.Tenant(t.Context(), p.Workspace.ID, func(tx *db.Tx) error {
			return tx.Raw(`SELECT coalesce(key_candidates(?, 'a1', ?, ?)::text, 'null')`, table, test, operand).Scan(&ids).Error
		}))
		return ids
	}

	f.check(f.records.IndexLarge(t.Context()))
	if got := candidates(f.owner, "LIKE", "%me la%"); got != "null" {
		t.Errorf("a small object gave the candidates %s", got)
	}
	for range 2 { // the second finds nothing to do
		f.check(f.records.IndexAll(t.Context()))
	}
	for _, tc := range []struct {
		p                   access.Principal
		test, operand, want string
	}{
		{f.owner, "LIKE", "%me la%", "{" + id.ID.String() + "}"},
		{f.owner, "LIKE", "%' OR true --", "{}"},
		{f.owner, "LIKE", "%common%", "null"},
		{f.owner, "IS NULL OR '' <>", "x", "null"},
		{stranger, "LIKE", "%me la%", "{}"},
	} {
		if got := candidates(tc.p, tc.test, tc.operand); got != tc.want {
			t.Errorf("in %s, %s %s gives %s, want %s", tc.p.Workspace.Slug, tc.test, tc.operand, got, tc.want)
		}
	}
	if got := f.titles("companies", rule("name", record.Contains, `"ommo"`)); len(got) != 150 {
		t.Errorf("with too many candidates, %d of 150 records were found", len(got))
	}
}
