package record_test

import (
	"fmt"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// What a dry run leaves is pages with no rows, which autovacuum then reports to the planner.
func TestAnImportAfterADryRunStaysLinear(t *testing.T) {
	t.Parallel()
	f := setup(t)
	file := make([]string, 2500)
	for n := range file {
		file[n] = fmt.Sprintf(`{"name":"Ida","email":"ida%d@acme.example"}`, n)
	}
	f.load(record.Import{Object: "contacts", Match: "email", DryRun: true}, file...)
	f.check(f.DB.Unscoped(t.Context(), func(tx *db.Tx) error { return tx.Exec("ANALYZE").Error }))

	var entriesRead int
	got := f.load(record.Import{Object: "contacts", Match: "email", BeforeCommit: func(tx *db.Tx, _ record.Imported) error {
		return tx.Raw(`SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid))::bigint FROM pg_stat_user_indexes`).Scan(&entriesRead).Error
	}}, file...)
	if t.Logf("read %d index entries", entriesRead); got != "2500 0 0 0" || entriesRead > 20*len(file) {
		t.Errorf("the import gave %q, and read %d index entries", got, entriesRead)
	}
}
