package server_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/offboard"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestEveryTableIsExportedOrWithheld(t *testing.T) {
	t.Parallel()
	classified := slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(offboard.Withheld), maps.Keys(offboard.Exported))))
	found := texts(t, dbtest.New(t), `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^(river|goose)_' ORDER BY 1`)
	if diff := cmp.Diff(found, classified); diff != "" {
		t.Errorf("put each table in offboard.Exported or Withheld (-tables +classified):\n%s", diff)
	}
}

func TestAWorkspaceLeaves(t *testing.T) {
	t.Parallel()
	h := servertest.StartInhabited(t)
	exportsAll(t, h)
	deletesAll(t, h)
}

// interrupting runs meanwhile before its first write.
type interrupting struct {
	bytes.Buffer

	meanwhile func()
}

func (w *interrupting) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		w.meanwhile()
	}
	return w.Buffer.Write(p)
}

func exportsAll(t *testing.T, h *servertest.Inhabited) {
	acme, key := h.Owner.Workspace, h.Key.Token
	h.Call(key, `write {"action":"create","object":"companies","items":[{"data":{"name":"../.."}}]}`).OK()
	company := texts(t, h.DB, `SELECT id::text FROM records WHERE title = '../..'`)[0]
	for _, name := range []string{"same.txt", "SAME.txt", "Letters"} {
		h.Call(key, `drive_upload_file {"recordId":"record:%s","file":{"filename":%q,"text":%[2]q}}`, company, name).OK()
	}
	h.Call(key, `drive_upload_file {"recordId":"record:%s","folderPath":"/Letters","file":{"filename":"a.txt","text":"a"}}`, company).OK()
	operator, err := h.Accounts.Operator().In(t.Context(), acme.Slug)
	check(t, err)
	out := &interrupting{meanwhile: func() {
		h.Call(key, `write {"action":"create","object":"deals","items":[{"data":{"name":"Too late"}}]}`).OK()
		h.Call(key, `drive_upload_file {"recordId":"record:%s","file":{"filename":"Too late.txt","text":"Too late"}}`, company).OK()
	}}
	check(t, offboard.Export(t.Context(), h.DB, operator.Workspace, out))

	archive, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	check(t, err)
	entries, hashes := map[string]string{}, []string{}
	absent := slices.Concat([]string{"Too late", "Walrus", "argon2", `\\x`, h.Receiver.URL, h.Neighbour.Owner.Email},
		texts(t, h.DB, `SELECT r.id::text FROM records r WHERE workspace_id <> $1`, acme.ID))
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name) // which refuses a path that leaves the archive
		check(t, err)
		entries[file.Name], hashes = string(content), append(hashes, fmt.Sprintf("%x", sha256.Sum256(content)))
		if i := slices.IndexFunc(absent, func(text string) bool { return strings.Contains(entries[file.Name], text) }); i >= 0 {
			t.Errorf("%s holds %q", file.Name, absent[i])
		}
		for line := range bytes.Lines(content) {
			if strings.HasSuffix(file.Name, ".jsonl") && !jsontext.Value(line).IsValid() {
				t.Errorf("%s has the line %s", file.Name, line)
			}
		}
	}
	for _, want := range texts(t, h.DB, `SELECT encode(sha256, 'hex') FROM files WHERE workspace_id = $1 AND name <> 'Too late.txt' UNION SELECT signed_sha256 FROM pdf_signatures`, acme.ID) {
		if !slices.Contains(hashes, want) {
			t.Errorf("the file with the hash %s is missing", want)
		}
	}
	for name, want := range map[string]string{
		"files/companies/.._/same.txt": "same.txt", "files/companies/.._/SAME (2).txt": "SAME.txt", "files/companies/.._/Letters (2)": "Letters",
		"records/companies.csv": "Harborlight Seafood", "data/members.jsonl": h.Owner.Email, "data/paths.jsonl": `"signed/registration`, "data/audit_entries.jsonl": "workspace.export",
	} {
		holds(t, entries[name], want)
		if entries[name] == "" {
			t.Errorf("%s is missing", name)
		}
	}
	for _, table := range []string{"tasks", "chat_messages", "events", "memory_entries", "pdf_signatures"} {
		if got, want := strings.Count(entries["data/"+table+".jsonl"], "\n"), len(texts(t, h.DB, `SELECT '' FROM `+table+` WHERE workspace_id = $1`, acme.ID)); got != want || got == 0 {
			t.Errorf("%s has %d lines, want %d", table, got, want)
		}
	}
}

