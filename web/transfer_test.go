package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

// whileWritesWait runs do while no record can be stored.
func whileWritesWait(t *testing.T, s *servertest.Server, do func()) {
	t.Helper()
	err := s.DB.Unscoped(t.Context(), func(tx *db.Tx) error {
		err := tx.Exec(`LOCK record_changes IN SHARE MODE`).Error
		do()
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestALargeImportAndExportOutliveTheirPages(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	owner := s.Workspace("acme")
	b := browserOf(t, s, owner)
	replica := browserOf(t, servertest.Start(t, func(c *server.Config) { c.DatabaseURL = s.Config.DatabaseURL }), owner)
	var file strings.Builder
	file.WriteString("name,unused\n")
	for i := range transfer.SmallRecords + 1 {
		fmt.Fprintf(&file, "Deal %d,%s\n", i, strings.Repeat("x", transfer.SmallBytes/transfer.SmallRecords))
	}
	preview := replica.ReloadUntil(uploadCSV(b, importDealsPath, file.String()), "Every row is ready")

	var progress *webtest.Page
	whileWritesWait(t, s, func() {
		for range 2 {
			progress = preview.Submit("Import 5,001 rows", webtest.Fields{"match": {"none"}}).Expect(http.StatusOK, "You can close this page")
		}
		progress = b.Get("/w/acme/objects/deals").Expect(http.StatusOK, "The import of pipeline.csv is under way").Follow("See its progress")
		if b.ReloadUntil(progress, "of 5,001 rows").Find("progress[max='5001'][value]").Length() != 1 {
			t.Error("there is no bar")
		}
	})
	replica.ReloadUntil(progress, "5,001 rows imported")

	list := b.Get("/w/acme/objects/deals").Expect(http.StatusOK, "1–50 of 5,001")
	expectTexts(t, list, ".notice")
	export := replica.ReloadUntil(list.Submit("Export all", nil), "Your file is ready").Follow("Download")
	if lines := strings.Count(export.Body, "\n"); lines != 5002 {
		t.Errorf("the export has %d lines", lines)
	}

	b.ReloadUntil(uploadCSV(b, importDealsPath, file.String()+"Zo\xeb,\n"), "Line 5003 is not UTF-8").Expect(http.StatusOK, "Choose a CSV file")
	whileWritesWait(t, s, func() {
		uploadCSV(b, importDealsPath, strings.ReplaceAll(file.String(), "Deal", "Other")).Submit("Cancel", nil).Expect(http.StatusOK, "Nothing was changed")
	})
}
