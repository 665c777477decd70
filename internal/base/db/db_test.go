package db_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

var (
	acme, globex = db.NewID(), db.NewID()
	errRefused   = errors.New("refused")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withNotes opens url with one connection, so that every step reuses the last
// one's, and adds a tenant table that holds a note for each workspace.
func withNotes(t *testing.T, url string) *db.DB {
	t.Helper()
	database := dbtest.Open(t, url+"&pool_max_conns=1")
	check(t, database.Unscoped(t.Context(), func(tx *db.Tx) error {
		check(t, tx.Exec(`CREATE TABLE notes (workspace_id uuid, body text, PRIMARY KEY (workspace_id, body))`).Error)
		check(t, tx.Exec(`CALL open_to_tenants('notes')`).Error)
		return errors.Join(addNote(tx, acme, "acme"), addNote(tx, globex, "globex"))
	}))
	return database
}

func addNote(tx *db.Tx, workspace uuid.UUID, body string) error {
	return tx.Exec(`INSERT INTO notes VALUES (?, ?)`, workspace, body).Error
}

const selectNotes = `SELECT coalesce(string_agg(body, ' ' ORDER BY body), '') FROM notes`

func readNotes(into *string) func(*db.Tx) error {
	return func(tx *db.Tx) error { return tx.Raw(selectNotes).Scan(into).Error }
}

func queueRow(query string, into *string) func(*pgx.Batch) {
	return func(batch *pgx.Batch) {
		batch.Queue(query).QueryRow(func(row pgx.Row) error { return row.Scan(into) })
	}
}

func allNotes(t *testing.T, database *db.DB) (notes string) {
	t.Helper()
	check(t, database.Unscoped(t.Context(), readNotes(&notes)))
	return notes
}

func TestTenantSeesOneWorkspaceWhoeverConnects(t *testing.T) {
	t.Parallel()
	for _, superuser := range []string{"off", "on"} {
		t.Run("superuser "+superuser, func(t *testing.T) {
			t.Parallel()
			ctx, url := t.Context(), dbtest.URL(t)
			if superuser == "on" {
				url = dbtest.AsSuperuser(t, url)
			}
			database := withNotes(t, url)

			var got struct{ Superuser, Tenant, Snapshot, Batch, Nested, Lifted, Restored, Stranger, Afterwards string }
			check(t, database.UnscopedBatch(ctx, queueRow(`SHOW is_superuser`, &got.Superuser)))
			check(t, database.Tenant(ctx, acme, readNotes(&got.Tenant)))
			check(t, database.TenantSnapshot(ctx, acme, readNotes(&got.Snapshot)))
			check(t, database.TenantBatch(ctx, acme, queueRow(selectNotes, &got.Batch)))
			check(t, database.Tenant(ctx, db.NewID(), readNotes(&got.Stranger)))
			check(t, database.Tenant(ctx, acme, func(tx *db.Tx) error {
				check(t, tx.Tenant(globex, func() error { return readNotes(&got.Nested)(tx) }))
				_ = tx.Unscoped(func() error { return errors.Join(readNotes(&got.Lifted)(tx), errRefused) })
				check(t, readNotes(&got.Restored)(tx))
				return tx.Exec(`DELETE FROM notes`).Error
			}))
			got.Afterwards = allNotes(t, database)

			want := got
			want.Superuser, want.Tenant, want.Snapshot, want.Batch = superuser, "acme", "acme", "acme"
			want.Nested, want.Lifted, want.Restored, want.Stranger, want.Afterwards = "globex", "acme globex", "acme", "", "globex"
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			err := database.Tenant(ctx, acme, func(tx *db.Tx) error { return addNote(tx, globex, "planted") })
			if err == nil || !strings.Contains(err.Error(), "row-level security") {
				t.Errorf("writing to another workspace: error = %v, want a refusal by row-level security", err)
			}
			err = database.Tenant(ctx, acme, func(tx *db.Tx) error { return tx.Exec(`TABLE users`).Error })
			if err == nil || !strings.Contains(err.Error(), "permission denied") {
				t.Errorf("reading a closed table: error = %v, want permission denied", err)
			}
		})
	}
}

func TestNothingStaysOnAPooledConnection(t *testing.T) {
	t.Parallel()
	database := withNotes(t, dbtest.URL(t))
	settings := func() (all string) {
		check(t, database.UnscopedBatch(t.Context(), queueRow(`SELECT concat_ws(' ', current_user, current_workspace(),
			current_setting('statement_timeout'), current_setting('plan_cache_mode'), current_setting('transaction_isolation'))`, &all)))
		return all
	}
	want := settings()

	for name, use := range map[string]func(context.Context) error{
		"a commit": func(ctx context.Context) error {
			return database.TenantSnapshot(ctx, acme, func(*db.Tx) error { return nil })
		},
		"a rollback": func(ctx context.Context) error {
			return database.Tenant(ctx, acme, func(*db.Tx) error { return errRefused })
		},
		"a panic": func(ctx context.Context) error {
			defer func() { _ = recover() }()
			return database.Tenant(ctx, acme, func(*db.Tx) error { panic("in a transaction") })
		},
		"a batch": func(ctx context.Context) error {
			return database.TenantBatch(ctx, acme, func(batch *pgx.Batch) { db.QueueAdHoc(batch, selectNotes) })
		},
		"a failed batch": func(ctx context.Context) error {
			return database.TenantBatch(ctx, acme, func(batch *pgx.Batch) { batch.Queue(`SELECT 1 / (random() * 0)`) })
		},
	} {
		_ = use(t.Context())
		if got := settings(); got != want {
			t.Errorf("after %s the connection is %q, want %q", name, got, want)
		}
	}
}

func TestCancellationUndoesTheTransaction(t *testing.T) {
	t.Parallel()
	const forever = `SELECT pg_advisory_xact_lock(1)`
	for name, block := range map[string]func(*db.Tx) error{
		"in a statement": func(tx *db.Tx) error { return tx.Exec(forever).Error },
		"in a batch":     func(tx *db.Tx) error { return tx.Batch(func(batch *pgx.Batch) { batch.Queue(forever) }) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := dbtest.URL(t)
			database := withNotes(t, url)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()

			check(t, dbtest.Open(t, url).Unscoped(t.Context(), func(holder *db.Tx) error {
				check(t, holder.Exec(forever).Error)
				ended := make(chan error)
				go func() {
					ended <- database.Tenant(ctx, acme, func(tx *db.Tx) error { return errors.Join(addNote(tx, acme, "lost"), block(tx)) })
				}()
				for waiting := false; !waiting; {
					check(t, holder.Raw(`SELECT EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
						WHERE NOT granted AND datname = current_database())`).Scan(&waiting).Error)
				}
				cancel()
				if err := <-ended; !errors.Is(err, context.Canceled) || db.IsUnavailable(err) {
					t.Errorf("error = %v, want a cancellation that is no outage", err)
				}
				return nil
			}))

			if got := allNotes(t, database); got != "acme globex" {
				t.Errorf("notes = %q, want them unchanged", got)
			}
		})
	}
}

