package db_test

import (
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
)

func TestOneWorkspaceCannotTakeEveryConnection(t *testing.T) {
	t.Parallel()
	database, err := db.Open(t.Context(), dbtest.URL(t)+"&pool_max_conns=4")
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()

	const greedy = 20
	busy, entered, release := db.NewID(), make(chan struct{}, greedy), make(chan struct{})
	var slow sync.WaitGroup
	for range greedy {
		slow.Go(func() {
			err := database.Tenant(t.Context(), busy, func(*db.Tx) error {
				entered <- struct{}{}
				<-release
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	for range 3 {
		<-entered
	}
	for range greedy {
		if err := database.TenantBatch(t.Context(), db.NewID(), func(*pgx.Batch) {}); err != nil {
			t.Error(err)
		}
	}
	if len(entered) > 0 {
		t.Error("one workspace holds the whole pool")
	}
	close(release)
	slow.Wait()
}
