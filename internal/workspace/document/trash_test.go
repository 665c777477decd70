package document_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestWhatIsDeletedCanBeRestoredFor30Days(t *testing.T) {
	t.Parallel()
	f := setup(t)
	doc, first := f.attach(f.deal, "/A", "a.txt", "walrus")
	_, second := f.attach(doc, "", "b.txt", "narwhal")
	f.extract(first)
	f.extract(second)

	f.call(`organize {"action":"detach","target":%q,"file":{"file":%q}}`, doc, second).OK()
	f.wantDrive(f.deal, "/A/", "/A/a.txt", "[b.txt]")
	f.wantHits("narwhal")
	var deleted record.Deleted
	f.call(`delete {"ref":%q}`, doc).Into(&deleted)
	if left := time.Until(deleted.RestorableUntil).Round(time.Hour); !deleted.Deleted || left != 30*24*time.Hour {
		t.Errorf("deleted: %+v", deleted)
	}
	f.wantHits("walrus")
	for _, call := range []string{`read {"refs":[%q]}`, `delete {"ref":%q}`, `write {"action":"restore","refs":[%q]}`} {
		if got := f.refuses(fault.NotFound, call, first); got.Next != fmt.Sprintf(`write with action "restore" and refs [%q]`, doc) {
			t.Errorf("%s: the next step is %q", call, got.Next)
		}
	}
	f.call(`organize {"action":"detach","target":%q,"folderPath":"/A"}`, f.deal).OK()
	f.call(`write {"action":"restore","refs":[%q],"dry_run":true}`, doc).OK()
	f.wantDrive(f.deal, "[a.txt]")

	f.call(`delete {"ref":%q}`, f.deal).OK()
	var written record.Written
	f.call(`write {"action":"restore","refs":[%q,"file:%s",%q,%q]}`, second, f.idOf(f.deal), doc, f.deal).Into(&written)
	if len(written.Records) != 3 || written.Records[2].Index != 3 || len(written.Errors) != 1 || written.Errors[0].Index != 1 {
		t.Errorf("restored: %+v", written)
	}
	f.wantDrive(f.deal, "/A/", "/A/a.txt")
	f.wantHits("narwhal", doc, second)
	f.wantHits("walrus", doc, first)
}

func TestTheSweepErasesOnlyWhatHasExpired(t *testing.T) {
	t.Parallel()
	f := setup(t)
	doc, _ := f.attach(f.deal, "", "a.txt", "A")
	_, file := f.attach(doc, "", "b.txt", "B")
	sweepAfter := func(days int) {
		t.Helper()
		for _, table := range []string{"documents", "files"} {
			f.sql(`UPDATE `+table+` SET trashed_at = trashed_at - make_interval(days => ?)`, days)
		}
		f.check(f.server.Documents.Sweep(t.Context()))
	}
	f.call(`delete {"ref":%q}`, file).OK()
	sweepAfter(29)
	f.wantDrive(f.deal, "/a.txt", "[b.txt]")
	sweepAfter(2)
	f.wantDrive(f.deal, "/a.txt")
	f.call(`delete {"ref":%q}`, doc).OK()
	if sweepAfter(31); f.stored() != nothingStored {
		t.Errorf("rows are left: %s", f.stored())
	}
}

func TestADriveFollowsItsRecordIntoTheTrash(t *testing.T) {
	t.Parallel()
	f := setup(t)
	doc, file := f.attach(f.deal, "/A", "walrus.txt", "narwhal")
	f.extract(file)
	f.call(`delete {"ref":%q}`, f.deal).OK()
	f.wantHits("walrus")
	f.refuses(fault.NotFound, `read {"refs":[%q]}`, file)
	f.refuses(fault.NotFound, `organize {"action":"rename","target":%q,"name":"X"}`, doc)

	// Text that arrives meanwhile waits out of sight too.
	f.sql(`UPDATE files SET content_status = 'pending'`)
	f.extract(file)
	f.wantHits("narwhal")
	f.call(`write {"action":"restore","refs":[%q]}`, f.deal).OK()
	f.wantHits("narwhal", doc, file)

	f.call(`delete {"ref":%q}`, f.deal).OK()
	f.sql(`UPDATE records SET trashed_at = trashed_at - interval '31 days'`)
	if f.check(f.server.Records.PurgeTrash(t.Context())); f.stored() != nothingStored {
		t.Errorf("rows are left: %s", f.stored())
	}
}
