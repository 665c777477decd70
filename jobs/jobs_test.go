package jobs_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/mail/mailbox"
	"github.com/postern-mcp/postern/internal/mail/watch"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/storage"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/webhook"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/jobs"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type fixture struct {
	*tenanttest.Fixture

	t      *testing.T
	config jobs.Config
	log    strings.Builder
}

func setup(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, Fixture: tenanttest.New(t, dbtest.New(t), record.Furnish)}
	records := record.New(f.DB)
	f.config = jobs.Config{
		DB: f.DB, Log: slog.New(slog.NewTextHandler(&f.log, nil)), DrainTimeout: time.Minute,
		Accounts: f.Accounts, Records: records, Documents: document.New(document.Config{DB: f.DB, Records: records}), Transfer: transfer.New(f.DB, records),
		Mailboxes: mailbox.New(mailbox.Config{DB: f.DB}), Watches: watch.New(watch.Config{DB: f.DB}), Storage: storage.New(f.DB, 0),
		Webhooks: webhook.New(webhook.Config{DB: f.DB}),
	}
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) scan(query string, into any) {
	f.t.Helper()
	f.check(f.DB.Unscoped(f.t.Context(), func(tx *db.Tx) error { return tx.Raw(query).Scan(into).Error }))
}

// sweep runs the workers until every job that they scheduled has had a try.
func (f *fixture) sweep() {
	f.t.Helper()
	ctx, stop := context.WithTimeout(f.t.Context(), time.Minute)
	defer stop()
	client, err := jobs.Start(ctx, f.config)
	f.check(err)
	for tried, tick := false, time.Tick(20*time.Millisecond); !tried && ctx.Err() == nil; <-tick {
		f.scan(`SELECT coalesce(bool_and(attempt > 0), false) FROM river_job`, &tried)
	}
	f.check(ctx.Err())
	stop()
	<-client.Stopped()
}

// leave makes one of each thing that expires.
func (f *fixture) leave(slug string) {
	ctx, owner := f.t.Context(), f.Workspace(slug)
	key := f.Key(owner, access.AllScopes()...)
	written, err := f.config.Records.Write(ctx, key, record.Write{
		Action: record.Create, Object: "contacts", IdempotencyKey: "once", Items: []record.Item{{Data: record.Values{"name": jsontext.Value(`"Ada"`)}}},
	})
	f.check(err)
	_, err = f.config.Records.Delete(ctx, key, written.Records[0].ID.String())
	f.check(err)
	_, err = f.config.Transfer.Upload(ctx, owner, "contacts", "people.csv", strings.NewReader("name\nAlan\n"))
	f.check(err)
}

func TestSweepsDeleteOnlyWhatHasExpired(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.leave("acme")
	f.Exec(`UPDATE records SET trashed_at = trashed_at - interval '31 days'`)
	f.Exec(`UPDATE idempotency_keys SET created_at = created_at - interval '31 days'`)
	f.Exec(`UPDATE transfers SET started_at = started_at - interval '31 days'`)
	f.Exec(`UPDATE user_tokens SET expires_at = now()`)
	f.leave("globex")
	type counts struct{ Records, Keys, Uploads, Tokens int }
	count := func() (c counts) {
		f.scan(`SELECT (SELECT count(*) FROM records) AS records, (SELECT count(*) FROM idempotency_keys) AS keys,
			(SELECT count(*) FROM transfers) AS uploads, (SELECT count(*) FROM user_tokens) AS tokens`, &c)
		return c
	}
	before := count()

	f.sweep()

	if diff := cmp.Diff([]counts{{2, 2, 2, 2}, {1, 1, 1, 1}}, []counts{before, count()}); diff != "" {
		t.Errorf("before and after (-want +got):\n%s", diff)
	}
	if f.log.Len() > 0 {
		t.Errorf("the log is not quiet:\n%s", &f.log)
	}
}

func TestFailedSweepIsLoggedAndSparesTheOthers(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.Exec(`ALTER TABLE idempotency_keys RENAME TO elsewhere`)

	f.sweep()

	var unfinished []string
	f.scan(`SELECT args->>'of' FROM river_job WHERE state <> 'completed'`, &unfinished)
	if !cmp.Equal(unfinished, []string{"idempotency keys"}) || !strings.Contains(f.log.String(), "job failed") {
		t.Errorf("unfinished sweeps: %q; the log:\n%s", unfinished, &f.log)
	}
}

func TestUnusedOAuthClientsAreSwept(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.Exec(`INSERT INTO oauth_clients (id, name, redirect_uris, expires_at) VALUES ('unused', '', '[]', now()), ('used', '', '[]', now() + interval '1 day')`)

	f.sweep()

	var left []string
	if f.scan(`SELECT id FROM oauth_clients`, &left); !cmp.Equal(left, []string{"used"}) {
		t.Errorf("clients left: %q", left)
	}
}