func TestAfterCommitRunsOnlyAfterACommit(t *testing.T) {
	t.Parallel()
	url := dbtest.URL(t)
	database, observer := withNotes(t, url), dbtest.Open(t, url)
	for _, tc := range []struct {
		name string
		end  func(*db.Tx) error
		want string // what the callback finds
	}{
		{"refused", func(*db.Tx) error { return errRefused }, ""},
		{"aborted by an ignored error", func(tx *db.Tx) error { _ = addNote(tx, acme, "acme"); return nil }, ""},
		{"committed", func(*db.Tx) error { return nil }, "acme added globex"},
	} {
		var got string
		err := database.Tenant(t.Context(), acme, func(tx *db.Tx) error {
			tx.AfterCommit(func() { got = allNotes(t, observer) })
			check(t, addNote(tx, acme, "added"))
			return tc.end(tx)
		})
		if got != tc.want || (err == nil) != (tc.want != "") {
			t.Errorf("%s: the callback found %q, want %q (error: %v)", tc.name, got, tc.want, err)
		}
	}
}

func TestOutageIsToldFromOtherErrors(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), dbtest.URL(t)
	database := withNotes(t, url)
	if err := database.Tenant(ctx, acme, func(tx *db.Tx) error { return addNote(tx, acme, "acme") }); !db.IsDuplicate(err) || db.IsUnavailable(err) {
		t.Errorf("a duplicate: error = %v, want a duplicate and no outage", err)
	}

	var notes string
	for name, use := range map[string]func(outage func()) error{
		"before a transaction": func(outage func()) error { outage(); return database.Tenant(ctx, acme, readNotes(&notes)) },
		"before a batch": func(outage func()) error {
			outage()
			return database.TenantBatch(ctx, acme, queueRow(selectNotes, &notes))
		},
		"before a ping": func(outage func()) error { outage(); return database.Ping(ctx) },
		"inside a transaction": func(outage func()) error {
			return database.Tenant(ctx, acme, func(tx *db.Tx) error { outage(); return readNotes(&notes)(tx) })
		},
		"before a commit": func(outage func()) error {
			return database.Tenant(ctx, acme, func(*db.Tx) error { outage(); return nil })
		},
	} {
		var restore func()
		if err := use(func() { restore = dbtest.Outage(t, url) }); !db.IsUnavailable(err) {
			t.Errorf("%s, on a live connection: error = %v, want an outage", name, err)
		}
		if err := use(func() {}); !db.IsUnavailable(err) {
			t.Errorf("%s, on a new connection: error = %v, want an outage", name, err)
		}
		restore()
		if got := allNotes(t, database); got != "acme globex" {
			t.Errorf("%s, afterwards: notes = %q", name, got)
		}
	}
}
