package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

const (
	importDealsPath = "/w/acme/objects/deals/import"

	foreignDeals = `Sample pipeline report
Record ID,Deal Name,Deal Stage,Amount,Close Date,Associated Company,Deal owner,Campaign
9001,Warehouse lighting,Closed Won,"$12,500.00",03/04/2026,Sample Freight,Sample Owner,
9002,Annual support renewal,Contract Sent,"$4,800.00",05/06/2026,Sample Foods,Sample Owner,
9003,Fleet tracking pilot,Closed Lost,$950.50,07/08/2026,Sample Freight,Other Owner,
9004,=Depot expansion,Contract Sent,"$86,000.00",09/10/2026,Sample Rail,Other Owner,
`
)

func uploadCSV(b *webtest.Browser, path, content string) *webtest.Page {
	return b.Get(path).Submit("Continue", nil, webtest.File{Field: "file", Name: "pipeline.csv", Content: strings.NewReader(content)})
}

func TestImportFromUploadToExport(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	page := uploadCSV(browserOf(t, s, owner), importDealsPath, foreignDeals).
		Expect(http.StatusOK, "4 rows need attention", "Lines 3, 4, 5 and 6", "Set the default currency", "Set the date order",
			"Record ID, Deal owner, Campaign", "Line 1 is not part of the table")
	expectTexts(t, page, "[name=confirm]")

	page = page.Submit("Update preview", webtest.Fields{"currency": {"dollars"}})
	if got := page.FieldError("currency"); !strings.Contains(got, "not a currency") {
		t.Errorf("beside the currency: %q", got)
	}
	page = page.Submit("Update preview", webtest.Fields{
		"currency": {"USD"}, "date-order": {"mdy"}, "create-related": {"true"}, "column-7": {"notes"},
	}).Expect(http.StatusOK, "2 rows need attention", "Lines 4 and 6")
	page = page.Submit("Update preview", webtest.Fields{"option": {"won", "qualified", "lost"}}).Expect(http.StatusOK, "12500.00 USD", "2026-03-04")
	expectTexts(t, page, ".import-counts dd", "4", "0", "0", "3")
	browserOf(t, s, owner).Get("/w/acme/objects/deals").Expect(http.StatusOK, "No records yet")

	// Another replica takes the next step, and gets it twice.
	replica := browserOf(t, servertest.Start(t, func(c *server.Config) { c.DatabaseURL = s.Config.DatabaseURL }), owner)
	page = replica.Get(page.URL.Path)
	for range 2 {
		result := page.Submit("Import 4 rows", webtest.Fields{"match": {"none"}}).Expect(http.StatusOK, "4 rows imported", "Record ID, Campaign")
		expectTexts(t, result, ".import-counts dd", "4", "0", "0", "3")
	}

	export := replica.Get("/w/acme/objects/deals").Submit("Export all", nil)
	if !strings.HasPrefix(export.Body, "\ufeffid,name,") || strings.Count(export.Body, "\n") != 5 ||
		!strings.Contains(export.Body, ",'=Depot expansion,86000.00,USD,qualified,Sample Rail,2026-09-10,Other Owner,") {
		t.Errorf("export:\n%s", export.Body)
	}
	if !strings.HasPrefix(export.Header.Get("Content-Disposition"), "attachment; filename=acme-deals-") || export.Header.Get("Content-Length") == "" {
		t.Errorf("export's headers: %v", export.Header)
	}
	expectTexts(t, uploadCSV(replica, importDealsPath, export.Body), ".import-counts dd", "0", "0", "4")
}

func TestImportJoinsAFirstNameBeforeALastName(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	page := uploadCSV(browserOf(t, s, s.Workspace("acme")), "/w/acme/objects/contacts/import", "Last Name,First Name\n<b>Byron,Ada\n")
	page.Submit("Import 1 row", nil).Follow("View contacts").Expect(http.StatusOK, "Ada <b>Byron")
}

func TestImportRefusals(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	for file, want := range map[string]string{
		"":               "The file is empty",
		"name\n":         "a header and no rows",
		"name\nZo\xeb\n": "Line 2 is not UTF-8",
		"PK\x03\x04\x00": "workbook",
	} {
		uploadCSV(b, importDealsPath, file).Expect(http.StatusUnprocessableEntity, want)
	}
	b.Get(importDealsPath).Submit("Continue", nil).Expect(http.StatusUnprocessableEntity, "Choose a CSV file.")

	path := uploadCSV(b, importDealsPath, "name\nAnvils\n").URL.Path
	browserOf(t, s, s.Member(owner, access.AdminRole)).Get(path).Expect(http.StatusNotFound)
	browserOf(t, s, s.Member(owner, access.ViewerRole)).Get(importDealsPath).Expect(http.StatusForbidden)
	b.Get(strings.Replace(path, "deals", "contacts", 1)).Expect(http.StatusNotFound)
	b.Post(path+"/discard", nil).Expect(http.StatusOK, "Choose a CSV file")
	b.Get(path).Expect(http.StatusNotFound, "This file is gone")
}

func TestImportInChromium(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	file := filepath.Join(t.TempDir(), "pipeline.csv")
	if err := os.WriteFile(file, []byte(foreignDeals), 0o600); err != nil {
		t.Fatal(err)
	}
	c := webtest.NewChromium(t, s.URL)
	c.SignIn(owner.Email, owner.Password)
	review := func() {
		c.Open(importDealsPath)
		c.Screenshot("import-upload")
		c.Do(chromedp.SetUploadFiles(chromedp.JSPath(`document.querySelector("[type=file]")`), []string{file}))
		c.Follow(".import-drop button")
		c.Screenshot("import-problems")
		c.Fill("[name=currency]", "USD")
		c.Fill("[name=date-order]", "mdy")
		c.Fill("#option-2", "qualified")
		webtest.Eval[bool](c, `document.querySelector("[name=create-related]").checked = true`)
		c.Follow(".import-actions .primary")
	}

	review()
	c.Screenshot("import-preview")
	c.Click("[name=create-related]")
	if c.Visible("[name=confirm]") || !c.Visible(".import-stale") {
		t.Error("a changed mapping can be imported without a preview")
	}
	if c.Follow(".import-actions .quiet"); c.Path() != importDealsPath {
		t.Errorf("Cancel led to %s", c.Path())
	}

	c.DisableScripts()
	review()
	c.Follow("[name=confirm]")
	if got := c.Text(".empty h2"); got != "4 rows imported" {
		t.Errorf("without scripts, the result is %q", got)
	}
	c.Screenshot("import-result")
}
