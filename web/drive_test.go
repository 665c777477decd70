package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/blob"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func dealWithDrive(t *testing.T, s *servertest.Server, owner servertest.User) (path string) {
	t.Helper()
	written, err := s.Records.Write(t.Context(), owner.Principal, record.Write{
		Action: record.Create, Object: "deals", Items: []record.Item{{Data: record.Values{"name": jsontext.Value(`"Pilot"`)}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return "/w/acme/objects/deals/records/" + written.Records[0].ID.ID.String()
}

func TestADriveIsKeptInTheBrowser(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b, deal := browserOf(t, s, owner), dealWithDrive(t, s, owner)
	file := func(name, content string) webtest.File {
		return webtest.File{Field: "file", Name: name, Content: strings.NewReader(content)}
	}
	wantRows := func(page *webtest.Page, want ...string) {
		t.Helper()
		if got := page.Texts(".card > .drive-list a.truncate"); !slices.Equal(got, want) {
			t.Errorf("%s lists %q, want %q", page.URL.Path, got, want)
		}
	}

	page := b.Get(deal).Expect(http.StatusOK, "Nothing here yet").Submit("Make folder", webtest.Fields{"name": {".."}})
	if page.Expect(http.StatusUnprocessableEntity, "cannot be called"); page.Find(`details[open] [name=name][value=".."]`).Length() != 1 {
		t.Error("the refused form is folded away, or has lost its input")
	}
	page = page.Submit("Make folder", webtest.Fields{"name": {"Q&A <1>"}}).Follow("Q&A <1>")
	page = page.Submit("Upload", nil, file("big.bin", strings.Repeat("a", blob.MaxSize+1)), file("<b>.txt", "Terms"), file("empty.txt", ""))
	page.Expect(http.StatusRequestEntityTooLarge, "1 file uploaded.", `"big.bin" was not uploaded. A file is at most 25 MB.`, "The file is empty.")
	wantRows(page, "<b>.txt")

	page = page.Submit("Rename", webtest.Fields{"name": {"Legal"}}).Follow("<b>.txt")
	if got := page.Follow("Download <b>.txt"); got.Body != "Terms" || !strings.HasPrefix(got.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("downloaded %q with %v", got.Body, got.Header)
	}
	page = page.Submit("Rename file", webtest.Fields{"name": {"terms.txt"}}).Submit("Remove file", nil).Expect(http.StatusOK, "The document has no files")
	page = page.Submit("Upload", nil, file("new.txt", "New"))
	page = page.Within(".card", "Details").Submit("Rename", webtest.Fields{"name": {"Terms"}}).Submit("Move", webtest.Fields{"to": {"/"}})
	page = page.Submit("Restore terms.txt", nil).Expect(http.StatusOK, "Restored.")
	wantRows(page, "Legal", "Terms")
	page = page.Follow("Legal").Submit("Remove folder", nil).Follow("Terms")
	wantRows(page, "terms.txt", "new.txt")

	address, download := page.URL.Path, page.Find(".drive-file a").AttrOr("href", "")
	viewer := browserOf(t, s, s.Member(owner, access.ViewerRole))
	if forms := viewer.Get(deal).Find("#drive form").Length() + viewer.Get(address).Expect(http.StatusOK).Find("main form").Length(); forms > 0 {
		t.Errorf("a viewer is offered %d forms", forms)
	}
	viewer.Post(address, webtest.Fields{"action": {"rename"}, "name": {"X"}}).Expect(http.StatusForbidden)
	outsider := browserOf(t, s, s.Member(owner, s.Role(owner, access.Rights{Objects: map[string][]access.Action{"contacts": access.Actions()}})))
	for _, hidden := range []string{address, download, "/w/acme/drives/" + filepath.Base(deal)} {
		b.Get(hidden).Expect(http.StatusOK)
		outsider.Get(hidden).Expect(http.StatusNotFound)
	}

	page = page.Submit("Delete document", nil)
	wantRows(page)
	wantRows(page.Submit("Restore Terms", nil), "Terms")

	_, pool := s.DB.Drivers()
	_, err := pool.Exec(t.Context(), `INSERT INTO documents (workspace_id, id, record_id, object_id, folder, title, version, created_at, updated_at, trashed_at)
		SELECT workspace_id, gen_random_uuid(), record_id, object_id, '/', 'Scan ' || n, 1, now(), now(), CASE WHEN n > 150 THEN now() - n * interval '1 s' END
		FROM documents, generate_series(100, 171) n`)
	if err != nil {
		t.Fatal(err)
	}
	page = b.Get(deal).Follow("Show all 52 documents").Expect(http.StatusOK, "1–50 of 52")
	wantRows(b.Get(page.Find(".card > .drive-list [rel=next]").AttrOr("href", "")), "Scan 150", "Terms")
	wantRows(b.Get(page.URL.Path+"?page=9223372036854775807"), "Scan 150", "Terms")
	page = b.Get(page.Find(".drive-tool [rel=next]").AttrOr("href", ""))
	if got := page.Texts("details[open] li > .truncate"); !slices.Equal(got, []string{"Scan 171"}) {
		t.Errorf("the trash's second page lists %q", got)
	}
	if os.Getenv("POSTERN_TEST_SCREENSHOTS") != "" {
		c := webtest.NewChromium(t, s.URL)
		c.SignIn(owner.Email, owner.Password)
		c.Open(page.URL.RequestURI() + "&page=2")
		c.Screenshot("drive-pages")
	}
}

func TestADriveWorksInChromiumWithoutScripts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	var files []string
	for _, name := range []string{"Kick-off notes.md", "Site survey, north warehouse and loading dock (final).txt"} {
		files = append(files, filepath.Join(t.TempDir(), name))
		if err := os.WriteFile(files[len(files)-1], []byte("Install 40 sensors by March.\n\nThe loading dock comes first."), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := webtest.NewChromium(t, s.URL)
	c.DisableScripts()
	c.SignIn(owner.Email, owner.Password)
	c.Open(dealWithDrive(t, s, owner))
	c.Follow("[value=init_structure]")
	c.Click(".drive-tool:has([type=file]) summary")
	c.Do(chromedp.SetUploadFiles(chromedp.CSS("#drive-file"), files))
	c.Follow(".drive-tool .primary")
	c.Screenshot("drive-panel")

	c.Follow(`#drive a[href*="/documents/"]:is(li:last-child *)`)
	c.Screenshot("drive-document")
	c.Click(".drive-file .row > .danger")
	c.Follow(".drive-file dialog .danger")
	c.Follow(".crumbs a:last-of-type")
	c.Follow(`#drive li:first-child > a[href*="/drives/"]`)
	c.Click(".drive-tool:has([type=file]) summary")
	c.Click(".drive-tool:last-child summary")
	c.Screenshot("drive-folder")
	if c.Follow("[name=ref]"); !strings.Contains(c.Text("main"), "Restored.") {
		t.Errorf("the page reads %q", c.Text("main"))
	}
}
