package transfer_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
)

func TestAnImportUnderWayEndsWithItsMembersRights(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	for _, tc := range []struct {
		role   string // or none, to remove the member
		stored int
	}{{"", 0}, {access.ViewerRole, 0}, {access.AdminRole, 2}} {
		f := owner.as(owner.Member(owner.p, access.MemberRole))
		ctx := transfer.WithProgress(t.Context(), func(progress transfer.Progress) {
			switch {
			case progress.Stage != transfer.Finishing:
			case tc.role == "":
				f.must(f.Accounts.Remove(t.Context(), owner.p, f.p.Member.ID))
			default:
				f.must(f.Accounts.ChangeRole(t.Context(), owner.p, f.p.Member.ID, tc.role))
			}
		})
		f.must(f.transfer.Work(ctx, f.p, f.confirmed()))
		f.equal("deals after a change to "+tc.role, tc.stored, len(owner.stored("deals")))
	}
}
