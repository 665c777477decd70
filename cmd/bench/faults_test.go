package main

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"testing"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

func TestEveryCheckOfTheFaultsCanFail(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("finding Postgres's process needs Linux")
	}
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pg, err := startPostgres(ctx)
	must(err)
	b := &bench{options: options{Scale: 0.001}, postgres: pg}
	defer func() {
		must(b.close())
		must(pg.stop())
	}()
	f, err := b.newFleet(ctx, io.Discard)
	must(err)
	must(f.calmDown(ctx))
	must(f.readMemory(ctx))
	findings, err := f.examine(ctx)
	must(err)
	for _, found := range findings {
		must(found.err())
	}

	_, pool := f.DB.Drivers()
	_, err = pool.Exec(ctx, `
		DELETE FROM chat_messages;
		DELETE FROM audit_entries;
		DELETE FROM draft_fates;
		INSERT INTO records SELECT workspace_id, gen_random_uuid(), object_id, 1, now(), now(), NULL, NULL, NULL, title, links, data FROM records;
		UPDATE tasks SET title = 'Lead of tenant0001';
		UPDATE credentials SET revoked_at = CASE WHEN revoked_at IS NULL AND workspace_id = (SELECT id FROM workspaces WHERE slug = 'tenant0001') THEN now() END`)
	must(err)
	first, last := f.workers[0], f.workers[len(f.workers)-1]
	first.call(ctx, "tasks_list_tasks", `{}`, nil)
	last.call(ctx, "tasks_list_tasks", `{}`, nil)

	box := first.tenant.box
	subject := box.Sent()[0].Subject
	box.SendDraft(box.SaveDraft(gmailsim.Mail{To: "ida@example.net", Subject: subject}).DraftID)
	_, _ = fetch(ctx, http.MethodPost, f.launch.Gmail+"/gmail/v1/users/me/drafts/send",
		http.Header{"Authorization": {"Bearer " + box.Token()}, "Content-Type": {"application/json"}}, fmt.Appendf(nil, `{"id":%q}`, f.ledger.drafts[subject]))
	f.ledger.update(func() { delete(f.ledger.announced, first.last) })
	f.memory = append(f.memory, memoryUse{Heap: 2 * f.memory[0].Heap})

	findings, err = f.examine(ctx)
	must(err)
	for _, found := range findings {
		if len(found.failures) == 0 {
			t.Errorf("%s: the check saw no harm", found.promise)
		}
	}
}
