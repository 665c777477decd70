package server_test

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/reseal"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func texts(t *testing.T, database *db.DB, query string, args ...any) []string {
	t.Helper()
	_, pool := database.Drivers()
	rows, err := pool.Query(t.Context(), query, args...)
	check(t, err)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	check(t, err)
	return values
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %.600s", want, text)
		}
	}
}

// notRotated are the bytea columns that the secret alone does not open.
var notRotated = []string{
	// Hashes.
	"invitations.hash", "invitations.mailed_hash", "user_tokens.hash", "throttles.key", "credential_secrets.hash", "idempotency_keys.key_hash",
	"idempotency_keys.request_hash", "oauth_clients.secret_hash", "oauth_tokens.hash", "files.sha256", "approvals.subject",
	"mailbox_attempts.token_hash", "mailbox_attempts.session_hash", "draft_leases.key", "calendar_feeds.hash",
	// Plain content.
	"idempotency_keys.result", "transfer_chunks.data", "blob_chunks.data", "mailbox_usage.usage", "pdf_sessions.appendix", "pdf_sessions.work", "pdf_signatures.appendix",
	// Sealed under a token that only its holder has, for some minutes.
	"oauth_tokens.successor", "mailbox_attempts.verifier",
}

func TestEveryBinaryColumnIsRotatedOrNeedNotBe(t *testing.T) {
	t.Parallel()
	classified := slices.Clone(notRotated)
	for _, c := range server.SealedColumns() {
		classified = append(classified, c.Table+"."+c.Name)
	}
	found := texts(t, dbtest.New(t), `SELECT table_name || '.' || column_name FROM information_schema.columns
		WHERE table_schema = 'public' AND udt_name IN ('bytea', '_bytea') AND table_name NOT LIKE 'river%'`)
	for _, column := range found {
		if !slices.Contains(classified, column) {
			t.Errorf("%s: declare it in its package's Sealed, or list it in notRotated", column)
		}
	}
	for _, column := range classified {
		if !slices.Contains(found, column) {
			t.Errorf("%s is classified, and does not exist", column)
		}
	}
}

// withKeys sets a secret whose keys are each a word eight times.
func withKeys(t *testing.T, words ...string) func(*server.Config) {
	t.Helper()
	for i, word := range words {
		words[i] = strings.Repeat(word, 8)
	}
	ring, err := secret.ParseRing(strings.Join(words, ","))
	check(t, err)
	return func(c *server.Config) { c.Secret = ring }
}

func rotate(t *testing.T, config server.Config, eraseLost bool, words ...string) (server.Rotated, error) {
	t.Helper()
	withKeys(t, words...)(&config)
	command, err := server.Open(t.Context(), config, slog.New(slog.DiscardHandler), server.ToRotate)
	check(t, err)
	defer command.Close()
	return command.RotateSecret(t.Context(), eraseLost)
}

// stop also waits for Postgres to notice that the server's listener has gone.
func stop(t *testing.T, s *servertest.Gmail) {
	t.Helper()
	s.Stop()
	texts(t, s.DB, `SELECT pg_terminate_backend(pid, 5000)::text FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'postern key %'`)
}

