package tools_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/drive"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/policy"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
	"github.com/postern-mcp/postern/mcp/mcptest"
)

// filenames follows a search to its end, one file at a time.
func (w workspace) filenames(arguments string) string {
	w.t.Helper()
	var names []string
	for next := ""; ; {
		var page drive.Files
		w.call(`drive_search_files {%s,"limit":1,"cursor":%q}`, arguments, next).Into(&page)
		for _, f := range page.Files {
			names = append(names, f.Filename)
		}
		if next = page.NextCursor; next == "" {
			return strings.Join(names, " ")
		}
	}
}

func TestDriveScopesOpenFilesUnderTheirRecordsRights(t *testing.T) {
	t.Parallel()
	w := setup(t)
	company, deal := w.create("companies", `{"name":"Harbour"}`)[0], w.create("deals", `{"name":"Secret"}`)[0]
	_, hidden := w.attach(deal)
	role := w.server.Role(w.owner, access.Rights{Objects: map[string][]access.Action{"companies": {access.Read, access.Update}, "contacts": {access.Read}}})
	key := w.server.NarrowedKey(w.owner, role, access.DriveRead, access.DriveWrite)
	files := w
	files.Client = mcptest.New(t, w.server.URL+"/mcp", key.Token)

	text := strings.TrimSpace(strings.Repeat("Grüße vom walrus. ", 2000))
	var stored drive.Uploaded
	files.call(`drive_upload_file {"recordId":%q,"folderPath":"/Letters","file":{"filename":"letter.txt","text":%q}}`, company, text).Into(&stored)
	files.call(`drive_upload_file {"recordId":%q,"file":{"file":%q,"filename":"walrus-copy.txt"}}`, stored.Document, stored.ID).OK()
	if err := w.server.Documents.Extract(t.Context(), document.ExtractJob{Workspace: w.owner.Workspace.ID, File: stored.ID.ID}, false); err != nil {
		t.Fatal(err)
	}
	same(t, "a search", files.filenames(`"query":"walrus"`), "walrus-copy.txt letter.txt")
	same(t, "a record's files", files.filenames(`"recordId":"`+company+`"`), "letter.txt walrus-copy.txt")
	same(t, "the owner's search", w.filenames(`"query":"walrus","objects":["deals"]`), "walrus.txt")
	w.searchesACrowd(deal)

	var read, link string
	for next := ""; ; {
		var info drive.Info
		files.call(`drive_get_file_info {"fileId":%q,"cursor":%q}`, stored.ID.ID, next).Into(&info)
		same(t, "its place", info.Record.Title+info.FolderPath, "Harbour/Letters")
		if read, link, next = read+info.Text, info.URL, info.NextCursor; next == "" {
			break
		}
	}
	same(t, "its text is whole", read == text, true)
	download := func() string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
		request.Header.Set("Authorization", "Bearer "+key.Token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	same(t, "its link gives its bytes", download() == text, true)

	files.refuses(fault.NotFound, `drive_get_file_info {"fileId":%q}`, hidden)
	files.refuses(fault.NotFound, `drive_search_files {"recordId":%q}`, deal)
	files.refuses(fault.NotFound, `drive_upload_file {"recordId":%q,"file":{"filename":"a.txt","text":"a"}}`, deal)
	files.refuses(fault.NotFound, `drive_upload_file {"recordId":%q,"file":{"file":%q}}`, company, hidden)
	files.refuses("", `drive_upload_file {"recordId":%q,"file":{"filename":"a.txt","text":"a"}}`, w.create("contacts", `{"name":"Ada"}`)[0])
	files.refuses(fault.ValueInvalid, `drive_search_files {}`)
	w.keyed(w.owner, access.DriveWrite).refuses(fault.NotFound, `drive_upload_file {"recordId":%q,"file":{"file":%q}}`, company, hidden)
	w.keyed(w.owner, access.DriveRead, access.WorkspaceWrite).call(`organize {"action":"attach","target":%q,"file":{"file":%q}}`, deal, hidden).OK()
	same(t, "a viewer's tools", strings.Join(w.keyed(w.server.Member(w.owner, access.ViewerRole), access.DriveRead, access.DriveWrite).Names(), " "),
		"drive_search_files drive_get_file_info")

	w.server.SetPolicy(w.owner, policy.Settings{Off: []string{string(access.WorkspaceRead)}})
	same(t, "the link works with reading switched off", download() == text, false)
}

// searchesACrowd adds more files than are ranked together, and the best match last.
func (w workspace) searchesACrowd(deal string) {
	w.t.Helper()
	_, model := w.attach(deal)
	sample := strings.TrimPrefix(model, "file:")
	w.exec(fmt.Sprintf(`
		WITH made AS (SELECT gen_random_uuid() AS id, n FROM generate_series(1, %d) n),
		blobs AS (INSERT INTO blobs (workspace_id, id, kept) SELECT b.workspace_id, made.id, true FROM made, blobs b WHERE b.id = '%s'),
		copies AS (
			INSERT INTO files (workspace_id, id, document_id, name, mime_type, size, sha256, content_status, created_at)
			SELECT workspace_id, made.id, document_id, n, mime_type, 0, '', 'ready', now() FROM made, files f WHERE f.id = '%[2]s')
		INSERT INTO search_entries SELECT workspace_id, made.id, container_id, n, strip(words), '' FROM made, search_entries e WHERE e.id = '%[2]s'`,
		search.GroupSize+1, sample))
	w.call(`drive_upload_file {"recordId":%q,"file":{"filename":"walrus","text":"A"}}`, deal).OK()

	var page drive.Files
	w.call(`drive_search_files {"query":"walrus","objects":["deals"],"limit":1}`).Into(&page)
	same(w.t, "the best of a crowd", page.Files[0].Filename, "walrus")
	same(w.t, "a crowd's note", strings.Contains(page.Note, "ranked that many at a time"), true)
	var few drive.Files
	w.call(`drive_search_files {"query":"walrus","objects":["companies"]}`).Into(&few)
	same(w.t, "the note of a few", few.Note, "")

	seen := map[ref.Ref]bool{}
	for _, offset := range []int{0, search.GroupSize - 2} { // the second page spans both groups
		hits, err := w.server.Records.Search(w.t.Context(), w.owner.Principal, record.Search{
			Text: "walrus", Objects: []string{"deals"}, Kinds: []ref.Kind{ref.File}, InGroups: true, Limit: search.GroupSize - 2, Offset: offset,
		})
		same(w.t, "the error", err, nil)
		for _, hit := range hits {
			same(w.t, "a file is listed twice", seen[hit.ID], false)
			seen[hit.ID] = true
		}
	}
	same(w.t, "the files on both pages", len(seen), search.GroupSize+4)
}