// rowsNaming counts, for each table of the catalogue, the rows that hold text anywhere.
func rowsNaming(t *testing.T, database *db.DB, text string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for _, table := range texts(t, database, `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname IN ('public', 'record_keys')`) {
		if rows := len(texts(t, database, `SELECT '' FROM `+table+` t WHERE strpos(t::text, $1) > 0`, text)); rows > 0 {
			counts[table] = rows
		}
	}
	return counts
}

func deletesAll(t *testing.T, h *servertest.Inhabited) {
	ctx, acme := t.Context(), h.Owner.Workspace
	globex, err := h.Accounts.Operator().In(ctx, h.Neighbour.Slug)
	check(t, err)
	both := h.Member(h.Owner, access.MemberRole)
	_, err = h.Accounts.Operator().CreateWorkspace(ctx, account.NewWorkspace{Slug: "initech", Name: "Initech"}, both.Email)
	check(t, err)
	check(t, h.Storage.MeasureDue(ctx))
	stream := mcptest.New(t, h.MCPURL(), h.Key.Token).Listen()
	neighbour := func() map[string]int {
		counts := rowsNaming(t, h.DB, globex.Workspace.ID.String())
		delete(counts, "public.audit_tallies") // which a job fills
		delete(counts, "public.audit_marks")
		return counts
	}
	before, people := neighbour(), texts(t, h.DB, `SELECT DISTINCT email FROM members WHERE workspace_id = $1 AND user_id IS NOT NULL`, acme.ID)

	deleted, err := offboard.Delete(ctx, h.DB, h.Mailboxes, acme)
	if want := (offboard.Deleted{Accounts: len(people) - 1, Grants: 2}); err != nil || deleted != want {
		t.Fatalf("deleted %+v, %v; want %+v", deleted, err, want)
	}
	stream.Ended()
	for deadline := time.Now().Add(time.Minute); len(texts(t, h.DB, `SELECT address FROM mailbox_partings`)) > 0 && time.Now().Before(deadline); {
		<-time.After(10 * time.Millisecond)
	}
	if h.Mailbox.Granted() {
		t.Error("the grant at Google still holds")
	}
	// A call that was under way writes its audit row late.
	check(t, h.DB.Tenant(ctx, acme.ID, func(tx *db.Tx) error { return audit.Append(tx, h.Owner.Principal, audit.Change{}) }))
	check(t, offboard.Sweep(ctx, h.DB))
	for _, text := range []string{acme.ID.String(), h.Owner.Email} {
		left := rowsNaming(t, h.DB, text)
		delete(left, "public.mailbox_usage") // the Google account's last minute of quota, which a sweep takes
		if len(left) > 0 {
			t.Errorf("%s is left in %v", text, left)
		}
	}
	if tables, objects := texts(t, h.DB, `SELECT tablename FROM pg_tables WHERE schemaname = 'record_keys'`), texts(t, h.DB, `SELECT name FROM objects`); len(tables) != len(objects) {
		t.Errorf("%d key tables are left for %d objects", len(tables), len(objects))
	}
	if diff := cmp.Diff(before, neighbour()); diff != "" || len(before) < 20 {
		t.Errorf("the neighbour had rows in %d tables (-before +after):\n%s", len(before), diff)
	}
	h.Call(h.Neighbour.Key, `write {"action":"create","object":"deals","items":[{"data":{"name":"Still here"}}]}`).OK()
	list, err := offboard.List(ctx, h.DB)
	if err != nil || len(list) != 2 || list[1].Members != 1 || !slices.Equal(list[1].Owners, []string{both.Email}) {
		t.Errorf("the workspaces are %+v, %v", list, err)
	}
}
