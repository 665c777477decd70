package db_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
)

type noteJob struct {
	Name string `json:"name"`
}

func (noteJob) Kind() string { return "note" }

func TestAJobExistsOnlyIfItsTransactionCommits(t *testing.T) {
	t.Parallel()
	ctx, database, abandoned := t.Context(), dbtest.New(t), errors.New("abandoned")

	var roleAfterwards string
	err := errors.Join(
		database.Unscoped(ctx, func(tx *db.Tx) error { return tx.Enqueue(noteJob{"unscoped"}) }),
		database.Tenant(ctx, db.NewID(), func(tx *db.Tx) error {
			return errors.Join(tx.Enqueue(), tx.Enqueue(noteJob{"first"}, noteJob{"second"}), tx.Raw(`SELECT current_user`).Scan(&roleAfterwards).Error)
		}),
	)
	if err != nil || roleAfterwards != "postern_tenant" {
		t.Fatalf("the transaction went on as %q (error: %v)", roleAfterwards, err)
	}
	err = database.Tenant(ctx, db.NewID(), func(tx *db.Tx) error {
		if err := tx.Enqueue(noteJob{"rolled back"}); err != nil {
			return err
		}
		return abandoned
	})
	if !errors.Is(err, abandoned) {
		t.Fatal(err)
	}

	var names []string
	err = database.Unscoped(ctx, func(tx *db.Tx) error {
		return tx.Raw(`SELECT args->>'name' FROM river_job ORDER BY id`).Scan(&names).Error
	})
	if want := []string{"unscoped", "first", "second"}; err != nil || !cmp.Equal(names, want) {
		t.Errorf("jobs: %q (error: %v), want %q", names, err, want)
	}
}