func TestTheSecretChanges(t *testing.T) {
	t.Parallel()
	h := servertest.StartInhabited(t)
	ctx, key, config := t.Context(), h.Key.Token, h.Config
	restart := func(s *servertest.Gmail, words ...string) *servertest.Gmail {
		stop(t, s)
		next := h.Replica(servertest.AllowLoopback, withKeys(t, words...))
		next.ReceivePushes(h.Sim)
		return next
	}
	feed, err := h.Calendars.Feed(ctx, h.Owner.Principal)
	check(t, err)
	draft, records := h.Call(key, "%s", h.Draft).OK(), texts(t, h.DB, `SELECT count(*)::text FROM records`)
	// A grant that Google has yet to hear of, and more verdicts than one batch.
	texts(t, h.DB, `INSERT INTO mailbox_partings SELECT id, address, refresh_token, false, now() FROM mailboxes RETURNING address`)
	box := texts(t, h.DB, `SELECT id::text FROM mailboxes WHERE address = $1`, h.Owner.Email)[0]
	var threads []string
	var verdicts [][]byte
	for i := range 450 {
		threads = append(threads, strings.Repeat("z", i+1))
		verdicts = append(verdicts, config.Secret.Seal("mail verdict", box+threads[i], []byte("{}")))
	}
	texts(t, h.DB, `INSERT INTO mail_verdicts (workspace_id, mailbox_id, thread_id, last_message_id, in_inbox, sealed, expires_at)
		SELECT $1, $2, unnest($3::text[]), '', true, unnest($4::bytea[]), now() + '1 day' RETURNING thread_id`, h.Owner.Workspace.ID, box, threads, verdicts)

	for want, words := range map[string][]string{"has one key": {"test"}, "not the secret": {"next", "else"}, "for 1 running server": {"next", "test"}} {
		if _, err := rotate(t, config, false, words...); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want a refusal with %q", err, want)
		}
	}

	// A row stays locked, so the first run ends unfinished and never waits for it.
	running := restart(h.Gmail, "next", "test")
	check(t, h.DB.Unscoped(ctx, func(tx *db.Tx) error {
		check(t, tx.Exec(`SELECT FROM mail_verdicts WHERE thread_id = 'z' FOR UPDATE`).Error)
		run, interrupt := context.WithCancel(ctx)
		defer interrupt()
		ended := make(chan error, 1)
		go func() {
			_, err := running.RotateSecret(run, false)
			ended <- err
		}()
		for last := verdicts[449]; slices.Equal(last, verdicts[449]); {
			select {
			case err := <-ended:
				t.Fatalf("the rotation ended before its last batch: %v", err)
			case <-time.After(10 * time.Millisecond):
			}
			check(t, tx.Raw(`SELECT sealed FROM mail_verdicts WHERE thread_id = ?`, threads[449]).Row().Scan(&last))
		}
		interrupt()
		if <-ended == nil {
			t.Error("a rotation ended with a value under the old key")
		}
		return nil
	}))
	if rotated, err := rotate(t, config, false, "next", "test"); err != nil || rotated.Resealed == 0 || rotated.Resealed > 400 || rotated.Losses != nil {
		t.Fatalf("the second run gives %+v, %v", rotated, err)
	}

	running = restart(running, "next")
	for _, c := range server.SealedColumns() {
		outcome, err := reseal.Rotation{DB: h.DB, Ring: running.Config.Secret}.Run(ctx, c)
		if values := texts(t, h.DB, "SELECT '' FROM "+c.Table+" WHERE "+c.Name+" IS NOT NULL"); err != nil || outcome != (reseal.Outcome{}) || len(values) == 0 {
			t.Errorf("%s.%s has %d values, of which %+v: %v", c.Table, c.Name, len(values), outcome, err)
		}
	}
	texts(t, h.DB, `DELETE FROM mail_verdicts WHERE thread_id LIKE 'z%' RETURNING ''`)
	holds(t, running.Call(key, `inbox_get_curation {}`).OK(), "A walrus was seen")
	holds(t, running.Call(key, "%s", h.Draft).OK(), draft)
	h.Mailbox.Deliver(gmailsim.Mail{Subject: "After the change"})
	for delivered := ""; !strings.Contains(delivered, "After the change"); {
		e := h.Receiver.Next()
		if delivered = string(e.Body); !e.Verifies(h.Receiver.Secret) || !e.Verifies(h.Webhook.Secret) {
			t.Error("a delivery lacks one of its signatures")
		}
	}
	if now, err := running.Calendars.Feed(ctx, h.Owner.Principal); err != nil || now.Token != feed.Token {
		t.Errorf("the feed is %+v, %v", now, err)
	}
	browser := webtest.NewBrowser(t, running.URL)
	browser.SignIn(h.Owner.Email, h.Owner.Password)
	request := texts(t, h.DB, `SELECT approval_id::text FROM draft_previews`)[0]
	browser.Get("/w/acme/approvals/"+request).Expect(http.StatusOK, "Invoice 2041 is attached again")

	// The only key is lost, but for a feed that was opened under the one that replaces it.
	stop(t, running)
	texts(t, h.DB, `UPDATE calendar_feeds SET sealed = $1 RETURNING ''`, func() []byte {
		withKeys(t, "last")(&config)
		return config.Secret.Seal("calendar feed", h.Owner.Member.ID.String(), []byte(feed.Token))
	}())
	rotated, err := rotate(t, config, true, "last")
	check(t, err)
	var said string
	for _, loss := range rotated.Losses {
		said += loss.Of
	}
	holds(t, said, "Links to Gmail", "Webhook secrets", "Requests to send mail", "Triage verdicts", "Mail events")
	running = restart(running, "last")
	if now, err := running.Calendars.Feed(ctx, h.Owner.Principal); err != nil || now.Token != feed.Token || !slices.Equal(records, texts(t, h.DB, `SELECT count(*)::text FROM records`)) {
		t.Errorf("what was not lost is gone: the feed is %+v, %v", now, err)
	}
	holds(t, running.Call(key, `gmail_list_inbox {}`).Refusal().Message, "Link it again")
	browser = webtest.NewBrowser(t, running.URL)
	browser.SignIn(h.Owner.Email, h.Owner.Password)
	browser.Get("/w/acme/approvals").Expect(http.StatusOK)
	holds(t, running.Call(key, `webhook_list {}`).OK(), "decrypt")
	running.Link(h.Owner, h.Owner.Email)
	holds(t, running.Call(key, `gmail_list_inbox {}`).OK(), "Walrus sighting")
	if again, err := rotate(t, config, true, "last"); err != nil || again.Losses != nil {
		t.Errorf("a repeat gives %+v, %v", again, err)
	}
}
