package server_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/storage"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestSizes(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]storage.Size{
		"0": 0, "10GB": 10e9, " 2.5 gb": 2.5e9, "1GiB": 1 << 30, "10": -1, "1,5GB": -1, "-1GB": -1, "": -1, "lots": -1, "0.1B": -1, "10EB": -1, //nolint:gocritic // the space is the case
	} {
		got := storage.Size(-1)
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want < 0) {
			t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestAFullWorkspaceOnlyStopsGrowing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(c *server.Config) { c.StorageQuota = 100_000 })
	ctx, owner, neighbour := t.Context(), s.Workspace("acme"), s.Workspace("globex")
	key, operator := s.Key(owner).Token, access.Operator(owner.Workspace)
	first := func(table string) string {
		return texts(t, s.DB, `SELECT id::text FROM `+table+` ORDER BY 1 LIMIT 1`)[0]
	}
	const create = `write {"action":"create","object":"deals","items":[{"data":{"name":"Renewal"}}]}`
	s.Call(key, create).OK()
	upload := `drive_upload_file {"recordId":"record:` + first("records") + `","file":{"filename":"a.bin","text":"` + strings.Repeat("x", 60_000) + `"}}`
	additions := []string{
		create, upload, `tasks_create_task {"title":"Quote"}`, `messages_send_message {"channelId":"general","content":"Hello"}`,
		`calendar_create_event {"title":"Review","start":"2099-01-05T10:00:00Z","end":"2099-01-05T11:00:00Z"}`,
		`write {"action":"update","items":[{"ref":"record:` + first("records") + `","data":{"notes":"More"}}]}`,
	}
	for _, call := range append(additions, upload) {
		s.Call(key, "%s", call).OK()
	}
	additions[5] = strings.Replace(additions[5], "More", "Yet more", 1)
	texts(t, s.DB, `UPDATE storage SET took = '0' RETURNING ''`) // the job may have measured just now
	check(t, s.Storage.MeasureDue(ctx))

	for _, call := range append(additions, `tasks_add_comment {"taskId":"`+first("tasks")+`","content":"Hm"}`) {
		if refusal := s.Call(key, "%s", call).Refusal(); refusal.Code != fault.StorageFull || !strings.Contains(refusal.Message, "Delete what") {
			t.Errorf("%.60s gives %+v", call, refusal)
		}
	}
	if _, err := s.Transfer.Import(ctx, operator, transfer.Import{Object: "deals", File: strings.NewReader("name\nImported\n")}); fault.CodeOf(err) != fault.StorageFull {
		t.Errorf("an import gives %v", err)
	}
	s.Call(s.Key(neighbour).Token, create).OK()
	holds(t, s.Call(key, `search {"query":"Renewal"}`).OK(), "Renewal")
	s.Call(key, `tasks_complete_task {"taskId":%q}`, first("tasks")).OK()
	s.Call(key, `calendar_cancel_event {"eventId":%q}`, first("events")).OK()
	member := s.Member(owner, access.MemberRole)
	if _, err := s.Storage.Usage(ctx, member.Principal); fault.CodeOf(err) != fault.AccessDenied {
		t.Errorf("a member's look gives %v", err)
	}
	if err := s.Storage.SetQuota(ctx, owner.Principal, new(storage.Size)); fault.CodeOf(err) != fault.AccessDenied {
		t.Errorf("an owner who lifts the quota gets %v", err)
	}
	if status, err := s.Transfer.BeginExport(ctx, owner.Principal, "deals"); err != nil || status.Failure != "" {
		t.Errorf("an export gives %+v, %v", status, err)
	}

	browser := webtest.NewBrowser(t, s.URL)
	browser.SignIn(owner.Email, owner.Password).Follow("Storage").Expect(http.StatusOK, "Storage is full", "of 100 kB used", "Files", "Chat")
	browser.Get("/w/acme/objects/deals/records/new").Submit("Create", webtest.Fields{"value.name": {"By hand"}}).Expect(http.StatusUnprocessableEntity, "storage is full")
	if os.Getenv("POSTERN_TEST_SCREENSHOTS") != "" {
		chromium := webtest.NewChromium(t, s.URL)
		chromium.SignIn(owner.Email, owner.Password)
		chromium.Open("/w/acme/storage")
		chromium.Screenshot("storage")
	}

	// Neither a look nor a new quota measures.
	texts(t, s.DB, `UPDATE storage SET measured_at = '2999-01-01', parts = parts || '{"name":"Walruses","live":0,"trashed":0}' RETURNING ''`) // nor can the job
	check(t, s.Storage.SetQuota(ctx, operator, new(storage.Size)))
	s.Call(key, create).OK()
	check(t, s.Storage.SetQuota(ctx, operator, nil))
	s.Call(key, create).Refusal()
	page := browser.Get("/w/acme/storage").Expect(http.StatusOK, "Walruses")
	texts(t, s.DB, `UPDATE storage SET measured_at = now(), took = '1 s' RETURNING ''`) // so the job is not due

	// Deleting makes room, though the trash counts where it exceeds the quota.
	s.Call(key, `delete {"ref":"record:%s"}`, first("records")).OK()
	page.Submit("Measure now", nil).Expect(http.StatusOK)
	if usage, err := s.Storage.Usage(ctx, operator); err != nil || usage.Full || usage.Used < 20_000 {
		t.Errorf("after deleting, the usage is %+v, %v", usage, err)
	}
	s.Call(key, create).OK()
}
